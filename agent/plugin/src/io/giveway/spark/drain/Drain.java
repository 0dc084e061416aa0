package io.giveway.spark.drain;

import io.giveway.spark.common.Background;
import io.giveway.spark.drain.Reclaim.State;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Empties one executor and ends it.
 *
 * <pre>
 * WITHHOLD -> AWAIT_TASKS -> COPY -> AWAIT_READERS -> (HOLD) -> END
 *                  ^           ^                        |        |
 *                  +-----------+------------------------+--------+  if anything changed meanwhile
 * </pre>
 *
 * Nothing is taken from the executor before the last moment of END. Until then it can be put back
 * to work, and on any fault it is.
 *
 * <p>If its node is leaving, nothing would be saved by a refusal. Such a drain begins with
 * AWAIT_PEER, and returns there through AWAIT_ROOM for as long as some data has no place. On a
 * cordoned host it also returns there from HOLD, if its application cannot work elsewhere.
 */
final class Drain {
  enum Step { WITHHOLD, AWAIT_TASKS, COPY, AWAIT_READERS, HOLD, END, AWAIT_PEER, AWAIT_ROOM }

  private static final String GONE = "the executor ended before it was emptied";
  private static final int ATTEMPTS_PER_BLOCK = 3;
  private static final int MOST_STALLS = 2;
  // A read that begins after the copy knows of it, so only the first few are worth waiting for.
  private static final long CACHE_READERS_MS = 5_000;
  // The driver's lists can be long, and END reads them again anyway.
  private static final long CHECK_WHILE_HELD_MS = 10_000;
  private static final long LOOK_FOR_A_PLACE_MS = 10_000;

  /** Leaves the executor in the application. */
  private static final class CalledOff extends Exception {
    private static final long serialVersionUID = 1;
    final State state;

    CalledOff(State state, String why) {
      super(why);
      this.state = state;
    }
  }

  private final Spark spark;
  private final Lease lease;
  private final Reclaim reclaim;
  private final Lock sending;
  private final long deadlineMs;

  private boolean withheld;
  private boolean askedForRoom;
  private boolean keptAtWork;
  private Set<Long> running = Collections.emptySet(); // when last seen
  private long bytesAtRisk;
  private List<Block> listedAtRisk = Collections.emptyList(); // those bytes' blocks, once known
  private boolean silent;
  private int stalls;
  private boolean servesParked = true; // until the executor says otherwise
  private boolean hasParked;
  private Long copiedAtMs;
  private String problem = "";
  private final Map<String, Integer> attempts = new HashMap<>();
  private final Set<String> failedPeers = new HashSet<>();
  private Set<String> givenUp = Collections.emptySet();

  /** `sending` is shared by the application's drains; `deadlineMs` limits an executor's silence. */
  Drain(Spark spark, Lease lease, Reclaim reclaim, Lock sending, long deadlineMs) {
    this.spark = spark;
    this.lease = lease;
    this.reclaim = reclaim;
    this.sending = sending;
    this.deadlineMs = deadlineMs;
  }

  void run() {
    try {
      Step first = reclaim.nodeLeaves ? Step.AWAIT_PEER : Step.WITHHOLD;
      for (Step step = first; step != null; step = take(step)) {
        reclaim.reach(step);
        checkStillWanted();
      }
    } catch (CalledOff calledOff) {
      putBack(calledOff.state, calledOff.getMessage());
    } catch (Throwable fault) {
      putBack(State.REFUSED, Background.describe(fault));
    }
  }

  /** Returns the next step; null once the executor has been ended. */
  private Step take(Step step) throws Exception {
    switch (step) {
      case WITHHOLD:
        if (!withheld) withheld = spark.withhold();
        if (!withheld) throw new CalledOff(State.RECALLED, "the executor was still starting");
        return Step.AWAIT_TASKS;
      case AWAIT_TASKS:
        return awaitTasks();
      case COPY:
        return copy();
      case AWAIT_READERS:
        return awaitReaders();
      case HOLD:
        return hold();
      case AWAIT_PEER:
        return awaitPeer();
      case AWAIT_ROOM:
        return awaitRoom();
      default:
        return end();
    }
  }

  /** An executor with tasks or data works on, and has its application ask for another. */
  private Step awaitPeer() throws CalledOff, InterruptedException {
    while (isNeeded() || (spark.peerCount() == 0 && hasTasksOrData())) {
      if (withheld || !keptAtWork) spark.keepAtWork();
      withheld = false;
      keptAtWork = true;
      reclaim.askForPeers(1);
      long endMs = spark.nowMs() + LOOK_FOR_A_PLACE_MS;
      until(() -> {
        running = spark.runningTasks();
        bytesAtRisk = spark.bytesAtRisk();
        listedAtRisk = Collections.emptyList();
        return (!isNeeded() && spark.peerCount() > 0) || spark.nowMs() >= endMs;
      });
    }
    return Step.WITHHOLD;
  }

