package io.giveway.spark;

import io.giveway.spark.ExecutorInternals.Block;
import java.util.Map;

/** What an executor stores, and how much room it has. */
final class Storage {
  // Sizes in memory are estimates, and a peer that runs out evicts its own cache.
  private static final double USABLE_MEMORY = 0.9;

  final ExecutorInternals spark = new ExecutorInternals();
  final boolean shuffleServed;

  private final long diskReserveBytes;

  Storage(Map<String, String> fromDriver) {
    shuffleServed = Boolean.parseBoolean(fromDriver.get("shuffleServed"));

    diskReserveBytes = Long.parseLong(fromDriver.get("diskReserveBytes"));
  }

  long freeDiskBytes() {
    return Math.max(0, spark.freeDiskBytes() - diskReserveBytes);
  }

  Message room() {
    return spark.address()
        .with("on_heap", (long) (spark.freeMemoryBytes(false) * USABLE_MEMORY))
        .with("off_heap", (long) (spark.freeMemoryBytes(true) * USABLE_MEMORY))
        .with("disk", freeDiskBytes());
  }

  Message roomAndStored() {
    Message survey = survey();
    return room()
        .with("disk_bytes", survey.get("disk_bytes"))
        .with("shuffle_bytes", survey.get("shuffle_bytes"));
  }

  Message survey() {
    long spillable = 0;
    long memoryOnly = 0;
    long disk = 0;
    for (Block block : spark.cachedBlocks()) {
      if (block.onDisk) {
        disk += block.diskBytes;
      } else if (block.allowsDisk) {
        spillable += block.memoryBytes;
      } else {
        memoryOnly += block.memoryBytes;
      }
    }
    Message room = room();
    return new Message()
        .with("spillable_bytes", spillable)
        .with("memory_only_bytes", memoryOnly)
        .with("disk_bytes", disk)
        .with("shuffle_bytes", shuffleServed ? 0 : spark.shuffleBytes())
        .with("free_memory_bytes", room.number("on_heap") + room.number("off_heap"))
        // Rounded down to 16 MiB, or others' writes would make every survey news.
        .with("free_disk_bytes", room.number("disk") >> 24 << 24);
  }
}
