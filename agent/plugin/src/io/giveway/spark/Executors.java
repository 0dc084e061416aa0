package io.giveway.spark;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The driver's line to the plugin in each executor, and what each last said that it stores. */
final class Executors {
  private final Map<String, Message> surveys = new ConcurrentHashMap<>();
  private final Events changed;

  Executors(Events changed) {
    this.changed = changed;
  }

  void onSurvey(Message survey) {
    if (surveys.put(survey.text("id"), survey) == null) changed.signal();
  }

  /** Null until the executor has spoken. */
  Message lastSurvey(String executor) {
    return surveys.get(executor);
  }

  Message ask(String executor, Message request, long timeoutMs) {
    Object endpoint = surveys.get(executor).get("endpoint");
    return Message.of(DriverInternals.ask(endpoint, request.values, timeoutMs));
  }

  void forget(String executor) {
    surveys.remove(executor);
  }
}