  private boolean hasTasksOrData() throws InterruptedException {
    return !spark.runningTasks().isEmpty() || !spark.blocks().isEmpty();
  }

  private boolean isNeeded() {
    return reclaim.order.is("cordoned") && spark.isNeeded();
  }

  /** The node may go at any moment, so readers learn now where the moved output is. */
  private Step awaitRoom() throws Exception {
    // One executor more has as much room as this one. If that does not help, more would not.
    if (!askedForRoom) reclaim.askForPeers(spark.peerCount() + 1);
    askedForRoom = true;
    redirectReaders();
    long endMs = spark.nowMs() + LOOK_FOR_A_PLACE_MS;
    until(() -> spark.peerCount() == 0 || isNeeded() || spark.nowMs() >= endMs);
    attempts.clear();
    failedPeers.clear();
    stalls = 0;
    silent = false;
    problem = "";
    reclaim.explain("");
    return Step.AWAIT_PEER;
  }

  private Step awaitTasks() throws CalledOff, InterruptedException {
    until(() -> {
      running = spark.runningTasks();
      bytesAtRisk = spark.bytesAtRisk();
      listedAtRisk = Collections.emptyList();
      return (running.isEmpty() || graceIsOver()) && !spark.awaitsResults();
    });
    return Step.COPY;
  }

  /** One slice of work at a time, each chosen from what the driver's lists say by then. */
  private Step copy() throws Exception {
    List<Block> blocks = spark.blocks();
    Spark.Inspection own = inspect(blocks);
    hasParked = blocks.stream().anyMatch(block -> block.parked);
    List<Block> atRisk = atRisk(blocks);
    listedAtRisk = atRisk;
    // A silent executor has not said how large its map output is.
    bytesAtRisk = silent && !atRisk.isEmpty() ? Math.max(bytesAtRisk, size(atRisk)) : size(atRisk);
    if (own != null && blocks.stream().anyMatch(this::lacksCopies) && copySome(blocks, own.room)) {
      return Step.COPY;
    }
    if (reclaim.nodeLeaves && !atRisk.isEmpty()) {
      reclaim.explain(problem.isEmpty() ? whyStranded(atRisk) : problem);
      return Step.AWAIT_ROOM;
    }
    giveUp(atRisk);
    return Step.AWAIT_READERS;
  }

  /** Null if the executor is silent. */
  private Spark.Inspection inspect(List<Block> blocks) throws Exception {
    if (silent) return null;
    try {
      Spark.Inspection own = await(spark.inspect(blocks));
      servesParked = own.serviceAnswers;
      return own;
    } catch (TimeoutException noAnswer) {
      fallSilent();
      return null;
    }
  }

  /** False if no block has anywhere left to go. */
  private boolean copySome(List<Block> blocks, Room own) throws Exception {
    List<Block> open = new ArrayList<>(blocks);
    open.removeIf(block -> attempts.getOrDefault(block.name, 0) >= ATTEMPTS_PER_BLOCK);
    Room local = servesParked() ? own : null;
    boolean migrate = reclaim.order.is("migrate");
    if (!migrate && make(new Placement(local, Collections.emptyList(), false).place(open))) {
      return true;
    }
    // One executor at a time sends, so that the room which it was promised is really there.
    until(sending::tryLock);
    try {
      List<Room> peers = new ArrayList<>(await(spark.peers(), Long.MAX_VALUE));
      peers.removeIf(peer -> failedPeers.contains(peer.executor));
      return make(new Placement(local, peers, migrate).place(open));
    } finally {
      sending.unlock();
    }
  }

  /** False if there is nothing to make. */
  private boolean make(List<Copy> copies) throws Exception {
    if (copies.isEmpty() || stalls == MOST_STALLS) return false;
    try {
      await(spark.copy(copies));
      copies.forEach(this::record);
    } catch (TimeoutException stuck) {
      // The next round shows whether it is this executor or a peer that has stopped answering.
      stalls++;
      problem = "copying its blocks did not end before the drain deadline";
    }
    return true;
  }

