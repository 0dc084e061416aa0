package io.giveway.spark.storage;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Ports;
import io.giveway.spark.internals.BlockStore;
import io.giveway.spark.internals.ShuffleFiles;
import io.giveway.spark.internals.Uploads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** Makes the copies that a drain or a rescue has chosen, in an executor. */
final class Copier {
  // Short, so that the drain's deadline limits the executor's silence and not the size of its
  // cache.
  private static final long SLICE_MS = 1_000;

  private final BlockStore blocks;
  private final ShuffleFiles shuffles;

  Copier(BlockStore blocks, ShuffleFiles shuffles) {
    this.blocks = blocks;
    this.shuffles = shuffles;
  }

  /**
   * One result for each of the first copies, and at least one. It stops at a failed destination.
   */
  List<Message> slice(List<Message> copies) {
    List<Message> results = new ArrayList<>();
    long endMs = Background.nowMs() + SLICE_MS;
    for (Message copy : copies) {
      Message result = copy.get("service") == null ? attempt(copy) : fetch(copy, results.isEmpty());
      results.add(result);
      if (result.is("destination_failed") || Background.nowMs() > endMs) break;
    }
    return results;
  }

  private Message fetch(Message copy, boolean first) {
    Message service = copy.part("service");
    InetSocketAddress address =
        InetSocketAddress.createUnresolved(service.text("host"), (int) service.number("port"));
    Message unreachable = new Message()
                              .with("problem", "the shuffle service is not there")
                              .with("destination_failed", true);
    // Spark's client tries a host that is off for minutes, and the application's drains would wait.
    if (first && !Ports.answers(address)) return unreachable;
    try {
      if (copy.get("shuffle") == null) {
        blocks.fetch(copy.text("name"), (Class<?>) copy.get("class"), service);
      } else {
        shuffles.fetch((int) copy.number("shuffle"), (int) copy.number("reducers"),
            copy.get("status"), service);
      }
      return new Message();
    } catch (IOException | RuntimeException fault) {
      if (!Ports.answers(address)) return unreachable;
      return new Message().with("problem", Background.describe(fault));
    }
  }

  private Message attempt(Message copy) {
    boolean parks = copy.get("peer") == null;
    try {
      if (parks) {
        blocks.park(copy.text("name"));
      } else if (copy.get("shuffle") == null) {
        blocks.send(copy.text("name"), copy.part("peer"), copy.is("into_memory"));
      } else {
        shuffles.send((int) copy.number("shuffle"), copy.number("map"), copy.part("peer"));
      }
      return new Message();
    } catch (Uploads.Failed fault) {
      return new Message().with("problem", fault.getMessage()).with("destination_failed", true);
    } catch (IOException | RuntimeException | OutOfMemoryError fault) {
      return new Message().with("problem", Background.describe(fault));
    }
  }
}
