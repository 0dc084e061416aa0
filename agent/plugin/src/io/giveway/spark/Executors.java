package io.giveway.spark;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The driver's line to the plugin in each executor, and what each last said that it stores. */
final class Executors {
  private final Map<String, Message> surveys = new ConcurrentHashMap<>();
  private final Events changed;
  volatile long storageLimitBytes = Long.MAX_VALUE; // of each, whatever its disks have free

  Executors(Events changed) {
    this.changed = changed;
  }

  void onSurvey(Message survey) {
    survey.with("free_disk_bytes", withinLimit(survey.number("free_disk_bytes"), survey));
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
    boolean limited = storageLimitBytes < Long.MAX_VALUE;
    Message room =
        ask(executor, new Message().with("do", "room").with("count", limited), timeoutMs);
    return room.with("disk", withinLimit(room.number("disk"), room));
  }

  private long withinLimit(long freeBytes, Message stored) {
    long left = storageLimitBytes - stored.number("disk_bytes") - stored.number("shuffle_bytes");
    return Math.min(freeBytes, Math.max(0, left));
  }

  void forget(String executor) {
    surveys.remove(executor);
  }
}
