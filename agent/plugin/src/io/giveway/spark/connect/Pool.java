package io.giveway.spark.connect;

import java.util.Collection;
import java.util.Comparator;
import java.util.Properties;

/**
 * The scheduler pool that holds the jobs which name none. Spark sorts its task sets before each
 * offer of free slots, under the lock that guards everything here.
 */
interface Pool<T> {
  /** From now on `order` sorts the task sets, and Spark's own order settles its ties. */
  void sortBy(Comparator<T> order);

  Collection<T> taskSets();

  /** Grows with each task that the application starts. */
  long startedTasks();

  long runningTasks();

  /** No other task set of the application ever has it. */
  String name(T taskSet);

  Properties properties(T taskSet);

  long runningTasks(T taskSet);

  /** Its size less the attempts that have started, so retries can take it below zero. */
  long unstartedTasks(T taskSet);
}
