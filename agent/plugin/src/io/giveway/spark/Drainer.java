package io.giveway.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Starts and recalls drains, and keeps their ledger, which so outlives an agent's restart. */
final class Drainer {
  private static final int LEDGER_ROWS = 50;
  // How long an ended drain still matters: the manager may list the executor a moment longer, and
  // one that could not be emptied is not worth trying again at once.
  static final long AFTERMATH_MS = 30_000;

  private final DriverInternals spark;
  private final Events changed;
  private final Consumer<Reclaim> carryOut;
  private final List<Reclaim> ledger = new ArrayList<>();
  private long started;

  Drainer(DriverInternals spark, Events changed, Consumer<Reclaim> carryOut) {
    this.spark = spark;
    this.changed = changed;
    this.carryOut = carryOut;
  }

  /** Withholds every executor before any is emptied, so that none is given another's blocks. */
  synchronized void start(List<Message> orders) {
    List<Reclaim> fresh = new ArrayList<>();
    for (Message order : orders) {
      if (spark.withhold(order.text("executor"))) fresh.add(new Reclaim(++started, order));
    }
    ledger.addAll(fresh);
    for (Reclaim reclaim : fresh) {
      Background.start("drain-" + reclaim.executor, () -> {
        carryOut.accept(reclaim);
        changed.signal();
      });
      changed.signal();
    }
    long newest = started;
    ledger.removeIf(old -> old.number <= newest - LEDGER_ROWS && old.sinceEndMs() > AFTERMATH_MS);
  }

  synchronized void recall(String executor) {
    for (Reclaim reclaim : ledger) {
      if (reclaim.executor.equals(executor) && reclaim.underWay()) reclaim.askRecall();
    }
  }

  synchronized void markLogged(long number) {
    for (Reclaim reclaim : ledger) {
      if (reclaim.number == number) reclaim.markLogged();
    }
  }

  /** Oldest first. */
  synchronized List<Reclaim> ledger() {
    return new ArrayList<>(ledger);
  }
}
