package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.create;
import static io.giveway.spark.common.Reflect.items;
import static io.giveway.spark.common.Reflect.number;
import static io.giveway.spark.common.Reflect.path;

import io.giveway.spark.common.Message;
import io.giveway.spark.common.Reflect;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** The map output on an executor's disks, and its idea of where the rest is. */
public final class ShuffleFiles {
  // An index that arrives under its own name makes the receiver tell the driver to move the output,
  // whatever has become of it. So it travels as the data file of this much higher map id.
  private static final long INDEX_IN_TRANSIT = 1L << 62;

  private final Object blockManager = Env.BLOCK_MANAGER.get();

  public long totalBytes() {
    return items(path(blockManager, "diskBlockManager", "getAllFiles"))
        .stream()
        .map(File.class ::cast)
        .filter(file -> file.getName().matches("shuffle_.*\\.(data|index)"))
        .mapToLong(File::length)
        .sum();
  }

  public long sizeOf(int shuffle, long map) {
    return file("Index", shuffle, map).length() + file("Data", shuffle, map).length();
  }

  /** The peer holds the output once it has called `adopt`. The driver is not told. */
  public void send(int shuffle, long map, Message peer) throws IOException {
    File index = file("Index", shuffle, map);
    File data = file("Data", shuffle, map);
    if (!index.exists()) throw new IOException("its shuffle output is not in local files");
    // A map with no rows may have no data file.
    if (data.exists()) send(data, shuffle, map, peer);
    send(index, shuffle, map + INDEX_IN_TRANSIT, peer);
  }

  public void adopt(int shuffle, long map) throws IOException {
    Path arrived = file("Data", shuffle, map + INDEX_IN_TRANSIT).toPath();
    Path index = file("Index", shuffle, map).toPath();
    // Output that comes back finds its old index, which somebody may be reading.
    if (Files.exists(index)) {
      Files.delete(arrived);
    } else {
      Files.move(arrived, index);
    }
  }

  /**
   * Gets a map's output from a shuffle service, which hands out blocks and no index. The driver is
   * not told.
   */
  public void fetch(int shuffle, int reducers, Object status, Message service) throws IOException {
    long map = number(status, "mapId");
    Path index = file("Index", shuffle, map).toPath();
    Path data = file("Data", shuffle, map).toPath();
    if (Files.exists(index)) return;
    if (reducers == 0) throw new IOException("Spark does not say how many reducers it has");
    // Spark's estimate of a block's size is 0 exactly if it is empty.
    boolean[] filled = new boolean[reducers];
    List<String> names = new ArrayList<>();
    for (int reducer = 0; reducer < filled.length; reducer++) {
      filled[reducer] = number(status, "getSizeForBlock", reducer) > 0;
      if (filled[reducer]) names.add("shuffle_" + shuffle + "_" + map + "_" + reducer);
    }
    String draftName = "temp_shuffle_" + UUID.randomUUID();
    try {
      long[] ends = Downloads.fetch(service, names, data.resolveSibling(draftName));
      Files.move(data.resolveSibling(draftName), data, StandardCopyOption.ATOMIC_MOVE);
      ByteBuffer offsets = ByteBuffer.allocate(Long.BYTES * (filled.length + 1)).putLong(0);
      int blocks = 0;
      for (boolean hasBytes : filled) {
        if (hasBytes) blocks++;
        offsets.putLong(blocks == 0 ? 0 : ends[blocks - 1]);
      }
      Files.write(index.resolveSibling(draftName), offsets.array());
      Files.move(index.resolveSibling(draftName), index, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(data.resolveSibling(draftName));
      Files.deleteIfExists(index.resolveSibling(draftName));
    }
  }

  /** Under the lock of a look-up in flight, which would otherwise store the old list after this. */
  public void forgetLocations(int shuffle) {
    Object tracker = Env.MAP_OUTPUT_TRACKER.get();
    call(call(tracker, "fetchingLock"), "withLock", shuffle,
        Reflect.implement("scala.Function0",
            (self, apply, none) -> call(call(tracker, "mapStatuses"), "$minus$eq", shuffle)));
  }

  private void send(File file, int shuffle, long map, Message peer) throws IOException {
    Object settings = Reflect.get(call(blockManager, "blockTransferService"), "transportConf");
    Object buffer = create("org.apache.spark.network.buffer.FileSegmentManagedBuffer", settings,
        file, 0L, file.length());
    try {
      Uploads.send(peer, id("Data", shuffle, map), buffer, Uploads.diskOnly(), null);
    } catch (Uploads.Failed fault) {
      throw file.exists() ? fault : new IOException(file + " was removed on its way");
    }
  }

  private File file(String kind, int shuffle, long map) {
    return (File) call(call(blockManager, "diskBlockManager"), "getFile", id(kind, shuffle, map));
  }

  private static Object id(String kind, int shuffle, long map) {
    return create("org.apache.spark.storage.Shuffle" + kind + "BlockId", shuffle, map, 0);
  }
}
