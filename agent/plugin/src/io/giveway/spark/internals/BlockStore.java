package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.create;
import static io.giveway.spark.common.Reflect.holds;
import static io.giveway.spark.common.Reflect.items;
import static io.giveway.spark.common.Reflect.module;
import static io.giveway.spark.common.Reflect.number;
import static io.giveway.spark.common.Reflect.orNull;

import io.giveway.spark.common.Message;
import io.giveway.spark.common.Reflect;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.UUID;

/**
 * An executor's cached blocks. They are only ever copied, under a read lock, so tasks that read
 * them hold nothing up, and a drain that is called off has changed nothing.
 */
public final class BlockStore {
  // The bytes and the objects made from them are in memory together, and the objects are larger.
  private static final int ROOM_TO_UNPARK = 5;

  /** A cached partition, or a block from a streaming receiver. */
  public static final class Stored {
    public Integer rdd; // null for a receiver's block
    public long bytes;
    public boolean onDisk;
    public boolean allowsDisk;
    public boolean beingRead;
  }

  private final Object blockManager = Env.BLOCK_MANAGER.get();
  private final Object memory = Env.MEMORY_MANAGER.get();
  private final Object infos = call(blockManager, "blockInfoManager");
  private final Object memoryStore = call(blockManager, "memoryStore");
  private final Object diskStore = call(blockManager, "diskStore");
  private final Object folders = call(blockManager, "diskBlockManager");

  static boolean isData(Object blockId) {
    return holds(blockId, "isRDD") || blockId.getClass().getName().endsWith(".StreamBlockId");
  }

  public List<Stored> blocks() {
    List<Stored> blocks = new ArrayList<>();
    for (Object pair : items(call(infos, "entries"))) {
      Object id = call(pair, "_1");
      Object info = call(pair, "_2");
      if (!isData(id)) continue;
      Stored block = new Stored();
      block.rdd = holds(id, "isRDD") ? (Integer) call(id, "rddId") : null;
      block.allowsDisk = holds(call(info, "level"), "useDisk");
      block.beingRead = number(info, "readerCount") > 0;
      boolean inMemory = holds(memoryStore, "contains", id);
      long diskBytes = number(diskStore, "getSize", id);
      block.onDisk = diskBytes > 0 || (!inMemory && block.allowsDisk);
      // Not memoryStore.getSize: that counts as a use, and would upset the eviction order.
      block.bytes = block.onDisk ? diskBytes : number(info, "size");
      if (inMemory || block.onDisk) blocks.add(block);
    }
    return blocks;
  }

  public long freeMemoryBytes(boolean offHeap) {
    return Math.max(0,
        number(memory, offHeap ? "maxOffHeapStorageMemory" : "maxOnHeapStorageMemory") -
            number(memory, offHeap ? "offHeapStorageMemoryUsed" : "onHeapStorageMemoryUsed"));
  }

  /** Of the fullest local directory: a block's name decides which one it goes to. */
  public long freeDiskBytes() {
    return Arrays.stream((File[]) call(folders, "localDirs"))
        .mapToLong(File::getUsableSpace)
        .min()
        .orElse(0);
  }

  public Message address() {
    Object id = call(blockManager, "blockManagerId");
    return new Message()
        .with("id", call(id, "executorId"))
        .with("host", call(id, "host"))
        .with("port", call(id, "port"));
  }

  /** Without a service, the executor's own address. */
  public InetSocketAddress shuffleService() {
    Object id = call(blockManager, "shuffleServerId");
    return InetSocketAddress.createUnresolved(
        (String) call(id, "host"), (Integer) call(id, "port"));
  }

  /**
   * Writes a block to the local disk, and tells the driver, which then lists the shuffle service as
   * its holder. Spark only does that for levels that allow disk, so the level is widened.
   */
  public void park(String name) throws IOException {
    read(name, (id, info) -> {
      if (!holds(diskStore, "contains", id)) {
        onDisk(id, info, draft -> {
          // A reader takes a block's file for whole as soon as it exists, so it appears in one
          // step.
          Path target = ((File) call(folders, "getFile", id)).toPath();
          Path beside = target.resolveSibling("temp_local_" + UUID.randomUUID());
          Files.move(((File) call(folders, "getFile", draft)).toPath(), beside);
          call(diskStore, "moveFileToBlock", beside.toFile(), Files.size(beside), id);
        });
      }
      Reflect.set(info, "level", withDisk(call(info, "level")));
      call(blockManager, "reportBlockStatus", id,
          call(blockManager, "getCurrentBlockStatus", id, info));
    });
  }

  /** The peer may always fall back on its disk, so the block cannot be dropped there. */
  public void send(String name, Message peer, boolean intoMemory) throws IOException {
    read(name, (id, info) -> onDisk(id, info, file -> {
      Object data = call(diskStore, "getBytes", file);
      Object buffer = create(
          "org.apache.spark.storage.BlockManagerManagedBuffer", infos, id, data, false, false);
      List<Object> details = new ArrayList<>();
      details.add(intoMemory ? withDisk(call(info, "level")) : Uploads.diskOnly());
      details.add(call(info, "classTag"));
      // From Spark 4.3, the driver can refuse a copy of a local checkpoint without its checksum.
      if (!Reflect.methods(info.getClass(), "verifySealedChecksum").isEmpty()) {
        details.add(call(info, "checksum"));
        details.add(call(info, "verifySealedChecksum"));
      }
      Uploads.send(peer, id, buffer, details.toArray());
    }));
  }

