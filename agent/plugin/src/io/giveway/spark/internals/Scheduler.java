package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.create;
import static io.giveway.spark.common.Reflect.holds;
import static io.giveway.spark.common.Reflect.items;
import static io.giveway.spark.common.Reflect.module;
import static io.giveway.spark.common.Reflect.number;
import static io.giveway.spark.common.Reflect.orNull;
import static io.giveway.spark.common.Reflect.path;

import io.giveway.spark.common.Reflect;
import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;

/** The driver's tasks and stages, read under the locks that Spark takes. */
public final class Scheduler {
  private static final String CHECKSUM_RETRY = "checksumMismatchFullRetryEnabled";

  /** What it would cost to kill the tasks that run on one executor. */
  public static final class Tasks {
    public int count;
    public long spentMs;
    public int results; // those that are not shuffle maps
    public int reruns; // those that a drain has killed before
  }

  /** Spark 3.5.0 and 3.5.1 abort a stage if a task ends while it commits (SPARK-39195). */
  public final boolean abortsOnLostCommit;

  private final KilledTasks killed = new KilledTasks(this::mayRun); // under the scheduler's lock
  private final Object scheduler;
  private final Object stages;

  public Scheduler(Object spark) {
    scheduler = call(spark, "taskScheduler");
    stages = call(spark, "dagScheduler");
    abortsOnLostCommit = ((String) call(spark, "version")).matches("3\\.5\\.[01](\\D.*)?");
  }

  public Set<Long> runningTasks(String executor) {
    Set<Long> ids = new HashSet<>();
    synchronized (scheduler) {
      Object tasks = orNull(call(call(scheduler, "executorIdToRunningTaskIds"), "get", executor));
      if (tasks != null) items(tasks).forEach(id -> ids.add((Long) id));
    }
    return ids;
  }

  public Tasks tasksOn(String executor) {
    Tasks tasks = new Tasks();
    forEachRunning(executor, (taskSet, task) -> {
      tasks.count++;
      tasks.spentMs += Math.max(0, System.currentTimeMillis() - number(task, "launchTime"));
      Object first = Array.get(call(taskSet, "tasks"), 0);
      if (!first.getClass().getName().endsWith(".ShuffleMapTask")) tasks.results++;
      if (killed.contains(stageOf(taskSet), partitionOf(task))) tasks.reruns++;
    });
    return tasks;
  }

  public boolean isRunning(long task) {
    return taskSetOfTask().containsKey(task);
  }

  /** A task stops running before its result is in; a large one must even be fetched first. */
  public boolean awaitsResults(String executor) {
    List<Object> open = new ArrayList<>();
    forEachTask(executor, (taskSet, task) -> {
      if (holds(task, "running") && !isRunning(number(task, "taskId"))) open.add(task);
    });
    return !open.isEmpty();
  }

  /** The running tasks of stages that read one of these shuffles. */
  public Set<Long> readersOf(Set<Integer> shuffles) {
    Set<Long> readers = new HashSet<>();
    taskSetOfTask().forEach((task, taskSet) -> {
      Object stage = lookUp("stageIdToStage", call(taskSet, "stageId"));
      boolean reads = stage == null;
      for (Object parent : reads ? Collections.emptyList() : items(call(stage, "parents"))) {
        reads |= shuffles.contains(path(parent, "shuffleDep", "shuffleId"));
      }
      if (reads) readers.add((Long) task);
    });
    return readers;
  }

  /**
   * The shuffles whose maps may give other rows when they run again. If such output is lost, Spark
   * runs whole stages again or fails the job, and between jobs it can mix old rows with new.
   */
  public Set<Integer> indeterminateShuffles() {
    Set<Integer> ids = new HashSet<>();
    Class<?> shuffle = Reflect.type("org.apache.spark.ShuffleDependency");
    for (Object dependency : inUse()) {
      if (!shuffle.isInstance(dependency)) continue;
      Integer id = (Integer) call(dependency, "shuffleId");
      // From Spark 4.1, a map may turn out to be so only when its checksum differs.
      boolean byChecksum = !Reflect.methods(shuffle, CHECKSUM_RETRY).isEmpty() &&
          holds(dependency, CHECKSUM_RETRY) && lookUp("shuffleIdToMapStage", id) != null;
      String level = path(dependency, "rdd", "outputDeterministicLevel").toString();
      if (byChecksum || level.equals("INDETERMINATE")) ids.add(id);
    }
    return ids;
  }

  /** By shuffle, for those in use. */
  public Map<Integer, Integer> reducerCounts() {
    Map<Integer, Integer> counts = new HashMap<>();
    Class<?> shuffle = Reflect.type("org.apache.spark.ShuffleDependency");
    for (Object dependency : inUse()) {
      if (!shuffle.isInstance(dependency)) continue;
      counts.put((Integer) call(dependency, "shuffleId"),
          (Integer) path(dependency, "partitioner", "numPartitions"));
    }
    return counts;
  }

