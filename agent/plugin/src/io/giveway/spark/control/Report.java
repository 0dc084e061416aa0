package io.giveway.spark.control;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Settings;
import io.giveway.spark.drain.Ledger;
import io.giveway.spark.drain.Reclaim;
import io.giveway.spark.drain.Reclaim.State;
import io.giveway.spark.internals.Backend;
import io.giveway.spark.internals.Scheduler;
import io.giveway.spark.internals.Streams;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The driver's live facts, in the shape of the agent's spark::Report. */
final class Report {
  private static final int VERSION = 1;
  private static final String[] STORED = {"spillable_bytes", "memory_only_bytes", "disk_bytes",
      "shuffle_bytes", "free_memory_bytes", "free_disk_bytes", "receivers"};

  private final Driver driver;
  private final long clockMs = Background.nowMs();
  private final List<Reclaim> ledger;
  private final Map<String, Backend.Executor> executors;
  private final Set<Integer> checkpoints;
  private final boolean needsAnother;
  private final Map<String, Scheduler.Tasks> tasks = new HashMap<>();
  private final int pendingTasks;

  private Report(Driver driver) {
    this.driver = driver;
    ledger = driver.ledger.rows();
    executors = driver.spark.backend.executors();
    checkpoints = driver.spark.blocks.localCheckpoints();
    needsAnother = driver.spark.scheduler.needsAnotherExecutor();
    executors.keySet().forEach(id -> tasks.put(id, driver.spark.scheduler.tasksOn(id)));
    pendingTasks = driver.spark.allocation.pendingTasks();
  }

  static Message of(Driver driver) {
    return new Report(driver).whole();
  }

  private Message whole() {
    List<Message> reclaims = new ArrayList<>();
    ledger.forEach(reclaim -> reclaims.add(reclaim.toMessage()));
    Message application = application();
    driver.manager.describe(driver.application, application);
    return new Message()
        .with("version", VERSION)
        .with("clock_ms", clockMs)
        .with("dry_run", driver.settings.dryRun)
        .with("manager_urls", driver.manager.urls())
        .with("manager_kind", driver.manager.kind())
        .with("manager_settings", driver.manager.settings())
        .with("application", application)
        .with("reclaims", reclaims)
        .with("display_wanted", driver.agentStatus.onReport());
  }

  private Message application() {
    Settings settings = driver.settings;
    boolean streaming = driver.queries.anyRunning() || Streams.contextIsActive();
    int wanted = Math.max(demand(), streaming ? keptBetweenBatches() : 0);
    if (needsAnother) wanted = 1;
    wanted = Math.max(wanted, driver.replacements.peersNeeded(ledger));
    return new Message()
        .with("id", driver.applicationId)
        .with("user", settings.user)
        .with("consumer", settings.consumer)
        .with("tags", settings.tags)
        .with("priority", settings.priority)
        .with("executor_size",
            new Message()
                .with("millicores", settings.executorCores * 1000L)
                .with("memory_mib", driver.spark.backend.executorMemoryMib()))
        .with("wanted", wanted)
        .with("min_executors", settings.minExecutors)
        .with("max_executors",
            settings.maxExecutors == Integer.MAX_VALUE ? null : (Object) settings.maxExecutors)
        .with("cap", driver.cap == null ? null : driver.cap.limit())
        .with("shows_demand", driver.cap != null && driver.cap.showsDemand())
        .with("idle_for_ms", wanted > 0 || streaming ? null : (Object) driver.activity.idleMs())
        .with("keeps",
            new Message()
                .with("shuffle", driver.spark.keepsShuffle)
                .with("disk_blocks", settings.diskBlocksServed)
                .with("irreplaceable_cache", !checkpoints.isEmpty() || Streams.contextIsActive()))
        .with("executors", executors())
        .with("dropped_events", driver.spark.allocation.droppedEvents())
        .with("leftovers", driver.cordons.leftovers())
        .with("work", work());
  }

  /** Spark's own figure would ask for executors for the tasks that run in borrowed slots. */
  private int demand() {
    int demand = driver.spark.allocation.demand();
    long inOwnSlots = 0;
    boolean borrows = false;
    for (Map.Entry<String, Backend.Executor> executor : executors.entrySet()) {
      if (executor.getValue().otherProfile) continue;
      int own = driver.settings.slotsIn(executor.getValue().cores);
      int running = tasks.get(executor.getKey()).count;
      inOwnSlots += Math.min(running, own);
      borrows |= running > own;
    }
    int slots = driver.settings.slotsIn(driver.settings.executorCores);
    return borrows ? (int) Math.min(demand, (pendingTasks + inOwnSlots + slots - 1) / slots)
                   : demand;
  }