  private void record(Copy copy) {
    if (copy.outcome == Copy.Outcome.NOT_TRIED) return;
    if (copy.outcome == Copy.Outcome.PEER_FAILED) {
      failedPeers.add(copy.room.executor);
      problem = "executor " + copy.room.executor + " did not take a block: " + copy.problem;
      return;
    }
    // A success counts too: a peer may drop what it was sent, again and again.
    attempts.merge(copy.block.name, 1, Integer::sum);
    if (copy.outcome == Copy.Outcome.BLOCK_FAILED) {
      problem = "a block could not be copied: " + copy.problem;
      return;
    }
    copiedAtMs = spark.nowMs();
    copy.block.justCopied = true;
    reclaim.count(
        copy.place == Copy.Place.LOCAL_DISK ? "parked_bytes" : "moved_bytes", copy.block.bytes);
  }

  /** Throws unless these blocks may be lost. */
  private void giveUp(List<Block> stranded) throws CalledOff {
    givenUp = stranded.stream().map(block -> block.name).collect(Collectors.toSet());
    if (stranded.isEmpty()) return;
    if (problem.isEmpty()) problem = whyStranded(stranded);
    if (stranded.stream().anyMatch(block -> block.irreplaceable)) {
      throw new CalledOff(
          State.REFUSED, "it holds data that cannot be computed again, and " + problem);
    }
    if (!reclaim.order.is("may_lose")) throw new CalledOff(State.REFUSED, problem);
  }

  private String whyStranded(List<Block> stranded) {
    if (stranded.stream().anyMatch(Block::isMapOutput)) {
      return "no other executor could take its shuffle output";
    }
    boolean parkable = stranded.stream().noneMatch(block -> block.irreplaceable);
    if (isOnLeavingNode()) return "no executor on a node that stays had room for its blocks";
    if (parkable && servesParked)
      return "neither another executor nor the disk had room for its cache";
    return "no other executor had room for its blocks" +
        (parkable ? ", and no shuffle service is there to serve them" : "");
  }

  private void redirectReaders() throws Exception {
    try {
      await(spark.redirectReaders());
    } catch (TimeoutException noAnswer) {
      throw new CalledOff(State.REFUSED,
          "another executor did not confirm that it knows where the shuffle output went");
    }
  }

  private Step awaitReaders() throws Exception {
    redirectReaders();
    // Not cut short by the grace: a failed fetch costs its whole stage, and four fail the job.
    until(() -> spark.staleReaders() == 0 || lease.isOverdue(reclaim.executor));
    // Its own tasks, if they are to be killed, read its cache for as long as they run.
    if (copiedAtMs != null && running.isEmpty() && !silent) awaitCacheReaders();
    return isHeld() ? Step.HOLD : Step.END;
  }

  private void awaitCacheReaders() throws Exception {
    try {
      do {
        spark.pause();
      } while (spark.nowMs() - copiedAtMs < CACHE_READERS_MS &&
          await(spark.inspect(Collections.emptyList())).beingRead);
    } catch (TimeoutException noAnswer) {
      fallSilent();
    }
  }

  /**
   * Keeps the emptied executor alive, so that the manager cannot fill its room. That may take half
   * an hour, so whatever comes undone is made good meanwhile, and does not delay the end.
   */
  private Step hold() throws Exception {
    long checkedAtMs = spark.nowMs();
    if (reclaim.nodeLeaves) spark.spareFinishedMaps(); // the node may be switched off under it
    for (; isHeld() && tasksMayEnd(); checkStillWanted()) {
      if (isNeeded()) return Step.AWAIT_PEER;
      if (spark.nowMs() - checkedAtMs >= CHECK_WHILE_HELD_MS) {
        if (!dataIsSafe()) {
          attempts.clear(); // those copies did last
          return Step.COPY;
        }
        checkedAtMs = spark.nowMs();
      }
      spark.pause();
    }
    if (!tasksMayEnd()) return Step.AWAIT_TASKS;
    if (hasParked) inspect(Collections.emptyList()); // the shuffle service may have gone since
    return Step.END;
  }

  private Step end() throws Exception {
    boolean managerIsReady;
    try {
      managerIsReady = await(spark.managerIsReady());
    } catch (TimeoutException noAnswer) {
      managerIsReady = false;
    }
    if (!managerIsReady) throw new CalledOff(State.REFUSED, "the cluster manager did not answer");
    if (!dataIsSafe()) return Step.COPY;
    checkStillWanted();
    if (isHeld()) return Step.HOLD;
    // Another drain may have killed a speculative copy of one of its tasks since.
    if (wouldKillTwice()) return Step.AWAIT_TASKS;
    int readers = spark.staleReaders();
    long taskTimeMs = spark.taskTimeMs();
    if (!spark.end(running)) return Step.AWAIT_TASKS;
    reclaim.count("killed_tasks", running.size() + readers);
    reclaim.count("lost_task_ms", taskTimeMs);
    if (!givenUp.isEmpty()) reclaim.count("lost_bytes", bytesAtRisk);
    reclaim.finish(State.DONE, silent || !givenUp.isEmpty() ? problem : "");
    return null;
  }

