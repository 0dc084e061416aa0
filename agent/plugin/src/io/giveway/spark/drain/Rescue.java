package io.giveway.spark.drain;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Has executors on other hosts fetch what ended executors left with a cordoned host's shuffle
 * service. It goes to their disks, where their own service serves it, so they need not stay.
 */
final class Rescue {
  static final long FIRST_PAUSE_MS = 10_000;
  private static final long LONGEST_PAUSE_MS = 600_000;

  /** The application's executors on hosts that stay. */
  interface Peers {
    int count();

    List<Room> rooms() throws Exception;

    /** As `Spark.copy`. All of the copies go to one peer. */
    void fetch(List<Copy> copies) throws Exception;
  }

  private final Peers peers;
  // Since the last pause.
  private final Set<String> tried = new HashSet<>();
  private final Set<String> failedPeers = new HashSet<>();
  private String failure = "";
  private long pauseMs = FIRST_PAUSE_MS;
  private Long resumeAtMs;
  private volatile boolean needsPeer;
  private String problem = "";

  Rescue(Peers peers) {
    this.peers = peers;
  }

  /** Not during a pause, so that data which cannot be saved keeps no executor from others. */
  boolean needsPeer() {
    return needsPeer;
  }

  /** Why the last attempt left something behind; empty if none has. */
  String problem() {
    return problem;
  }

  /** Does one slice of the work on what is `left`. False if there is none to do now. */
  boolean advance(List<Block> left, long nowMs) throws Exception {
    needsPeer = resumeAtMs == null || nowMs >= resumeAtMs;
    if (!needsPeer || peers.count() == 0) return false;

    List<Block> open = new ArrayList<>(left);
    open.removeIf(block -> tried.contains(block.name));
    List<Room> rooms = new ArrayList<>(peers.rooms());
    boolean silent = rooms.isEmpty();
    rooms.removeIf(room -> failedPeers.contains(room.executor));
    List<Copy> copies = new Placement(null, rooms, true).place(open);
    if (copies.isEmpty()) {
      pause(failure.isEmpty() ? whyStranded(silent, open) : failure, nowMs);
      return false;
    }
    Room first = copies.get(0).room;
    copies.removeIf(copy -> copy.room != first);
    peers.fetch(copies);
    copies.forEach(this::record);
    return true;
  }

  private static String whyStranded(boolean silent, List<Block> open) {
    if (silent) return "its executors on other hosts did not answer";
    return open.isEmpty() ? "the copies that were made did not last"
                          : "no executor on another host has room on its disk";
  }

  private void record(Copy copy) {
    if (copy.outcome == Copy.Outcome.NOT_TRIED) return;
    if (copy.outcome == Copy.Outcome.PEER_FAILED) {
      failedPeers.add(copy.room.executor);
    } else {
      tried.add(copy.block.name);
    }
    if (copy.outcome == Copy.Outcome.DONE) return;
    failure =
        "executor " + copy.room.executor + " did not get " + copy.block.name + ": " + copy.problem;
  }

  private void pause(String why, long nowMs) {
    tried.clear();
    failedPeers.clear();
    failure = "";
    problem = why;
    needsPeer = false;
    resumeAtMs = nowMs + pauseMs;
    pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
  }
}
