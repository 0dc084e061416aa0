package io.giveway.spark.drain;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.internals.Internals;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** The executors on cordoned hosts that go back to work because their application has stalled. */
final class NeededExecutors {
  private static final long LOOK_EVERY_MS = 1_000;

  private final Drainer shared;
  private final Stall stall = new Stall();
  private List<String> needed = Collections.emptyList();
  private long lookAtMs = Background.nowMs();

  NeededExecutors(Drainer shared) {
    this.shared = shared;
  }

  synchronized boolean contains(String executor) {
    if (Background.nowMs() >= lookAtMs) {
      needed = choose(shared.spark);
      lookAtMs = Background.nowMs() + LOOK_EVERY_MS;
    }
    return needed.contains(executor);
  }

  /** No more than Spark would ask for, and the same ones each time. */
  private List<String> choose(Internals spark) {
    Stall.Look look = new Stall.Look();
    look.tasksWait = spark.allocation.pendingTasks() > 0;
    List<String> there = new ArrayList<>();
    spark.backend.executors().forEach((id, executor) -> {
      if (executor.otherProfile) return;
      int busy = isBusy(id) ? 1 : 0;
      look.executors++;
      look.busyExecutors += busy;
      if (shared.lease.isOnLeavingNode(id)) {
        there.add(id);
      } else {
        look.peers++;
        look.busyPeers += busy;
      }
    });
    if (!stall.isShownBy(look, Background.nowMs())) return Collections.emptyList();
    there.sort(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));
    int wanted = Math.min(spark.allocation.demand(), shared.settings.maxExecutors);
    return there.subList(0, Math.min(there.size(), wanted));
  }

  /** A streaming receiver's task never ends, so it is no sign of progress. */
  private boolean isBusy(String executor) {
    Message stored = shared.executors.statistics(executor);
    long receivers = stored == null ? 0 : stored.number("receivers");
    return shared.spark.scheduler.runningTasks(executor).size() > receivers;
  }
}
