package io.giveway.spark.connect;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.number;
import static io.giveway.spark.common.Reflect.path;

import io.giveway.spark.common.Reflect;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;

/** A running driver's pool: the root in FIFO mode, and the one named "default" in FAIR mode. */
final class LivePool implements Pool<Object> {
  private static final String ALGORITHM = "taskSetSchedulingAlgorithm";

  private final Object scheduler;
  private final Object pool;
  private final AtomicLong nextTaskId;

  LivePool(Object spark) {
    scheduler = call(spark, "taskScheduler");
    Object root = call(scheduler, "rootPool");
    boolean fair = call(root, "schedulingMode").toString().equals("FAIR");
    pool = fair ? call(root, "getSchedulableByName", "default") : root;
    nextTaskId = (AtomicLong) call(scheduler, "nextTaskId");
  }

  @Override
  public void sortBy(Comparator<Object> order) {
    Object sparks = Reflect.get(pool, ALGORITHM);
    Object ours = Reflect.implement(
        "org.apache.spark.scheduler.SchedulingAlgorithm", (self, method, arguments) -> {
          int sign =
              method.getName().equals("comparator") ? order.compare(arguments[0], arguments[1]) : 0;
          return sign == 0 ? method.invoke(sparks, arguments) : Boolean.valueOf(sign < 0);
        });
    synchronized (scheduler) {
      Reflect.set(pool, ALGORITHM, ours);
    }
  }

  @Override
  public Collection<Object> taskSets() {
    return Collections.unmodifiableCollection((Collection<?>) call(pool, "schedulableQueue"));
  }

  @Override
  public long startedTasks() {
    return nextTaskId.get();
  }

  @Override
  public long runningTasks() {
    return number(pool, "runningTasks");
  }

  @Override
  public String name(Object taskSet) {
    return (String) call(taskSet, "name");
  }

  @Override
  public Properties properties(Object taskSet) {
    return (Properties) path(taskSet, "taskSet", "properties");
  }

  @Override
  public long runningTasks(Object taskSet) {
    return number(taskSet, "runningTasks");
  }

  @Override
  public long unstartedTasks(Object taskSet) {
    return number(taskSet, "numTasks") - number(call(taskSet, "taskInfos"), "size");
  }
}
