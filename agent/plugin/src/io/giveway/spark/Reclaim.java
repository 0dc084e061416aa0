package io.giveway.spark;

import java.util.Locale;

/** One executor being given back, from the agent's order to its row in the ledger. */
final class Reclaim {
  enum State { WAITING, SAVING, DONE, RECALLED, REFUSED }

  final long number;
  final Message order;
  final String executor;
  private final long startedAt = System.currentTimeMillis();
  private final long startMs = Background.nowMs();
  private long endMs;
  private State state = State.WAITING;
  private String note = "";
  private boolean recallAsked;
  private boolean logged;
  private final Message counts = new Message();

  Reclaim(long number, Message order) {
    this.number = number;
    this.order = order;
    executor = order.text("executor");
  }

  synchronized State state() {
    return state;
  }

  synchronized boolean underWay() {
    return state == State.WAITING || state == State.SAVING;
  }

  synchronized String note() {
    return note;
  }

  synchronized long elapsedMs() {
    return (underWay() ? Background.nowMs() : endMs) - startMs;
  }

  synchronized long sinceEndMs() {
    return underWay() ? 0 : Background.nowMs() - endMs;
  }

  synchronized void askRecall() {
    recallAsked = true;
  }

  synchronized boolean recallAsked() {
    return recallAsked;
  }

  synchronized void markLogged() {
    logged = true;
  }

  synchronized void advance(State next, String why) {
    state = next;
    note = why;
    endMs = Background.nowMs();
  }

  synchronized void count(String what, long amount) {
    counts.with(what, counts.number(what) + amount);
  }

  synchronized Message toMessage() {
    return Message.of(counts.values)
        .with("number", number)
        .with("order", order)
        .with("state", state.name().toLowerCase(Locale.ROOT))
        .with("started_at_ms", startedAt)
        .with("elapsed_ms", elapsedMs())
        .with("logged", logged)
        .with("note", note);
  }
}
