package io.giveway.spark.drain;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** One executor and its peers, with a clock that moves only when the drain pauses. */
final class FakeSpark implements Spark, Lease {
  static final long DEADLINE_MS = 60_000;
  private static final long HANG_AFTER_MS = 3_600_000;

  final Message order = new Message().with("executor", "1").with("migrate", true);
  final Events changed = new Events();
  Reclaim reclaim = new Reclaim(1, order, this::nowMs, changed);
  final ReentrantLock sending = new ReentrantLock();
  final List<Block> blocks = new ArrayList<>();
  final Set<Long> running = new HashSet<>();
  final Map<String, Long> peerRoom = new TreeMap<>();
  final Set<String> brokenPeers = new HashSet<>();
  final Set<String> freezingPeers = new HashSet<>(); // in the middle of a copy
  final List<Block> movedOutputs = new ArrayList<>();
  long localDisk = 1 << 30;
  boolean started = true;
  boolean active = true;
  boolean decommissioning;
  boolean leaseRuns = true;
  boolean overdue;
  boolean due;
  boolean held;
  boolean onLeavingNode;
  boolean needed;
  boolean resultsPending;
  boolean runsKilledTask;
  boolean killMayAbortJob;
  boolean serviceAnswers;
  boolean frozen;
  boolean beingRead;
  boolean peersConfirm = true;
  boolean peersDropCopies;
  boolean managerReady = true;
  int readersOnceMoved;

  int withheld; // times withheld, less times released
  boolean spared; // by Spark's idle time-outs
  boolean mapsSpared;
  boolean ended;
  boolean endedWhileHeld;
  boolean killedTwice;
  boolean redirected = true;
  int calls;
  private long nowMs;
  private final Map<BooleanSupplier, Runnable> script = new LinkedHashMap<>();

  /** Runs `event` before the first call from the drain at which `condition` holds. */
  void when(BooleanSupplier condition, Runnable event) {
    script.put(condition, event);
  }

  void at(long ms, Runnable event) {
    when(() -> nowMs >= ms, event);
  }

  void in(Drain.Step step, Runnable event) {
    when(() -> row().text("step").equalsIgnoreCase(step.name()), event);
  }

  /** Makes it a drain for the sake of the executor's own data. */
  void leaveWithTheNode() {
    onLeavingNode = true;
    reclaim = new Reclaim(1, order.with("node_leaves", true), this::nowMs, changed);
  }

  void holdUntil(long ms) {
    held = true;
    at(ms, () -> held = false);
  }

  Block cache(long bytes) {
    Block block = new Block("rdd_0_" + calls + "_" + blocks.size());
    block.bytes = bytes;
    block.inMemory = true;
    blocks.add(block);
    return block;
  }

  Block mapOutput(long bytes) {
    Block block = cache(bytes);
    block.inMemory = false;
    block.shuffle = 0;
    return block;
  }

  void losePeer(String peer) {
    peerRoom.remove(peer);
    blocks.forEach(block -> block.stayingHolders.remove(peer));
  }

  Message expectEnd() {
    Message row = drain();
    assertEquals("done", row.text("state"), row.text("note"));
    assertTrue(ended);
    return row;
  }

  Message expectStay(String state, String note) {
    Message row = drain();
    assertEquals(state, row.text("state"));
    assertTrue(row.text("note").contains(note), row.text("note"));
    assertFalse(ended);
    assertEquals(0, withheld);
    assertFalse(spared);
    assertEquals(0, row.number("killed_tasks"));
    assertFalse(sending.isLocked());
    return row;
  }

  /** Returns the ledger's row. */
  Message drain() {
    new Drain(this, this, reclaim, sending, DEADLINE_MS).run();
    assertTrue(nowMs < HANG_AFTER_MS, "the drain hangs");
    return row();
  }

  Message row() {
    return reclaim.toMessage();
  }

  private void tick() {
    calls++;
    for (BooleanSupplier condition : new ArrayList<>(script.keySet())) {
      if (condition.getAsBoolean()) script.remove(condition).run();
    }
  }

  private <T> Future<T> answer(boolean arrives, Supplier<T> value) {
    return arrives ? CompletableFuture.completedFuture(value.get()) : new CompletableFuture<>();
  }

  @Override
  public boolean isRunning() {
    return leaseRuns;
  }

  @Override
  public boolean isOverdue(String executor) {
    return overdue;
  }

  @Override
  public boolean isDue(String executor) {
    return due;
  }

  @Override
  public boolean isHeld(String executor) {
    return held;
  }

