package io.giveway.spark;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The driver's line to the plugin in each executor, and what each last said that it stores. */
final class Executors {
  private final Map<String, Message> surveys = new ConcurrentHashMap<>();
  private final Events changed;
  volatile Long storageLimitBytes; // of each, whatever its disks have free; may be null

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

  /** Its address, and what it could take now. */
  Message room(String executor, long timeoutMs) {
    boolean limited = storageLimitBytes != null;
    Message room =
        ask(executor, new Message().with("do", "room").with("count", limited), timeoutMs);
    return limited ? room.with("disk", Math.min(room.number("disk"), allowanceBytes(room))) : room;
  }

  /** Null if there is no limit. */
  Long allowanceBytes(Message stored) {
    if (storageLimitBytes == null) return null;
    return Math.max(
        0, storageLimitBytes - stored.number("disk_bytes") - stored.number("shuffle_bytes"));
  }

  void forget(String executor) {
    surveys.remove(executor);
  }
}
