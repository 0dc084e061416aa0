package io.giveway.spark.drain;

/**
 * Notices that an application makes no progress without its executors on cordoned hosts. The agent
 * cannot foresee every quota, exclusion or refusal that keeps it from working elsewhere.
 */
final class Stall {
  private static final long AFTER_MS = 30_000;
  private static final long AT_THE_LATEST_MS = 120_000;
  // Nobody asks while no executor is withheld.
  private static final long LONGEST_GAP_MS = 10_000;

  /** The application at one moment. Peers are the executors on hosts that stay. */
  static final class Look {
    boolean tasksWait;
    int executors;
    int busyExecutors;
    int peers;
    int busyPeers;
  }

  private Look last;
  private long lastMs;
  private long waitingSinceMs;
  private long registrationMs;
  private boolean stalled;

  /**
   * True from then until a peer comes or works, so that only the first job has to wait. New
   * executors put it off for a while: the manager may have to fill the host before it looks
   * elsewhere.
   */
  boolean isShownBy(Look look, long nowMs) {
    boolean afresh = last == null || nowMs - lastMs > LONGEST_GAP_MS || look.peers > last.peers;
    if (afresh || look.busyPeers > 0) stalled = false;
    if (afresh || !look.tasksWait || look.busyExecutors > 0) waitingSinceMs = nowMs;
    if (afresh || look.executors > last.executors) registrationMs = nowMs;
    last = look;
    lastMs = nowMs;
    stalled |= nowMs - Math.max(waitingSinceMs, registrationMs) >= AFTER_MS ||
        nowMs - waitingSinceMs >= AT_THE_LATEST_MS;
    return stalled;
  }
}