  /** Copies a parked block into this executor's memory. False if there is no room for it. */
  public boolean unpark(String name, long bytes, Object level, Class<?> elements) {
    if (freeMemoryBytes(holds(level, "useOffHeap")) < ROOM_TO_UNPARK * bytes) return false;
    Object id = call(module("org.apache.spark.storage.BlockId"), "apply", name);
    Object data = orNull(call(blockManager, "getRemoteBytes", id));
    if (data == null) return false;
    List<Object> arguments = new ArrayList<>(Arrays.asList(id, data, withDisk(level), true));
    // From Spark 4.3, two more are about a local checkpoint's checksum.
    if (Reflect.methods(blockManager.getClass(), "putBytes").get(0).getParameterCount() > 5) {
      arguments.addAll(Arrays.asList(module("scala.None"), false));
    }
    arguments.add(call(module("scala.reflect.ClassTag"), "apply", elements));
    if (!holds(blockManager, "putBytes", arguments.toArray())) return false;
    if (holds(memoryStore, "contains", id)) return true;
    // It went to this executor's disk, where it is of no more use than where it was.
    call(blockManager, "removeBlock", id);
    return false;
  }

  /** Copies a block from a shuffle service to this executor's disk, and tells the driver. */
  public void fetch(String name, Class<?> elements, Message service) throws IOException {
    Object draft = create("org.apache.spark.storage.TempLocalBlockId", UUID.randomUUID());
    Path file = ((File) call(folders, "getFile", draft)).toPath();
    List<Object> arguments = new ArrayList<>(
        Arrays.asList(call(module("org.apache.spark.storage.BlockId"), "apply", name),
            Uploads.diskOnly(), call(module("scala.reflect.ClassTag"), "apply", elements)));
    // From Spark 4.3, two more are about a local checkpoint's checksum.
    if (Reflect.methods(blockManager.getClass(), "putBlockDataAsStream")
            .get(0)
            .getParameterCount() > 3) {
      arguments.addAll(Arrays.asList(module("scala.None"), false));
    }
    try {
      Downloads.fetch(service, Collections.singletonList(name), file);
      pour(file, name, call(blockManager, "putBlockDataAsStream", arguments.toArray()));
    } finally {
      Files.deleteIfExists(file);
    }
  }

  /** `stream` is what Spark receives an upload with. */
  private static void pour(Path file, String name, Object stream) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = new byte[1 << 16];
      for (int count = in.read(bytes); count >= 0; count = in.read(bytes)) {
        call(stream, "onData", name, ByteBuffer.wrap(bytes, 0, count));
      }
    } catch (IOException | RuntimeException fault) {
      call(stream, "onFailure", name, fault);
      throw fault;
    }
    call(stream, "onComplete", name);
  }

  private interface Reader {
    void accept(Object id, Object info) throws IOException;
  }

  private interface FileReader {
    void accept(Object idOnDisk) throws IOException;
  }

  private void read(String name, Reader reader) throws IOException {
    Object id = call(module("org.apache.spark.storage.BlockId"), "apply", name);
    Object info = orNull(call(infos, "lockForReading", id, false));
    if (info == null && orNull(call(infos, "get", id)) == null) {
      // The driver lists for ever a block that was stored while its RDD was being unpersisted.
      call(blockManager, "reportBlockStatus", id,
          call(module("org.apache.spark.storage.BlockStatus"), "empty"));
    }
    if (info == null) throw new IOException(name + " is being written or removed");
    try {
      reader.accept(id, info);
    } finally {
      call(infos, "unlock", id, module("scala.None"));
    }
  }

  /** A block in memory goes through a temporary file: the heap may have no room for its bytes. */
  private void onDisk(Object id, Object info, FileReader reader) throws IOException {
    if (holds(diskStore, "contains", id)) {
      reader.accept(id);
      return;
    }
    Object draft = create("org.apache.spark.storage.TempLocalBlockId", UUID.randomUUID());
    try {
      if (holds(call(info, "level"), "deserialized")) {
        Object values = call(call(memoryStore, "getValues", id), "get");
        call(diskStore, "put", draft,
            Reflect.implement("scala.Function1", (self, apply, channel) -> {
              OutputStream out = Channels.newOutputStream((WritableByteChannel) channel[0]);
              return call(call(blockManager, "serializerManager"), "dataSerializeStream", id, out,
                  values, call(info, "classTag"));
            }));
      } else {
        call(diskStore, "putBytes", draft, call(call(memoryStore, "getBytes", id), "get"));
      }
      reader.accept(draft);
    } finally {
      call(diskStore, "remove", draft);
    }
  }

  private static Object withDisk(Object level) {
    return call(module("org.apache.spark.storage.StorageLevel"), "apply", true,
        call(level, "useMemory"), call(level, "useOffHeap"), call(level, "deserialized"), 1);
  }
}
