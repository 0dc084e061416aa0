package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.create;
import static io.giveway.spark.common.Reflect.holds;
import static io.giveway.spark.common.Reflect.items;
import static io.giveway.spark.common.Reflect.module;
import static io.giveway.spark.common.Reflect.number;
import static io.giveway.spark.common.Reflect.orNull;
import static io.giveway.spark.common.Reflect.path;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Reflect;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** The driver's registered executors, and its line to the cluster manager. */
public final class Backend {
  public static final int DEFAULT_PROFILE = 0;
  private static final long MANAGER_TIMEOUT_MS = 5_000;

  /** A registered executor. */
  public static final class Executor {
    public String host;
    public boolean otherProfile;
    public boolean active; // Spark is neither removing nor decommissioning it
    public long ageMs;
    public int cores;
  }

  private final Object spark;
  private final Object backend;
  private final boolean decommissions;
  private final RemovalReasons reasons = new RemovalReasons();

  Backend(Object spark, boolean decommissions) {
    this.spark = spark;
    this.decommissions = decommissions;
    backend = call(spark, "schedulerBackend");
  }

  public Map<String, Executor> executors() {
    Map<String, Executor> executors = new LinkedHashMap<>();
    synchronized (backend) {
      for (Object pair : items(call(backend, "executorDataMap"))) {
        Object data = call(pair, "_2");
        Executor executor = new Executor();
        executor.host = (String) call(data, "executorHost");
        executor.otherProfile = number(data, "resourceProfileId") != DEFAULT_PROFILE;
        executor.active = isActive((String) call(pair, "_1"));
        executor.ageMs = Math.max(0, System.currentTimeMillis() - number(data, "registrationTs"));
        executor.cores = (int) number(data, "totalCores");
        executors.put((String) call(pair, "_1"), executor);
      }
    }
    return executors;
  }

  /** Of the default profile. */
  public int executorCount() {
    return (int) executors().values().stream().filter(executor -> !executor.otherProfile).count();
  }

  /** By executor, for those that have it. */
  public Map<String, String> executorAttribute(String name) {
    Map<String, String> values = new LinkedHashMap<>();
    synchronized (backend) {
      for (Object pair : items(call(backend, "executorDataMap"))) {
        Object value = orNull(call(path(pair, "_2", "attributes"), "get", name));
        if (value != null) values.put((String) call(pair, "_1"), (String) value);
      }
    }
    return values;
  }

  public boolean isActive(String executor) {
    return holds(backend, "isExecutorActive", executor);
  }

  public boolean isDecommissioning(String executor) {
    synchronized (backend) {
      return holds(call(backend, "executorsPendingDecommission"), "contains", executor);
    }
  }

  public Set<Object> decommissioning() {
    synchronized (backend) {
      return new HashSet<>(items(path(backend, "executorsPendingDecommission", "keySet")));
    }
  }

  /**
   * The driver has had notice of its decommissioning and gives it no more tasks, but the executor
   * ignores that notice. So it neither moves its data nor ends.
   */
  public boolean isAbandoned(String executor) {
    synchronized (backend) {
      return !decommissions && isDecommissioning(executor) &&
          !holds(call(backend, "executorsPendingToRemove"), "contains", executor);
    }
  }

  public boolean isStopped() {
    return holds(spark, "isStopped");
  }

  public long executorMemoryMib() {
    return number(spark, "executorMemory");
  }

  /**
   * Runs `work` between two of the backend's messages, with an executor's cores. They are null if
   * it has gone.
   */
  public <T> CompletableFuture<T> withCores(String executor, Function<Cores, T> work) {
    Object question =
        create("org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages$IsExecutorAlive",
            executor);
    return Rpc.onThreadOf(call(backend, "driverEndpoint"), question, () -> {
      Object data = orNull(call(call(backend, "executorDataMap"), "get", executor));
      return work.apply(data == null ? null : new Cores(data));
    });
  }

  /** What the scheduler is offered of one executor. Spark 4.3 counts cores as decimals. */
  public static final class Cores {
    private final Object data;

    private Cores(Object data) {
      this.data = data;
    }

    public int total() {
      return (int) number(data, "totalCores");
    }

    private boolean isOfOtherProfile() {
      return number(data, "resourceProfileId") != DEFAULT_PROFILE;
    }

    public double free() {
      return ((Number) call(data, "freeCores")).doubleValue();
    }

    public void add(BigDecimal cores) {
      Object free = call(data, "freeCores");
      call(data, "freeCores_$eq",
          free instanceof Integer ? (Object) ((Integer) free + cores.intValueExact())
                                  : call(free, "$plus", create("scala.math.BigDecimal", cores)));
    }
  }

  public void reviveOffers() {
    call(backend, "reviveOffers");
  }

  /**
   * Tells the manager again how many executors are wanted. False if it does not confirm that. No
   * lock is held meanwhile, so a manager that hangs holds up nothing else.
   */
  public boolean repeatRequest() {
    Object answer;
    synchronized (backend) {
      Object totals = call(module("scala.collection.immutable.Map"), "empty");
      for (Object pair : items(call(backend, "requestedTotalExecutorsPerResourceProfile"))) {
        totals = call(totals, "updated", call(pair, "_1"), call(pair, "_2"));
      }
      answer = call(backend, "doRequestTotalExecutors", totals);
    }
    return confirms(answer);
  }

  /**
   * Makes the executor's loss "killed by the driver", which counts no failure and spares the map
   * output that a shuffle service serves. False if Spark is already removing it.
   */
  boolean markKilled(String executor) {
    synchronized (backend) {
      if (!isActive(executor) && !isAbandoned(executor)) return false;
      call(call(backend, "executorsPendingToRemove"), "update", executor, true);
      return true;
    }
  }

  /**
   * Keeps all tasks from an executor of the default profile that has yet to register, or to offer
   * its cores. False if it is further on than that.
   */
  public boolean barIfStarting(String executor, BooleanSupplier runsNoTask) {
    return withCores(executor, cores -> {
      if (cores != null &&
          (cores.free() > 0 || cores.isOfOtherProfile() || !runsNoTask.getAsBoolean())) {
        return false;
      }
      synchronized (backend) {
        call(call(backend, "executorsPendingToRemove"), "update", executor, true);
      }
      return true;
    }).join();
  }

  /** Spark does that by itself only for an executor that has registered. */
  public void unbar(String executor) {
    synchronized (backend) {
      call(call(backend, "executorsPendingToRemove"), "remove", executor);
    }
  }

  /**
   * Ends an executor that the scheduler has given up, and has the driver forget it at once instead
   * of seconds later. A frozen one ends only through the manager, which is asked until it answers.
   * `why` is for Spark's UI and event log.
   */
  public void end(String executor, String why) {
    reasons.add(executor, why);
    Background.guard("reason for a removal", () -> RewordingBus.install(spark, backend, reasons));
    Object ids = Reflect.seqOf(executor);
    boolean taken = confirms(call(backend, "doKillExecutors", ids));
    call(backend, "removeExecutor", executor, module("org.apache.spark.scheduler.ExecutorKilled"));
    if (taken) return;
    Background.start("request to end executor " + executor, () -> {
      do {
        Thread.sleep(MANAGER_TIMEOUT_MS);
      } while (!isStopped() && !confirms(call(backend, "doKillExecutors", ids)));
    });
  }

  private static boolean confirms(Object future) {
    try {
      return (Boolean) Rpc.await(future, MANAGER_TIMEOUT_MS);
    } catch (RuntimeException managerAway) {
      return false;
    }
  }
}
