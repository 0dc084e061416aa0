package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.module;
import static io.giveway.spark.common.Reflect.number;
import static io.giveway.spark.common.Reflect.path;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Reflect;
import java.util.Map;
import java.util.function.BiConsumer;

/** Spark's dynamic allocation. */
public final class Allocation {
  /** Spark holds its monitor while it asks the cluster manager. */
  public final Object manager;

  private final Object spark;

  public Allocation(Object spark) {
    this.spark = spark;
    manager = path(spark, "executorAllocationManager", "get");
  }

  /** `listener` gets each event after the allocation manager has seen it: they share a queue. */
  public void listen(BiConsumer<String, Object> listener) {
    call(call(spark, "listenerBus"), "addToManagementQueue",
        Reflect.implement(
            "org.apache.spark.scheduler.SparkListenerInterface", (self, method, arguments) -> {
              Background.guard("listener", () -> listener.accept(method.getName(), arguments[0]));
              return null;
            }));
  }

  /** Whether that queue has ever been full. Its listeners' counts may be wrong from then on. */
  public boolean droppedEvents() {
    Object metrics = path(spark, "listenerBus", "metrics", "metricRegistry");
    Object dropped = call(metrics, "counter", "queue.executorManagement.numDroppedEvents");
    return number(dropped, "getCount") > 0;
  }

  /** Executors of the default profile that the pending and running tasks could use. */
  public int demand() {
    synchronized (manager) {
      return (int) number(
          manager, "maxNumExecutorsNeededPerResourceProfile", Backend.DEFAULT_PROFILE);
    }
  }

  /** Of the default profile. */
  public int pendingTasks() {
    synchronized (manager) {
      Object tasks = call(manager, "listener");
      return (int) Math.max(
          0, number(tasks, "pendingTasksPerResourceProfile", Backend.DEFAULT_PROFILE));
    }
  }

  /**
   * Sets how many executors Spark's idle time-out leaves. It leaves that many of each resource
   * profile, so `least` applies while there are executors of another.
   */
  public void keepWhenIdle(int executors, int least) {
    synchronized (manager) {
      Object monitor = call(manager, "executorMonitor");
      boolean oneProfile = number(monitor, "executorCount") ==
          number(monitor, "executorCountWithResourceProfile", Backend.DEFAULT_PROFILE);
      Reflect.set(manager, "minNumExecutors", oneProfile ? Math.max(executors, least) : least);
    }
  }

  /**
   * Until its first job or idle time-out, Spark keeps asking for its initial executors, and would
   * replace a drained one as soon as the cap is lifted. From here on it asks for what it needs.
   */
  public void dropInitialTarget() {
    synchronized (manager) {
      if (!(Boolean) Reflect.get(manager, "initializing")) return;
      Reflect.set(manager, "initializing", false);
      call(manager, "updateAndSyncNumExecutorsTarget", System.nanoTime());
    }
  }

  /** Spark's idle time-outs then pass it by, and do not count it among those that they leave. */
  public void noteLeaving(String executor) {
    call(call(manager, "executorMonitor"), "executorsKilled", Reflect.seqOf(executor));
  }

  public void noteStaying(String executor) {
    Map<?, ?> trackers = (Map<?, ?>) Reflect.get(call(manager, "executorMonitor"), "executors");
    Object tracker = trackers.get(executor);
    if (tracker != null) call(tracker, "pendingRemoval_$eq", false);
    reconsiderIdleExecutors();
  }

  /** Spark keeps its list of idle executors even when one of them is given map output. */
  public void reconsiderIdleExecutors() {
    call(call(manager, "executorMonitor"), "executorsKilled",
        module("scala.collection.immutable.Nil"));
  }
}
