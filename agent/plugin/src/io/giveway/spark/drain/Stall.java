package io.giveway.spark.drain;

/**
 * Notices that an application makes no progress without its executors on cordoned hosts. The agent
 * cannot foresee every quota, exclusion or refusal that keeps it from working elsewhere.
 */
final class Stall {
  static final long AFTER_MS = 30_000;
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
  private long progressMs;
  private boolean stalled;

  /**
   * True from then until a peer comes or works, so that only the first job has to wait. Each new
   * executor counts as progress: the manager may have to fill the host before it looks elsewhere.
   */
  boolean isShownBy(Look look, long nowMs) {
    boolean fresh = last == null || nowMs - lastMs > LONGEST_GAP_MS;
    if (fresh || look.peers > last.peers || look.busyPeers > 0) stalled = false;
    if (fresh || look.peers > last.peers || look.executors > last.executors || !look.tasksWait ||
        look.busyExecutors > 0) {
      progressMs = nowMs;
    }
    last = look;
    lastMs = nowMs;
    stalled |= nowMs - progressMs >= AFTER_MS;
    return stalled;
  }
}
