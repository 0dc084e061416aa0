package io.giveway.spark.drain;

import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** The application's recent reclaims. The driver keeps them, so they outlive an agent's restart. */
public final class Ledger {
  // How long an ended drain still matters: the manager may list the executor a moment longer, and
  // one that could not be emptied is not worth trying again at once.
  public static final long AFTERMATH_MS = 30_000;
  private static final int ROWS = 50;

  private final LongSupplier clockMs;
  private final Events changed;
  private final List<Reclaim> rows = new ArrayList<>();
  private long started;

  public Ledger(LongSupplier clockMs, Events changed) {
    this.clockMs = clockMs;
    this.changed = changed;
  }

  /** The new rows: none for an executor that is leaving already. */
  synchronized List<Reclaim> open(List<Message> orders) {
    List<Reclaim> fresh = new ArrayList<>();
    for (Message order : orders) {
      if (isLeaving(order.text("executor"))) continue;
      Reclaim reclaim = new Reclaim(++started, order, clockMs, changed);
      fresh.add(reclaim);
      rows.add(reclaim);
      changed.signal();
    }
    rows.removeIf(old -> old.number <= started - ROWS && old.sinceEndMs() > AFTERMATH_MS);
    return fresh;
  }

  synchronized boolean isLeaving(String executor) {
    return rows.stream().anyMatch(reclaim
        -> reclaim.executor.equals(executor) &&
            (reclaim.underWay() || reclaim.state() == Reclaim.State.DONE));
  }

  /** Its data has left its node. Any other drain may have parked some there. */
  synchronized boolean isEmptied(String executor) {
    return rows.stream().anyMatch(reclaim
        -> reclaim.executor.equals(executor) && reclaim.nodeLeaves &&
            reclaim.readyForMs() != null &&
            (reclaim.underWay() || reclaim.state() == Reclaim.State.DONE));
  }

  public synchronized void recall(String executor, String why) {
    for (Reclaim reclaim : rows) {
      if (reclaim.executor.equals(executor) && reclaim.underWay()) reclaim.askRecall(why);
    }
  }

  public synchronized void markLogged(long number) {
    for (Reclaim reclaim : rows) {
      if (reclaim.number == number) reclaim.markLogged();
    }
  }

  /** For a loss after a reclaim's end. Its row comes back if it has been dropped since. */
  synchronized void addLoss(Reclaim reclaim, long bytes, String why) {
    reclaim.addLoss(bytes, why);
    if (!rows.contains(reclaim)) rows.add(0, reclaim);
  }

  /** Oldest first. */
  public synchronized List<Reclaim> rows() {
    return new ArrayList<>(rows);
  }
}
