package io.giveway.spark;

import static io.giveway.spark.Reflect.call;
import static io.giveway.spark.Reflect.create;
import static io.giveway.spark.Reflect.holds;
import static io.giveway.spark.Reflect.items;
import static io.giveway.spark.Reflect.module;
import static io.giveway.spark.Reflect.number;
import static io.giveway.spark.Reflect.orNull;
import static io.giveway.spark.Reflect.path;

import java.io.File;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** What the plugin does to Spark's private state in an executor. */
final class ExecutorInternals {
  /** A cached partition. */
  static final class Block {
    Object id;
    Object info;
    long memoryBytes;
    long diskBytes;
    boolean inMemory;
    boolean onDisk;
    boolean allowsDisk;
    boolean offHeap;
  }

  private final Object blockManager = Env.BLOCK_MANAGER.get();
  private final Object memory = Env.MEMORY_MANAGER.get();
  private final Object infos = call(blockManager, "blockInfoManager");
  private final Object memoryStore = call(blockManager, "memoryStore");
  private final Object diskStore = call(blockManager, "diskStore");
  private final Object none = module("scala.None");

  /** Returns the reference through which the driver reaches `handler(message, replyContext)`. */
  Object openEndpoint(BiConsumer<Object, Object> handler) {
    Object rpcEnv = Env.RPC.get();
    return call(rpcEnv, "setupEndpoint", "Giveway",
        Reflect.implement("org.apache.spark.rpc.RpcEndpoint", (self, method, context) -> {
          if (method.getName().equals("rpcEnv")) return rpcEnv;
          if (!method.getName().equals("receiveAndReply")) return null;
          return Reflect.implement("scala.PartialFunction", (function, applyOrElse, message) -> {
            handler.accept(message[0], context[0]);
            return null;
          });
        }));
  }

  List<Block> cachedBlocks() {
    List<Block> blocks = new ArrayList<>();
    for (Object pair : items(call(infos, "entries"))) {
      Block block = new Block();
      block.id = call(pair, "_1");
      if (!holds(block.id, "isRDD")) continue;
      block.info = call(pair, "_2");
      block.allowsDisk = holds(call(block.info, "level"), "useDisk");
      block.offHeap = holds(call(block.info, "level"), "useOffHeap");
      block.inMemory = holds(memoryStore, "contains", block.id);
      block.diskBytes = number(diskStore, "getSize", block.id);
      block.onDisk = block.diskBytes > 0 || (!block.inMemory && block.allowsDisk);
      // Not memoryStore.getSize: that counts as a use, and would upset the eviction order.
      block.memoryBytes = block.inMemory ? number(block.info, "size") : 0;
      if (block.inMemory || block.onDisk) blocks.add(block);
    }
    return blocks;
  }

  long freeMemoryBytes(boolean offHeap) {
    return Math.max(0,
        number(memory, offHeap ? "maxOffHeapStorageMemory" : "maxOnHeapStorageMemory") -
            number(memory, offHeap ? "offHeapStorageMemoryUsed" : "onHeapStorageMemoryUsed"));
  }

  /** Of the fullest local directory: a block's name decides which one it goes to. */
  long freeDiskBytes() {
    return Arrays.stream((File[]) path(blockManager, "diskBlockManager", "localDirs"))
        .mapToLong(File::getUsableSpace)
        .min()
        .orElse(0);
  }

  long shuffleBytes() {
    return items(path(blockManager, "diskBlockManager", "getAllFiles"))
        .stream()
        .map(File.class ::cast)
        .filter(file -> file.getName().matches("shuffle_.*\\.(data|index)"))
        .mapToLong(File::length)
        .sum();
  }

  Message address() {
    Object id = call(blockManager, "blockManagerId");
    return new Message()
        .with("id", call(id, "executorId"))
        .with("host", call(id, "host"))
        .with("port", call(id, "port"));
  }

  InetSocketAddress shuffleService() {
    Object id = call(blockManager, "shuffleServerId");
    return new InetSocketAddress((String) call(id, "host"), (Integer) call(id, "port"));
  }

  /**
   * Moves a block from memory to disk, and tells the driver, which then lists the shuffle service
   * as its holder. Spark only does that for levels that allow disk, so the level is widened first.
   */
  void park(Block block) {
    if (orNull(call(infos, "lockForWriting", block.id, false)) == null) {
      throw new IllegalStateException(block.id + " is in use");
    }
    Object level = call(block.info, "level");
    try {
      Map<?, ?> entries = (Map<?, ?>) Reflect.get(memoryStore, "entries");
      Object entry;
      synchronized (entries) {
        entry = entries.get(block.id);
      }
      if (entry == null) return;
      Object content = entry.getClass().getSimpleName().startsWith("Deserialized")
          ? create("scala.util.Left", call(entry, "value"))
          : create("scala.util.Right", call(entry, "buffer"));
      Reflect.set(block.info, "level", withDisk(level));
      call(blockManager, "dropFromMemory", block.id,
          Reflect.implement("scala.Function0", (self, apply, arguments) -> content),
          call(block.info, "classTag"));
    } catch (RuntimeException notWritten) {
      Reflect.set(block.info, "level", level);
      throw notWritten;
    } finally {
      call(infos, "unlock", block.id, none);
    }
  }

  /** The peer may always fall back on its disk, so the block cannot be dropped there. */
  void send(Block block, Message peer, boolean intoMemory) {
    Object data = orNull(call(blockManager, "getLocalBytes", block.id));
    if (data == null) return;
    try {
      upload(peer, block.id,
          create("org.apache.spark.storage.BlockManagerManagedBuffer", infos, block.id, data, false,
              false),
          intoMemory ? withDisk(call(block.info, "level")) : diskOnly(),
          call(block.info, "classTag"));
    } finally {
      call(blockManager, "releaseLockAndDispose", block.id, data, none);
    }
    call(blockManager, "removeBlock", block.id, true);
  }

  List<Object> mapOutputs() {
    return items(path(blockManager, "migratableResolver", "getStoredShuffles"));
  }

  /** Its index and data files, as (block id, buffer) pairs; none if it was cleaned up. */
  List<Object> filesOf(Object mapOutput) {
    return items(call(call(blockManager, "migratableResolver"), "getMigrationBlocks", mapOutput));
  }

  long sizeOf(Object file) {
    return number(call(file, "_2"), "size");
  }

  /** The peer tells the driver where the output now lies. */
  void sendFile(Object file, Message peer) {
    upload(peer, call(file, "_1"), call(file, "_2"), diskOnly(), null);
  }

  void forgetMapOutputLocations() {
    path(Env.MAP_OUTPUT_TRACKER.get(), "mapStatuses", "clear");
  }

  private void upload(Message peer, Object blockId, Object buffer, Object level, Object classTag) {
    call(call(blockManager, "blockTransferService"), "uploadBlockSync", peer.text("host"),
        (int) peer.number("port"), peer.text("id"), blockId, buffer, level, classTag);
  }

  private static Object diskOnly() {
    return call(module("org.apache.spark.storage.StorageLevel"), "DISK_ONLY");
  }

  private static Object withDisk(Object level) {
    return call(module("org.apache.spark.storage.StorageLevel"), "apply", true,
        call(level, "useMemory"), call(level, "useOffHeap"), call(level, "deserialized"), 1);
  }
}