  @Override
  public boolean isOnLeavingNode(String executor) {
    return onLeavingNode;
  }

  @Override
  public long nowMs() {
    return nowMs;
  }

  @Override
  public void pause() throws InterruptedException {
    nowMs += 100;
    if (nowMs >= HANG_AFTER_MS) throw new InterruptedException();
    tick();
  }

  @Override
  public boolean withhold() {
    tick();
    if (started) withheld++;
    spared |= started;
    return started;
  }

  @Override
  public void keepAtWork() {
    withheld = 0;
    spared = true;
  }

  @Override
  public void release() {
    assertTrue(spared, "there is nothing to undo");
    withheld = Math.max(0, withheld - 1);
    spared = false;
  }

  @Override
  public boolean isNeeded() {
    return needed;
  }

  @Override
  public void spareFinishedMaps() {
    mapsSpared = true;
  }

  @Override
  public boolean isActive() {
    return active && !decommissioning;
  }

  @Override
  public boolean isDecommissioning() {
    return decommissioning;
  }

  @Override
  public Set<Long> runningTasks() {
    tick();
    return new HashSet<>(running);
  }

  @Override
  public long taskTimeMs() {
    return running.size() * nowMs;
  }

  @Override
  public boolean runsKilledTask() {
    return runsKilledTask;
  }

  @Override
  public boolean killMayAbortJob() {
    return killMayAbortJob;
  }

  @Override
  public boolean awaitsResults() {
    tick();
    return resultsPending;
  }

  @Override
  public List<Block> blocks() {
    tick();
    return new ArrayList<>(blocks);
  }

  @Override
  public boolean isUnpersisted(Block block) {
    return !blocks.contains(block);
  }

  @Override
  public long bytesAtRisk() {
    return blocks.stream().mapToLong(block -> block.bytes).sum();
  }

  @Override
  public Future<Inspection> inspect(List<Block> asked) {
    tick();
    Inspection inspection = new Inspection();
    inspection.room = new Room("1");
    inspection.room.disk = localDisk;
    inspection.serviceAnswers = serviceAnswers;
    inspection.beingRead = beingRead;
    return answer(!frozen, () -> inspection);
  }

  @Override
  public int peerCount() {
    return peerRoom.size();
  }

  @Override
  public Future<List<Room>> peers() {
    tick();
    List<Room> rooms = new ArrayList<>();
    peerRoom.forEach((peer, bytes) -> {
      Room room = new Room(peer);
      room.onHeap = bytes;
      room.disk = bytes;
      rooms.add(room);
    });
    return answer(true, () -> rooms);
  }

  /** One at a time, so that everything can happen between two. */
  @Override
  public Future<?> copy(List<Copy> copies) {
    tick();
    String peer = copies.get(0).room.executor;
    if (freezingPeers.remove(peer)) {
      peerRoom.remove(peer);
      return new CompletableFuture<>();
    }
    assertTrue(peer.equals("1") || sending.isLocked(), "two drains could count on the same room");
    return answer(!frozen, () -> copies.get(0).outcome = make(copies.get(0)));
  }

  private Copy.Outcome make(Copy copy) {
    String peer = copy.room.executor;
    if (copy.place == Copy.Place.LOCAL_DISK) {
      copy.block.parked = true;
    } else if (brokenPeers.contains(peer) || !peerRoom.containsKey(peer)) {
      copy.problem = "connection refused";
      return Copy.Outcome.PEER_FAILED;
    } else if (copy.block.isMapOutput()) {
      blocks.remove(copy.block);
      movedOutputs.add(copy.block);
      redirected = false;
    } else if (!peersDropCopies) {
      copy.block.stayingHolders.add(peer);
    }
    return Copy.Outcome.DONE;
  }

  @Override
  public Future<?> redirectReaders() {
    tick();
    return answer(redirected || peersConfirm, () -> redirected = true);
  }

  @Override
  public int staleReaders() {
    return movedOutputs.isEmpty() ? 0 : readersOnceMoved;
  }

  @Override
  public Future<Boolean> managerIsReady() {
    tick();
    return answer(true, () -> managerReady);
  }

  @Override
  public boolean end(Set<Long> expected) {
    endedWhileHeld |= held && !overdue;
    killedTwice |= runsKilledTask && !expected.isEmpty() && !overdue;
    // Only a task of its own can store a block so late, and Spark's lock shows that it has ended.
    if (!running.isEmpty()) tick();
    ended = active && running.equals(expected) && !resultsPending;
    return ended;
  }
}
