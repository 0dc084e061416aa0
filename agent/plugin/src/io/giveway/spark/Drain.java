package io.giveway.spark;

import io.giveway.spark.Reclaim.State;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;

/**
 * Empties one withheld executor and ends it: its tasks finish, its blocks find a place, it goes.
 * Until that last step the executor can be put back to work, and on any fault it is.
 */
final class Drain {
  private static final long POLL_MS = 100;
  private static final long PEER_TIMEOUT_MS = 5_000;
  private static final int PEERS_ASKED = 8;

  /** Leaves the executor in the application. */
  private static final class CalledOff extends Exception {
    private static final long serialVersionUID = 1;
    final State state;

    CalledOff(State state, String why) {
      super(why);
      this.state = state;
    }
  }

  private final Driver driver;
  private final Reclaim reclaim;
  private final String id;
  private boolean mayPark;
  private String note = "";

  Drain(Driver driver, Reclaim reclaim) {
    this.driver = driver;
    this.reclaim = reclaim;
    id = reclaim.executor;
  }

  void run() {
    try {
      awaitTasks();
      reclaim.advance(State.SAVING, "");
      driver.changed.signal();
      saveBlocks();
      driver.manager.beforeExecutorEnds();
      if (!driver.settings.shuffleServed) driver.spark.spareFinishedTasks(id);
      driver.spark.end(id, driver.settings.drainDeadlineMs);
      reclaim.advance(State.DONE, note);
    } catch (CalledOff calledOff) {
      putBack(calledOff.state, calledOff.getMessage());
    } catch (Throwable fault) {
      putBack(State.REFUSED, Background.describe(fault));
    }
  }

  private void putBack(State state, String why) {
    reclaim.advance(state, why);
    driver.spark.release(id);
  }

  private void awaitTasks() throws CalledOff, InterruptedException {
    await(() -> graceOver() || tasksDone());
    reclaim.count("killed_tasks", driver.spark.runningTasks(id));
    if (driver.settings.shuffleServed) return;
    // A map output can only be moved once it is registered, which its task's end event shows. Spark
    // drops events under load, hence the limit.
    long limitMs = Background.nowMs() + PEER_TIMEOUT_MS;
    await(() -> graceOver() || !driver.activity.hasTasks(id) || Background.nowMs() > limitMs);
  }

  private void await(BooleanSupplier condition) throws CalledOff, InterruptedException {
    for (long seen = driver.taskEnded.count();; seen = driver.taskEnded.await(seen, POLL_MS)) {
      checkStillWanted();
      if (condition.getAsBoolean()) return;
    }
  }

  private void checkStillWanted() throws CalledOff {
    if (!driver.spark.isRegistered(id)) {
      throw new CalledOff(State.RECALLED, "the executor ended before it was emptied");
    }
    if (reclaim.recallAsked()) throw new CalledOff(State.RECALLED, "it was no longer needed");
    if (!driver.cap.leaseRunning()) throw new CalledOff(State.RECALLED, "the agent fell silent");
  }

  /** The executor works in short slices, so the deadline limits its silence, not its cache. */
  private void saveBlocks() throws CalledOff, InterruptedException {
    mayPark = driver.mayPark();
    boolean shuffleMoved = false;
    Message slice;
    do {
      checkStillWanted();
      slice = saveSlice();
      reclaim.count("moved_bytes", slice.number("moved_bytes"));
      reclaim.count("parked_bytes", slice.number("parked_bytes"));
      shuffleMoved |= slice.is("shuffle_moved");
    } while (slice.is("more"));
    if (shuffleMoved) redirectShuffleReaders();
    long stranded = slice.number("stranded_bytes");
    if (stranded > 0 && !slice.is("silent") && !reclaim.order.is("may_lose")) {
      throw new CalledOff(State.REFUSED, slice.text("problem"));
    }
    if (stranded > 0 && driver.spark.hasLocalCheckpoint()) {
      throw new CalledOff(State.REFUSED, "it may hold a local checkpoint that cannot be saved");
    }
    reclaim.count("lost_bytes", stranded);
    if (stranded > 0 || slice.is("silent")) note = slice.text("problem");
  }

