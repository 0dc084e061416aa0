package io.giveway.spark;

import io.giveway.spark.ExecutorInternals.Block;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Finds a place for what would die with this executor. A cached block goes to a peer's memory,
 * else to the local disk if a shuffle service serves that, else to a peer's disk.
 */
final class Rescue {
  private static final long SLICE_MS = 1_000;
  private static final int CONNECT_TIMEOUT_MS = 2_000;

  private final Storage storage;
  private final ExecutorInternals spark;
  private final boolean mayPark;
  private final Set<Object> handled = new HashSet<>();
  private long strandedBytes;
  private String problem = "";

  private List<Message> peers;
  private Message tally;
  private Boolean serviceAnswers;

  Rescue(Storage storage, boolean mayPark) {
    this.mayPark = mayPark;
    this.storage = storage;
    spark = storage.spark;
  }

  /** Works for about a second. The reply's "more" asks for another slice. */
  Message slice(List<Message> stayingPeers) {
    peers = new ArrayList<>(stayingPeers);
    tally = new Message();
    serviceAnswers = null;
    long endMs = Background.nowMs() + SLICE_MS;
    for (Block block : spark.cachedBlocks()) {
      if (Background.nowMs() > endMs && !tally.values.isEmpty()) return tally.with("more", true);
      if (handled.add(block.id)) save(block);
    }
    for (Object output : storage.shuffleServed ? new ArrayList<>() : spark.mapOutputs()) {
      if (Background.nowMs() > endMs && !tally.values.isEmpty()) return tally.with("more", true);
      if (handled.add(output)) saveMapOutput(spark.filesOf(output));
    }
    return tally.with("stranded_bytes", strandedBytes).with("problem", problem);
  }

  private void save(Block block) {
    if (block.onDisk && mayPark) return;
    long bytes = Math.max(1, Math.max(block.memoryBytes, block.diskBytes));
    problem = problem.isEmpty() ? "neither a peer nor the disk had room for its cache" : problem;
    boolean saved = block.inMemory &&
        toPeer(
            block.offHeap ? "off_heap" : "on_heap", bytes, peer -> spark.send(block, peer, true));
    saved = saved || (mayPark && park(block, bytes));
    saved = saved || toPeer("disk", bytes, peer -> spark.send(block, peer, false));
    if (!saved) strandedBytes += bytes;
  }

  private void saveMapOutput(List<Object> files) {
    long bytes = files.stream().mapToLong(spark::sizeOf).sum();
    if (toPeer("disk", bytes, peer -> files.forEach(file -> spark.sendFile(file, peer)))) {
      tally.with("shuffle_moved", true);
    } else {
      strandedBytes += bytes;
      if (problem.isEmpty()) problem = "no peer could take its shuffle output";
    }
  }

  private boolean toPeer(String room, long bytes, Consumer<Message> send) {
    peers.sort(Comparator.comparingLong((Message peer) -> peer.number(room)).reversed());
    while (!peers.isEmpty() && peers.get(0).number(room) >= bytes) {
      Message peer = peers.get(0);
      try {
        send.accept(peer);
        peer.with(room, peer.number(room) - bytes);
        tally.with("moved_bytes", tally.number("moved_bytes") + bytes);
        return true;
      } catch (RuntimeException | OutOfMemoryError fault) {
        problem = "a block could not be sent: " + Background.describe(fault);
        peers.remove(0);
      }
    }
    return false;
  }

  private boolean park(Block block, long bytes) {
    if (storage.freeDiskBytes() < bytes || !serviceAnswers()) return false;
    try {
      spark.park(block);
      tally.with("parked_bytes", tally.number("parked_bytes") + bytes);
      return true;
    } catch (RuntimeException fault) {
      problem = "a block could not be written to disk: " + Background.describe(fault);
      return false;
    }
  }

  private boolean serviceAnswers() {
    if (serviceAnswers == null) {
      try (Socket socket = new Socket()) {
        socket.connect(spark.shuffleService(), CONNECT_TIMEOUT_MS);
        serviceAnswers = true;
      } catch (IOException down) {
        problem = "the shuffle service at " + spark.shuffleService() + " does not answer";
        serviceAnswers = false;
      }
    }
    return serviceAnswers;
  }
}
