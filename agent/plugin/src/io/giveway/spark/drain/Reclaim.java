package io.giveway.spark.drain;

import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import java.util.Locale;
import java.util.function.LongSupplier;

/** One executor being given back, from the agent's order to its row in the ledger. */
public final class Reclaim {
  public enum State { WAITING, SAVING, DONE, RECALLED, REFUSED }

  public final Message order;
  public final String executor;
  public final boolean nodeLeaves; // so it is drained for the sake of its own data
  final long number;
  private final LongSupplier clockMs;
  private final Events changed;
  private final long startedAt = System.currentTimeMillis();
  private final long startMs;
  private long endMs;
  private Long readyAtMs;
  private Drain.Step step = Drain.Step.WITHHOLD;
  private State outcome; // null while it is under way
  private String note = "";
  private String recallReason;
  private boolean logged;
  private int peersNeeded;
  private final Message counts = new Message();

  Reclaim(long number, Message order, LongSupplier clockMs, Events changed) {
    this.number = number;
    this.order = order;
    this.clockMs = clockMs;
    this.changed = changed;
    executor = order.text("executor");
    nodeLeaves = order.is("node_leaves");
    startMs = clockMs.getAsLong();
  }

  public synchronized State state() {
    if (outcome != null) return outcome;
    return step == Drain.Step.COPY || step == Drain.Step.END ? State.SAVING : State.WAITING;
  }

  public synchronized boolean underWay() {
    return outcome == null;
  }

  /** Its data is elsewhere, and it waits only for tasks that may still read from it. */
  public synchronized boolean emptied() {
    return step == Drain.Step.AWAIT_READERS;
  }

  /** Since nothing but a hold has kept it from ending. Null while anything else does. */
  public synchronized Long readyForMs() {
    return readyAtMs == null ? null : Long.valueOf(clockMs.getAsLong() - readyAtMs);
  }

  /** Its node is leaving, and it is not yet being ended. */
  public synchronized boolean awaitsReplacement() {
    return nodeLeaves && underWay() && step != Drain.Step.END;
  }

  /** How many executors its application wants for its data, even if it is idle. */
  public synchronized int peersNeeded() {
    return underWay() ? peersNeeded : 0;
  }

  public synchronized String note() {
    return note;
  }

  public synchronized long elapsedMs() {
    return (underWay() ? clockMs.getAsLong() : endMs) - startMs;
  }

  public synchronized long sinceEndMs() {
    return underWay() ? 0 : clockMs.getAsLong() - endMs;
  }

  public synchronized Message toMessage() {
    return Message.of(counts.values)
        .with("number", number)
        .with("order", order)
        .with("state", state().name().toLowerCase(Locale.ROOT))
        .with("step", step.name().toLowerCase(Locale.ROOT))
        .with("started_at_ms", startedAt)
        .with("elapsed_ms", elapsedMs())
        .with("logged", logged)
        .with("note", note);
  }

  synchronized void askRecall(String why) {
    recallReason = why;
  }

  /** Null unless the agent has recalled it. */
  synchronized String recallReason() {
    return recallReason;
  }

  synchronized void askForPeers(int count) {
    if (count <= peersNeeded) return;
    peersNeeded = count;
    changed.signal();
  }

  /** Says why it waits. */
  synchronized void explain(String why) {
    note = why;
  }

  synchronized void markLogged() {
    logged = true;
  }

  synchronized void reach(Drain.Step next) {
    if (next == step) return;
    if (step != Drain.Step.WITHHOLD) changed.signal(); // its start has been signalled
    step = next;
    if (next == Drain.Step.HOLD) peersNeeded = 0; // its data is safe, and a hold may last for days
    if (next != Drain.Step.HOLD && next != Drain.Step.END) {
      readyAtMs = null;
    } else if (readyAtMs == null) {
      readyAtMs = clockMs.getAsLong();
    }
  }

  synchronized void finish(State state, String why) {
    outcome = state;
    note = why;
    endMs = clockMs.getAsLong();
    changed.signal();
  }

  synchronized void count(String what, long amount) {
    counts.with(what, counts.number(what) + amount);
  }

  /** For a loss after its end. The agent logs the row again. */
  synchronized void addLoss(long bytes, String why) {
    count("lost_bytes", bytes);
    note = why;
    logged = false;
    changed.signal();
  }
}
