package io.giveway.spark;

import java.io.IOException;
import java.util.Map;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;

/** The plugin's life in an executor: it says what is stored here, and saves that when asked. */
final class ExecutorSide implements ExecutorPlugin {
  private static final long SURVEY_EVERY_MS = 1_000;
  private static final long SHORTEST_REST_MS = 200;
  // A survey visits every block; resting in proportion keeps it near 1% of a core.
  private static final int REST_PER_WORK = 100;
  private static final long LONGEST_REST_MS = 10_000;

  private final Events storageChanged = new Events();
  private Thread surveyor;
  private volatile Storage storage;
  private long drain;
  private Rescue rescue;

  @Override
  public void init(PluginContext context, Map<String, String> fromDriver) {
    surveyor = Background.start("survey", () -> {
      storage = new Storage(fromDriver);
      keepDriverInformed(context, storage.spark.openEndpoint(this::onRequest));
    });
  }

  @Override
  public void onTaskSucceeded() {
    storageChanged.signal();
  }

  @Override
  public void shutdown() {
    surveyor.interrupt();
  }

  private void keepDriverInformed(PluginContext context, Object endpoint)
      throws IOException, InterruptedException {
    Message told = new Message();
    long lastCostMs = 0;
    while (true) {
      long seen = storageChanged.count();
      long startMs = Background.nowMs();
      Message survey =
          surveyOrUnknown(told).with("id", context.executorID()).with("endpoint", endpoint);
      long costMs = Background.nowMs() - startMs;
      if (!survey.values.equals(told.values)) context.send(survey.values);
      told = survey;
      // The smaller of two, so that one pause of the JVM is not taken for work.
      long restMs = Math.min(REST_PER_WORK * Math.min(costMs, lastCostMs), LONGEST_REST_MS);
      lastCostMs = costMs;
      Thread.sleep(Math.max(SHORTEST_REST_MS, restMs));
      storageChanged.await(seen, SURVEY_EVERY_MS - SHORTEST_REST_MS);
    }
  }

  private Message surveyOrUnknown(Message last) {
    try {
      return storage.survey();
    } catch (RuntimeException fault) {
      if (!last.is("unknown")) Background.report("survey", fault);
      return new Message().with("unknown", true);
    }
  }

  private void onRequest(Object request, Object caller) {
    Background.start("request", () -> {
      try {
        Reflect.call(caller, "reply", answer(Message.of(request)).values);
      } catch (Throwable fault) {
        Reflect.call(caller, "sendFailure", new IOException(Background.describe(fault)));
      }
    });
  }

  private Message answer(Message request) {
    switch (request.text("do")) {
      case "room":
        storageChanged.signal();
        return request.is("count") ? storage.roomAndStored() : storage.room();
      case "forget_map_outputs":
        storage.spark.forgetMapOutputLocations();
        return new Message();
      default:
        return save(request);
    }
  }

  private synchronized Message save(Message request) {
    if (request.number("drain") != drain) rescue = new Rescue(storage, request.is("may_park"));
    drain = request.number("drain");
    return rescue.slice(request.list("peers"));
  }
}
