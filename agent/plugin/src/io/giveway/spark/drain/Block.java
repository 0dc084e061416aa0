package io.giveway.spark.drain;

import io.giveway.spark.internals.Served;
import java.util.HashSet;
import java.util.Set;

/** A cached partition, a receiver's block or a map's output, that must find another place. */
final class Block {
  final String name;
  Integer rdd; // only for a cached partition
  long bytes;
  boolean inMemory;
  boolean offHeap;
  boolean irreplaceable; // losing it could fail the job
  int replicas = 1; // how many copies its storage level asks for
  boolean parked; // it is on the local disk, and listed for the shuffle service
  boolean justCopied; // since the driver's lists were read
  final Set<String> stayingHolders = new HashSet<>();

  // Only for a map's output, whose size is known once the executor has been asked.
  Integer shuffle;
  long map;

  Served served; // only for one that no executor holds

  Block(String name) {
    this.name = name;
  }

  Block(Served served) {
    this(served.name);
    this.served = served;
    rdd = served.rdd;
    bytes = served.bytes;
    shuffle = served.shuffle;
    map = served.map;
  }

  boolean isMapOutput() {
    return shuffle != null;
  }
}