  private Message saveSlice() throws InterruptedException {
    // One executor at a time sends blocks, so the room that it was promised is really there, and
    // whatever was on its way to this executor has arrived before this one looks.
    Lock sending = driver.sendingBlocks;
    sending.lockInterruptibly();
    List<Message> peers = new ArrayList<>();
    try {
      if (reclaim.order.is("migrate") || !mayPark) peers = findPeers();
      if (!peers.isEmpty()) return askToSave(peers);
    } finally {
      sending.unlock();
    }
    return askToSave(peers);
  }

  private Message askToSave(List<Message> peers) {
    Message request = new Message()
                          .with("do", "save")
                          .with("peers", peers)
                          .with("drain", reclaim.number)
                          .with("may_park", mayPark);
    Message known = driver.executors.lastSurvey(id);
    long askedMs = Background.nowMs();
    try {
      return driver.executors.ask(id, request, driver.settings.drainDeadlineMs);
    } catch (RuntimeException fault) {
      if (Background.nowMs() - askedMs < driver.settings.drainDeadlineMs) throw fault;
      // It may be its peer that is stuck.
      if (room(id) != null) throw fault;
      long stranded = known.number("spillable_bytes") + known.number("memory_only_bytes") +
          known.number("shuffle_bytes") + (mayPark ? 0 : known.number("disk_bytes"));
      return new Message()
          .with("silent", true)
          .with("stranded_bytes", stranded)
          .with("problem", "it did not answer before the drain deadline");
    }
  }

  /** The roomiest executors that are staying, with their room as of now. */
  private List<Message> findPeers() {
    List<Message> candidates = new ArrayList<>();
    driver.spark.executors().forEach((peer, executor) -> {
      Message survey = driver.executors.lastSurvey(peer);
      if (executor.active && !executor.otherProfile && survey != null) candidates.add(survey);
    });
    candidates.sort(Comparator.comparingLong(Drain::freeMemory).reversed());
    List<Message> peers = new ArrayList<>();
    for (Message candidate : candidates.subList(0, Math.min(PEERS_ASKED, candidates.size()))) {
      Message room = room(candidate.text("id"));
      if (room != null) peers.add(room);
    }
    return peers;
  }

  /** Null if the executor does not answer. */
  private Message room(String executor) {
    try {
      return driver.executors.room(executor, PEER_TIMEOUT_MS);
    } catch (RuntimeException silent) {
      return null;
    }
  }

  private static long freeMemory(Message survey) {
    return survey.number("free_memory_bytes");
  }

  /** Executors cache where map output lies, and would fail a task on the old address. */
  private void redirectShuffleReaders() throws CalledOff, InterruptedException {
    for (String peer : driver.spark.executors().keySet()) {
      if (driver.executors.lastSurvey(peer) == null) continue;
      driver.executors.ask(peer, new Message().with("do", "forget_map_outputs"), PEER_TIMEOUT_MS);
    }
    // Listener events trail the scheduler by a moment.
    Thread.sleep(POLL_MS);
    Set<Long> readers = driver.activity.shuffleReaders();
    reclaim.advance(State.WAITING, "");
    await(() -> {
      readers.removeIf(task -> !driver.spark.isRunning(task));
      return readers.isEmpty() || graceOver();
    });
    // Ending it can take a while, and from here on a recall would go unheard.
    reclaim.advance(State.SAVING, "");
  }

  private boolean tasksDone() {
    return driver.spark.runningTasks(id) == 0 && !driver.spark.awaitsResults(id);
  }

  private boolean graceOver() {
    List<?> overdue = driver.overdue;
    if (overdue != null && overdue.contains(id)) return true;
    return reclaim.order.is("kill_after_grace") &&
        reclaim.elapsedMs() >= reclaim.order.number("grace_ms");
  }
}
