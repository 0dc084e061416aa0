package io.giveway.spark.drain;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Settings;
import io.giveway.spark.internals.Internals;
import io.giveway.spark.managers.Manager;
import io.giveway.spark.slots.Slots;
import io.giveway.spark.storage.Executors;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Starts an application's drains, and holds what they share. */
public final class Drainer {
  final Internals spark;
  final Settings settings;
  final Executors executors;
  final Ledger ledger;
  final Slots slots;
  final Runnable beforeExecutorEnds;
  final Events progress;
  final Lease lease;
  public final ParkedBlocks parked;
  public final Cordons cordons;
  // By executor, the blocks that it has read back from where they are parked. Spark goes on listing
  // parked blocks that are lost, so only these are known to have such a copy.
  final Map<String, Set<String>> unparked = new ConcurrentHashMap<>();
  final Lock sending = new ReentrantLock();
  final LivePeers peers = new LivePeers(this);
  private final NeededExecutors needed = new NeededExecutors(this);
  // By executor. It outlives a drain that is called off, since the readers do too.
  private final Map<String, MovedOutput> moved = new ConcurrentHashMap<>();

  /**
   * `progress` is signalled when a task ends or orders arrive, and `changed` wakes the agent. If
   * `beforeExecutorEnds` throws, the executor stays.
   */
  public Drainer(Internals spark, Settings settings, Executors executors, Ledger ledger,
      Slots slots, Manager manager, Lease lease, Events progress, Events changed,
      Runnable beforeExecutorEnds) {
    this.spark = spark;
    this.settings = settings;
    this.executors = executors;
    this.ledger = ledger;
    this.slots = slots;
    this.lease = lease;
    this.progress = progress;
    this.beforeExecutorEnds = beforeExecutorEnds;
    parked = new ParkedBlocks(spark.blocks, ledger, settings.drainDeadlineMs);
    cordons = new Cordons(this, manager, changed);
  }

  /** All are in the ledger before any is emptied, so that none is given another's blocks. */
  public void start(List<Message> orders) {
    List<Message> possible = new ArrayList<>(orders);
    possible.removeIf(order -> !mayDrain(order.text("executor"), order.is("node_leaves")));
    for (Reclaim reclaim : ledger.open(possible)) {
      MovedOutput output = moved.computeIfAbsent(reclaim.executor, id -> new MovedOutput(this, id));
      Spark live = new LiveSpark(this, reclaim, output);
      Background.start("drain of executor " + reclaim.executor, () -> {
        new Drain(live, lease, reclaim, sending, settings.drainDeadlineMs).run();
        if (reclaim.state() == Reclaim.State.DONE) parked.add(reclaim);
      });
    }
  }

  public void forget(String executor) {
    unparked.remove(executor);
    cordons.forget(executor);
    MovedOutput output = moved.remove(executor);
    if (output != null) output.abandon();
  }

  /** One that Spark has abandoned would keep its data until its node goes. */
  boolean mayDrain(String executor, boolean nodeLeaves) {
    return spark.backend.isActive(executor) || (nodeLeaves && spark.backend.isAbandoned(executor));
  }

  boolean isNeeded(String executor) {
    return needed.contains(executor);
  }

  boolean isStaying(String executor) {
    return spark.backend.isActive(executor) && !ledger.isLeaving(executor) &&
        !lease.isOnLeavingNode(executor);
  }
}
