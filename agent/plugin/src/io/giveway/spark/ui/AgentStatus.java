package io.giveway.spark.ui;

import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import java.util.function.LongSupplier;

/** What the agent says for the tab. It is asked only when somebody looks, and orders nothing. */
public final class AgentStatus {
  private static final long FRESH_FOR_MS = 1_000; // bounds what any number of readers can cost

  /** What one reader is shown. */
  static final class Answer {
    Message status; // the agent's last; null if it has given none
    long ageMs; // of the decision that it describes
    String trouble = ""; // why the agent did not answer this time
  }

  private final Events wakeAgent;
  private final LongSupplier clockMs;
  private final long patienceMs;
  private final Events answers = new Events();
  private boolean wanted;
  private Message status;
  private long receivedMs;
  private Long heardMs; // null until an agent has read a report
  private String fault = "";

  public AgentStatus(Events wakeAgent, LongSupplier clockMs, long patienceMs) {
    this.wakeAgent = wakeAgent;
    this.clockMs = clockMs;
    this.patienceMs = patienceMs;
  }

  /** The agent reads a report. Returns whether somebody waits for its status. */
  public synchronized boolean onReport() {
    heardMs = clockMs.getAsLong();
    fault = "";
    return wanted;
  }

  public synchronized void receive(Message fresh) {
    status = fresh;
    receivedMs = clockMs.getAsLong();
    wanted = false;
    answers.signal();
  }

  /** Why the agent cannot run, as a clause. */
  public synchronized void noteFault(String why) {
    fault = why;
  }

  Answer ask() throws InterruptedException {
    long askedMs = clockMs.getAsLong();
    long seen;
    synchronized (this) {
      if (status != null && askedMs - receivedMs < FRESH_FOR_MS) return answer("");
      wanted = true;
      seen = answers.count();
    }
    wakeAgent.signal();
    return answers.await(seen, patienceMs) == seen ? giveUp(askedMs) : answer("");
  }

  private synchronized Answer giveUp(long askedMs) {
    wanted = false;
    if (heardMs != null && heardMs >= askedMs) {
      return answer("Giveway's agent runs, but did not answer. It is busy, or of an earlier "
          + "release than the plugin.");
    }
    String silence = heardMs == null
        ? "Giveway's agent has not started"
        : "Giveway's agent has been silent for " + (clockMs.getAsLong() - heardMs) / 1000 + " s";
    return answer(silence + (fault.isEmpty() ? "" : ": " + fault) +
        ". Without an agent, this application starts no reclaim, and any cap on it runs out.");
  }

  private synchronized Answer answer(String trouble) {
    Answer answer = new Answer();
    answer.status = status;
    answer.trouble = trouble;
    if (status != null) answer.ageMs = status.number("age_ms") + clockMs.getAsLong() - receivedMs;
    return answer;
  }
}