  /** Some task is excluded from every executor, and its job is aborted unless a new one comes. */
  public boolean needsAnotherExecutor() {
    synchronized (scheduler) {
      return items(path(scheduler, "unschedulableTaskSetToExpiryTime", "keys"))
          .stream()
          .anyMatch(taskSet -> !holds(taskSet, "isZombie"));
    }
  }

  /** Returns once the map output of every task that has ended so far is registered. */
  public void awaitTaskEnds() throws InterruptedException {
    Object loop = call(stages, "eventProcessLoop");
    Collection<?> queue = (Collection<?>) Reflect.get(loop, "eventQueue");
    // Events are handled in order, and one about an unknown executor changes nothing.
    Object marker = create("org.apache.spark.scheduler.ExecutorAdded", "" + UUID.randomUUID(), "");
    call(loop, "post", marker);
    while (queue.contains(marker) && holds(loop, "isActive")) Thread.sleep(5);
  }

  /**
   * The point of no return for an executor: nothing that it does counts from here on. False, with
   * nothing changed, if its tasks are no longer exactly `running`, since one that has ended may
   * have stored something.
   */
  public boolean giveUp(String executor, Set<Long> running, Backend backend) {
    synchronized (scheduler) {
      if (!runningTasks(executor).equals(running) || awaitsResults(executor)) return false;
      if (!backend.markKilled(executor)) return false;
      spareFinishedMaps(executor);
      if (!running.isEmpty()) {
        forEachRunning(
            executor, (taskSet, task) -> killed.add(stageOf(taskSet), partitionOf(task)));
        call(scheduler, "executorLost", executor,
            module("org.apache.spark.scheduler.LossReasonPending"));
      }
      return true;
    }
  }

  /**
   * Without a shuffle service, Spark runs a lost executor's finished maps again unless they are in
   * this set. Output that is really missing is still noticed when the stage ends.
   */
  public void spareFinishedMaps(String executor) {
    forEachTask(executor, (taskSet, task) -> {
      if (holds(task, "successful")) {
        call(call(taskSet, "killedByOtherAttempt"), "add", call(task, "taskId"));
      }
    });
  }

  private static int stageOf(Object taskSet) {
    return (int) number(taskSet, "stageId");
  }

  /** Not the task's index, which changes with each attempt of its stage. */
  private static int partitionOf(Object task) {
    return (int) number(task, "partitionId");
  }

  /** Between two attempts a stage has no tasks, and only `stages` knows of it. */
  private boolean mayRun(int stage) {
    return holds(call(scheduler, "taskSetsByStageIdAndAttempt"), "contains", stage) ||
        lookUp("stageIdToStage", stage) != null;
  }

  private void forEachRunning(String executor, BiConsumer<Object, Object> visit) {
    synchronized (scheduler) {
      for (Long id : runningTasks(executor)) {
        Object taskSet = taskSetOfTask().get(id);
        if (taskSet != null) visit.accept(taskSet, call(call(taskSet, "taskInfos"), "apply", id));
      }
    }
  }

  /** Not through the scheduling pool, which leaves out stages whose tasks have all launched. */
  private void forEachTask(String executor, BiConsumer<Object, Object> visit) {
    synchronized (scheduler) {
      for (Object attempts : items(path(scheduler, "taskSetsByStageIdAndAttempt", "values"))) {
        for (Object taskSet : items(call(attempts, "values"))) {
          for (Object task : items(path(taskSet, "taskInfos", "values"))) {
            if (executor.equals(call(task, "executorId"))) visit.accept(taskSet, task);
          }
        }
      }
    }
  }

  /** What Spark's cleaner still tracks; without a cleaner, the shuffles of running jobs. */
  private List<Object> inUse() {
    List<Object> objects = new ArrayList<>();
    Object cleaner = orNull(path(stages, "sc", "cleaner"));
    if (cleaner == null) {
      items(path(stages, "shuffleIdToMapStage", "values"))
          .forEach(stage -> objects.add(call(stage, "shuffleDep")));
    } else {
      ((Collection<?>) Reflect.get(cleaner, "referenceBuffer"))
          .forEach(reference -> objects.add(((Reference<?>) reference).get()));
    }
    return objects;
  }

  private Map<?, ?> taskSetOfTask() {
    return (Map<?, ?>) call(scheduler, "taskIdToTaskSetManager");
  }

  /** These maps have no lock. An entry that is read while they grow can seem absent. */
  private Object lookUp(String map, Object key) {
    return orNull(call(call(stages, map), "get", key));
  }
}