  private Message work() {
    Settings settings = driver.settings;
    return new Message()
        .with("unused", !driver.activity.hasWorked())
        .with("pending_tasks", pendingTasks)
        .with("task_time_ms", driver.activity.taskTimeMs())
        .with("busy_for_ms", driver.activity.busyMs())
        .with("pause_ms", driver.activity.pauseMs())
        .with("start_time_ms", driver.executors.startTimeMs())
        .with("executor_slots", settings.slotsIn(settings.executorCores))
        .with("task_millicores", (long) Math.ceil(settings.taskCores * 1000))
        .with("max_slots", settings.maxSlots)
        .with("cannot_borrow", driver.borrowing.hindrance(executors.keySet()));
  }

  /**
   * Those that hold state, and at least one. Never more than it has: between batches Spark would
   * not ask for them, and room would be made in vain.
   */
  private int keptBetweenBatches() {
    int held = 0;
    int stateful = 0;
    for (Map.Entry<String, Backend.Executor> executor : executors.entrySet()) {
      if (executor.getValue().otherProfile || !executor.getValue().active) continue;
      Message stored = driver.executors.statistics(executor.getKey());
      held++;
      if (stored != null && stored.number("state_stores") > 0) stateful++;
    }
    return Math.min(held, Math.max(1, stateful));
  }

  private List<Message> executors() {
    Map<String, Reclaim> recent = new HashMap<>();
    for (Reclaim reclaim : ledger) {
      if (reclaim.sinceEndMs() < Ledger.AFTERMATH_MS) recent.put(reclaim.executor, reclaim);
    }
    List<Message> all = new ArrayList<>();
    executors.forEach((id, executor) -> {
      Reclaim reclaim = recent.remove(id);
      all.add(new Message()
              .with("id", id)
              .with("other_profile", executor.otherProfile)
              .with("facts", facts(id, executor, reclaim))
              .with("draining", draining(reclaim)));
    });
    recent.forEach((id, reclaim) -> {
      Message draining = draining(reclaim);
      if (draining != null) all.add(new Message().with("id", id).with("draining", draining));
    });
    return all;
  }

  private Message facts(String id, Backend.Executor executor, Reclaim reclaim) {
    Message stored = driver.executors.statistics(id);
    if (stored == null || stored.is("unknown")) return null;
    Scheduler.Tasks own = tasks.get(id);
    int running = own.count;
    long sinceTaskEndMs = driver.activity.idleMs(id, executor.ageMs);
    long irreplaceable = irreplaceableBytes(stored);
    Message facts =
        new Message()
            .with("age_ms", executor.ageMs)
            .with("running_tasks", running)
            .with("idle_for_ms", running > 0 ? 0 : sinceTaskEndMs)
            .with("free_for_ms", running > 0 ? sinceTaskEndMs : 0)
            .with("slots", driver.settings.slotsIn(executor.cores))
            .with("borrowed_slots", driver.slots.borrowed(id))
            .with("task_time_spent_ms", own.spentMs)
            .with("result_tasks", own.results)
            .with("rerun_tasks", own.reruns)
            .with("task_time_left_ms", running > 0 ? driver.activity.taskTimeLeftMs(id) : null)
            .with("irreplaceable_bytes", irreplaceable)
            .with("state_bytes", driver.queries.stateBytes(stored.number("state_stores")))
            .with("excluded", needsAnother || driver.replacements.isDismissed(id))
            .with("disk_allowance_bytes", driver.executors.allowanceBytes(stored));
    for (String key : STORED) facts.with(key, stored.get(key));
    boolean nodeLeaves = driver.isOnLeavingNode(id);
    boolean drainable = executor.active || (nodeLeaves && driver.spark.backend.isAbandoned(id));
    if (reclaim != null && reclaim.state() == State.REFUSED) {
      facts.with("pinned", "its last reclaim was called off: " + reclaim.note());
    } else if (!drainable && draining(reclaim) == null) {
      facts.with("pinned", "Spark is already removing it");
    } else if (stored.number("receivers") > 0) {
      facts.with("pinned", "it runs a streaming receiver, which never ends");
    } else if (irreplaceable > 0 && executors.size() == 1 && !nodeLeaves) {
      facts.with("pinned", "it holds data that cannot be computed again, and is the last executor");
    }
    return facts;
  }

  private long irreplaceableBytes(Message stored) {
    long bytes = stored.number("received_bytes");
    Map<?, ?> byRdd = (Map<?, ?>) stored.get("bytes_by_rdd");
    for (Integer rdd : checkpoints) {
      if (byRdd.containsKey(rdd)) bytes += Math.max(1, (Long) byRdd.get(rdd));
    }
    return bytes;
  }

  private Message draining(Reclaim reclaim) {
    State state = reclaim == null ? null : reclaim.state();
    if (state == null || state == State.RECALLED || state == State.REFUSED) return null;
    return new Message()
        .with("beneficiary", reclaim.order.text("beneficiary"))
        .with("elapsed_ms", reclaim.elapsedMs())
        .with("recallable", state == State.WAITING)
        .with("copying", state == State.SAVING)
        .with("emptied", reclaim.emptied())
        .with("node_leaves", reclaim.nodeLeaves)
        .with("held", driver.isHeld(reclaim.executor))
        .with("ready_for_ms", reclaim.readyForMs());
  }
}