  private void putBack(State state, String why) {
    try {
      if (withheld || keptAtWork) spark.release();
      if (spark.isDecommissioning()) {
        state = State.RECALLED;
        why = "Spark began to decommission the executor";
      } else if (!spark.isActive()) {
        reclaim.count("lost_bytes", lostBytes());
        state = State.RECALLED;
        why = GONE + (running.isEmpty() ? "" : "; tasks that it was running: " + running.size());
      }
    } finally {
      reclaim.finish(state, why);
    }
  }

  /** What has been copied or unpersisted since it was listed is no loss. */
  private long lostBytes() {
    List<Block> safe = new ArrayList<>(listedAtRisk);
    safe.removeIf(block -> !block.justCopied && !spark.isUnpersisted(block));
    return bytesAtRisk - size(safe);
  }

  private void checkStillWanted() throws CalledOff {
    if (!spark.isActive()) throw new CalledOff(State.RECALLED, GONE);
    String recall = reclaim.recallReason();
    if (recall != null) throw new CalledOff(State.RECALLED, recall);
    if (!lease.isRunning()) throw new CalledOff(State.RECALLED, "the agent fell silent");
    if (reclaim.nodeLeaves && !isOnLeavingNode()) {
      throw new CalledOff(State.RECALLED,
          reclaim.order.is("cordoned") ? "the cordon no longer applies to it"
                                       : "the manager no longer lists its node as leaving");
    }
  }

  private void until(BooleanSupplier condition) throws CalledOff, InterruptedException {
    for (checkStillWanted(); !condition.getAsBoolean(); checkStillWanted()) spark.pause();
  }

  private <T> T await(Future<T> answer) throws Exception {
    return await(answer, deadlineMs);
  }

  private <T> T await(Future<T> answer, long timeoutMs) throws Exception {
    long startMs = spark.nowMs();
    try {
      until(() -> answer.isDone() || spark.nowMs() - startMs >= timeoutMs);
      if (!answer.isDone()) throw new TimeoutException();
      return answer.get();
    } finally {
      answer.cancel(true);
    }
  }

  private void fallSilent() {
    silent = true;
    problem = "it did not answer before the drain deadline";
  }

  /** Asked each time, because a node can begin to leave during any drain. */
  private boolean isOnLeavingNode() {
    return lease.isOnLeavingNode(reclaim.executor);
  }

  private boolean servesParked() {
    return servesParked && !isOnLeavingNode();
  }

  private boolean isHeld() {
    return lease.isHeld(reclaim.executor) && !lease.isOverdue(reclaim.executor);
  }

  /** A task that has ended may have stored something, and the leave to kill may be withdrawn. */
  private boolean tasksMayEnd() {
    return spark.runningTasks().equals(running) && (running.isEmpty() || graceIsOver()) &&
        (spark.staleReaders() == 0 || lease.isOverdue(reclaim.executor));
  }

  /** A peer may have gone with its copies, or a job may have come to need what was given up. */
  private boolean dataIsSafe() throws InterruptedException {
    return atRisk(spark.blocks())
        .stream()
        .allMatch(block -> !block.irreplaceable && givenUp.contains(block.name));
  }

  private boolean graceIsOver() {
    if (lease.isOverdue(reclaim.executor)) return true;
    boolean mayKill = lease.isDue(reclaim.executor) ||
        (reclaim.order.is("kill_after_grace") &&
            reclaim.elapsedMs() >= reclaim.order.number("grace_ms"));
    return mayKill && !wouldKillTwice() && !spark.killMayAbortJob();
  }

  /** Work that was killed once gets to finish, or a job of long tasks might never end. */
  private boolean wouldKillTwice() {
    return !running.isEmpty() && !lease.isOverdue(reclaim.executor) && spark.runsKilledTask();
  }

  private boolean lacksCopies(Block block) {
    return Placement.survivingCopies(block, servesParked()) < block.replicas;
  }

  private List<Block> atRisk(List<Block> blocks) {
    return blocks.stream()
        .filter(block -> Placement.survivingCopies(block, servesParked()) == 0)
        .collect(Collectors.toList());
  }

  private static long size(List<Block> blocks) {
    return blocks.stream().mapToLong(block -> Math.max(1, block.bytes)).sum();
  }
}
