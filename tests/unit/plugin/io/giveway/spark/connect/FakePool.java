package io.giveway.spark.connect;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Properties;
import java.util.UUID;

/** Spark's FIFO scheduler in small: it sorts before each offer, and tasks end oldest first. */
final class FakePool implements Pool<FakePool.TaskSet> {
  static final class TaskSet {
    int number;
    String label;
    Properties properties;
    int unstarted;
    int running;
  }

  Comparator<TaskSet> order = (left, right) -> 0;
  Error fault; // thrown when a task set is read
  private final List<TaskSet> taskSets = new ArrayList<>();
  private final Deque<TaskSet> tasks = new ArrayDeque<>();
  private int submitted;
  private long started;

  /** A job in a new session of that user; with null, one of the driver's own. */
  static Properties jobOf(String user) {
    Properties job = new Properties();
    if (user != null) {
      job.setProperty("spark.job.tags",
          "SparkConnect_OperationTag_User_" + user + "_Session_" + UUID.randomUUID() +
              "_Operation_" + UUID.randomUUID());
    }
    return job;
  }

  TaskSet submit(String user, String label, int size) {
    TaskSet taskSet = new TaskSet();
    taskSet.number = submitted++;
    taskSet.label = label;
    taskSet.properties = jobOf(user);
    taskSet.unstarted = size;
    taskSets.add(taskSet);
    return taskSet;
  }

  /** Offers free slots at once, and returns the labels of the tasks that start. */
  String offer(int slots) {
    List<TaskSet> sorted = new ArrayList<>(taskSets);
    sorted.sort(order.thenComparingInt(taskSet -> taskSet.number));
    StringBuilder labels = new StringBuilder();
    for (TaskSet taskSet : sorted) {
      for (; slots > 0 && taskSet.unstarted > 0; slots--) {
        taskSet.unstarted--;
        taskSet.running++;
        started++;
        tasks.add(taskSet);
        labels.append(taskSet.label);
      }
    }
    return labels.toString();
  }

  /** That many times, the oldest task ends and its slot is offered. */
  String advance(int steps) {
    StringBuilder labels = new StringBuilder();
    for (int i = 0; i < steps; i++) {
      tasks.remove().running--;
      taskSets.removeIf(taskSet -> taskSet.running + taskSet.unstarted == 0);
      labels.append(offer(1));
    }
    return labels.toString();
  }

  @Override
  public void sortBy(Comparator<TaskSet> order) {
    this.order = order;
  }

  @Override
  public Collection<TaskSet> taskSets() {
    return taskSets;
  }

  @Override
  public long startedTasks() {
    return started;
  }

  @Override
  public long runningTasks() {
    return tasks.size();
  }

  @Override
  public String name(TaskSet taskSet) {
    if (fault != null) throw fault;
    return "TaskSet_" + taskSet.number;
  }

  @Override
  public Properties properties(TaskSet taskSet) {
    return taskSet.properties;
  }

  @Override
  public long runningTasks(TaskSet taskSet) {
    return taskSet.running;
  }

  @Override
  public long unstartedTasks(TaskSet taskSet) {
    return taskSet.unstarted;
  }
}
