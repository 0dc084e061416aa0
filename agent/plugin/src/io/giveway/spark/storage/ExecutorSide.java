package io.giveway.spark.storage;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Ports;
import io.giveway.spark.common.Reflect;
import io.giveway.spark.internals.BlockStore;
import io.giveway.spark.internals.Rpc;
import io.giveway.spark.internals.ShuffleFiles;
import io.giveway.spark.prepare.CompiledPySpark;
import io.giveway.spark.slots.Limits;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.NoSuchFileException;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;

/** The plugin's life in an executor: it says what is stored here, and copies that when asked. */
public final class ExecutorSide implements ExecutorPlugin {
  private static final long READ_EVERY_MS = 1_000;
  private static final long SHORTEST_REST_MS = 200;
  // A reading visits every block; resting in proportion keeps it near 1% of a core.
  private static final int REST_PER_WORK = 100;
  private static final long LONGEST_REST_MS = 10_000;

  private final Events storageChanged = new Events();
  private Thread reporter;
  private BlockStore blocks;
  private ShuffleFiles shuffles;
  private Statistics statistics;
  private Limits limits;
  private long startTimeMs;

  @Override
  public void init(PluginContext context, Map<String, String> fromDriver) {
    Background.guard(
        "use of the compiled PySpark", () -> CompiledPySpark.use(fromDriver.get("prepared")));
    reporter = Background.start("storage report", () -> {
      startTimeMs = ManagementFactory.getRuntimeMXBean().getUptime();
      limits = new Limits(Paths.get("/"), "kubernetes".equals(fromDriver.get("manager")));
      blocks = new BlockStore();
      shuffles = new ShuffleFiles();
      statistics = new Statistics(blocks, shuffles, fromDriver);
      keepDriverInformed(context, Rpc.openEndpoint(this::onRequest));
    });
  }

  @Override
  public void onTaskSucceeded() {
    storageChanged.signal();
  }

  @Override
  public void shutdown() {
    reporter.interrupt();
  }

  private void keepDriverInformed(PluginContext context, Object endpoint)
      throws InterruptedException {
    Message last = new Message();
    Message told = last;
    long lastCostMs = 0;
    while (true) {
      long seen = storageChanged.count();
      long startMs = Background.nowMs();
      last = readOrUnknown(last)
                 .with("id", context.executorID())
                 .with("endpoint", endpoint)
                 .with("start_time_ms", startTimeMs);
      long costMs = Background.nowMs() - startMs;
      if (!last.values.equals(told.values) && tell(context, last)) told = last;
      // The smaller of two, so that one pause of the JVM is not taken for work.
      long restMs = Math.min(REST_PER_WORK * Math.min(costMs, lastCostMs), LONGEST_REST_MS);
      lastCostMs = costMs;
      Thread.sleep(Math.max(SHORTEST_REST_MS, restMs));
      storageChanged.await(seen, READ_EVERY_MS - SHORTEST_REST_MS);
    }
  }

  /** Confirmed, since an idle executor has no news, and one that was not heard is never drained. */
  private static boolean tell(PluginContext context, Message report) {
    try {
      context.ask(report.values);
      return true;
    } catch (Exception driverBusy) {
      return false;
    }
  }

  private Message readOrUnknown(Message last) {
    try {
      return statistics.all().with("hindrance", limits.hindrance(Background.nowMs()));
    } catch (RuntimeException fault) {
      if (!last.is("unknown")) Background.report("storage report", fault);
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

  private Message answer(Message request) throws IOException {
    storageChanged.signal();
    switch (request.text("do")) {
      case "room":
        return request.is("count") ? statistics.roomAndStored() : statistics.room();
      case "inspect":
        return inspect(request);
      case "copy":
        Copier copier = new Copier(blocks, shuffles);
        return new Message()
            .with("results", copier.slice(request.list("copies")))
            .with("port", blocks.shuffleService().getPort());
      case "adopt":
        return adopt(request.list("outputs"));
      case "unpark":
        boolean done = blocks.unpark(request.text("name"), request.number("bytes"),
            request.get("level"), (Class<?>) request.get("class"));
        return new Message().with("done", done);
      case "forget":
        for (Object id : (List<?>) request.get("shuffles")) shuffles.forgetLocations((Integer) id);
        return new Message();
      default:
        throw new IllegalArgumentException("no such request");
    }
  }

  private Message adopt(List<Message> outputs) throws IOException {
    List<String> missing = new ArrayList<>();
    for (Message output : outputs) {
      try {
        shuffles.adopt((int) output.number("shuffle"), output.number("map"));
      } catch (NoSuchFileException cleanedUp) {
        missing.add(output.text("name"));
      }
    }
    return new Message().with("missing", missing).with("port", blocks.shuffleService().getPort());
  }

  private Message inspect(Message request) {
    List<Long> sizes = new ArrayList<>();
    for (Message output : request.list("outputs")) {
      sizes.add(shuffles.sizeOf((int) output.number("shuffle"), output.number("map")));
    }
    return statistics.room()
        .with("sizes", sizes)
        .with("being_read", blocks.blocks().stream().anyMatch(block -> block.beingRead))
        .with("service_answers", request.is("service") && Ports.answers(blocks.shuffleService()));
  }
}
