package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.create;
import static io.giveway.spark.common.Reflect.holds;
import static io.giveway.spark.common.Reflect.items;
import static io.giveway.spark.common.Reflect.number;
import static io.giveway.spark.common.Reflect.orNull;
import static io.giveway.spark.common.Reflect.path;

import io.giveway.spark.common.Reflect;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** The driver's list of where each block is. Spark can find nothing that is not on it. */
public final class BlockMaster {
  /** A cached partition or a block from a streaming receiver, as one executor holds it. */
  public static final class Entry {
    public String name;
    public Integer rdd; // null for a receiver's block
    public long bytes;
    public boolean inMemory;
    public boolean offHeap;
    public boolean served; // by the shuffle service on the executor's node
    public final Set<String> otherExecutors = new HashSet<>();
    public final List<InetSocketAddress> parkedAt = new ArrayList<>(); // by executors that ended
  }

  private final Object spark;
  private final Object reference = path(Env.BLOCK_MANAGER.get(), "master", "driverEndpoint");
  private final Object master = Rpc.localEndpoint(".BlockManagerMasterEndpoint");

  public BlockMaster(Object spark) {
    this.spark = spark;
  }

  /** The ids of the local checkpoints, which cannot be computed again. */
  public Set<Integer> localCheckpoints() {
    Set<Integer> ids = new HashSet<>();
    for (Object rdd : items(path(spark, "persistentRdds", "values"))) {
      if (holds(rdd, "isLocallyCheckpointed")) ids.add((Integer) call(rdd, "id"));
    }
    return ids;
  }

  /** How many copies its storage level asks for. */
  public int replicas(int rddId) {
    Object rdd = persistedRdd(rddId);
    return rdd == null ? 1 : (int) number(call(rdd, "getStorageLevel"), "replication");
  }

  /** Null if the executor has gone. */
  Object addressOf(String executor) {
    return read(() -> idOf(executor));
  }

  public List<Entry> heldBy(String executor) {
    return read(() -> {
      List<Entry> entries = new ArrayList<>();
      Object holder = idOf(executor);
      if (holder == null) return entries;
      Object info = call(Reflect.get(master, "blockManagerInfo"), "apply", holder);
      ((Map<?, ?>) call(info, "blocks")).forEach((block, status) -> {
        if (BlockStore.isData(block)) entries.add(entry(holder, block, status));
      });
      return entries;
    });
  }

  /** By executor, running or not, the shuffle service that serves cached blocks for it. */
  public Map<String, InetSocketAddress> services() {
    return read(() -> {
      Map<String, InetSocketAddress> services = new HashMap<>();
      for (Object service : items(call(servedBlocks(), "keys"))) {
        if (blocksAt(service).isEmpty()) continue;
        services.put((String) call(service, "executorId"), addressOfService(service));
      }
      return services;
    });
  }

  /** The size of the blocks that only a shuffle service still has, for an executor that ended. */
  public long bytesOnlyServedFor(String executor) {
    return read(() -> {
      long bytes = 0;
      for (Object service : items(call(servedBlocks(), "keys"))) {
        if (!executor.equals(call(service, "executorId"))) continue;
        for (Map.Entry<?, ?> block : blocksAt(service).entrySet()) {
          if (placesOf(block.getKey()).size() == 1) bytes += number(block.getValue(), "diskSize");
        }
      }
      return bytes;
    });
  }

  /**
   * The blocks that ended executors parked on these hosts, and that none of the executors that are
   * `staying` has. Those that one has are taken off the list there, because Spark would go on
   * sending readers to a host that is switched off.
   */
  public List<Served> parkedOnlyOn(List<?> hosts, Set<String> running, Set<String> staying) {
    return read(() -> {
      List<Served> parked = new ArrayList<>();
      for (Object service : items(call(servedBlocks(), "keys"))) {
        String writer = (String) call(service, "executorId");
        if (!hosts.contains(call(service, "host")) || running.contains(writer)) continue;
        new HashMap<>(blocksAt(service)).forEach((block, status) -> {
          List<Object> places = placesOf(block);
          if (!places.contains(service) || persistedRdd((Integer) call(block, "rddId")) == null)
            return;
          if (places.stream().anyMatch(at
                  -> staying.contains(call(at, "executorId")) &&
                      !hosts.contains(call(at, "host")))) {
            call(locations().get(block), "remove", service);
            call(call(servedBlocks(), "apply", service), "remove", block);
            return;
          }
          parked.add(served(service, block, status));
        });
      }
      return parked;
    });
  }

  /** Of these partitions, the sizes of those that are parked and that no executor holds. */
  public Map<Integer, Long> parkedSizes(int rdd, Set<Integer> partitions) {
    return read(() -> {
      Map<Integer, Long> sizes = new HashMap<>();
      for (int partition : partitions) {
        Object block = create("org.apache.spark.storage.RDDBlockId", rdd, partition);
        List<Object> places = placesOf(block);
        if (places.stream().anyMatch(this::isOfLiveExecutor)) continue;
        for (Object place : places) {
          Object status = blocksAt(place).get(block);
          if (status != null) sizes.put(partition, number(status, "diskSize"));
        }
      }
      return sizes;
    });
  }

  /** The cached partitions that no executor holds, once for each shuffle service that does. */
  public List<Served> parked() {
    return read(() -> {
      List<Served> all = new ArrayList<>();
      for (Object service : items(call(servedBlocks(), "keys"))) {
        if (isOfLiveExecutor(service)) continue;
        blocksAt(service).forEach((block, status) -> {
          List<Object> places = placesOf(block);
          if (!holds(block, "isRDD") || !places.contains(service)) return;
          if (places.stream().anyMatch(this::isOfLiveExecutor)) return;
          all.add(served(service, block, status));
        });
      }
      return all;
    });
  }

  /** Null once it has been unpersisted. */
  public Object persistedRdd(int id) {
    return orNull(call(call(spark, "persistentRdds"), "get", id));
  }

  public void removeBlocksOf(int rdd) {
    call(call(Env.BLOCK_MANAGER.get(), "master"), "removeRdd", rdd, false);
  }

  static InetSocketAddress addressOfService(Object service) {
    return InetSocketAddress.createUnresolved(
        (String) call(service, "host"), (Integer) call(service, "port"));
  }

  private static Served served(Object service, Object block, Object status) {
    Served served = new Served();
    served.name = (String) call(block, "name");
    served.rdd = (Integer) call(block, "rddId");
    served.bytes = number(status, "diskSize");
    served.executor = (String) call(service, "executorId");
    served.service = addressOfService(service);
    return served;
  }

  private Entry entry(Object holder, Object block, Object status) {
    Entry entry = new Entry();
    entry.name = (String) call(block, "name");
    entry.rdd = holds(block, "isRDD") ? (Integer) call(block, "rddId") : null;
    entry.bytes = Math.max(number(status, "memSize"), number(status, "diskSize"));
    entry.inMemory = holds(call(status, "storageLevel"), "useMemory");
    entry.offHeap = holds(call(status, "storageLevel"), "useOffHeap");
    for (Object place : placesOf(block)) {
      String executor = (String) call(place, "executorId");
      if (place.equals(holder)) continue;
      if (executor.equals(call(holder, "executorId"))) {
        entry.served = true;
        // Spark lists no empty block for the service, and would compute it again.
        if (entry.bytes == 0) call(call(servedBlocks(), "apply", place), "put", block, status);
      } else if (place.equals(idOf(executor))) {
        entry.otherExecutors.add(executor);
      } else if (idOf(executor) == null && blocksAt(place).containsKey(block)) {
        entry.parkedAt.add(addressOfService(place));
      }
    }
    return entry;
  }

  private boolean isOfLiveExecutor(Object place) {
    return idOf((String) call(place, "executorId")) != null;
  }

  private Object idOf(String executor) {
    return orNull(call(Reflect.get(master, "blockManagerIdByExecutor"), "get", executor));
  }

  private List<Object> placesOf(Object block) {
    Object places = locations().get(block);
    return places == null ? Collections.emptyList() : items(places);
  }

  private Map<?, ?> locations() {
    return (Map<?, ?>) Reflect.get(master, "blockLocations");
  }

  private Object servedBlocks() {
    return Reflect.get(master, "blockStatusByShuffleService");
  }

  private Map<?, ?> blocksAt(Object service) {
    Object served = orNull(call(servedBlocks(), "get", service));
    Object blocks = served == null ? null : Reflect.get(served, "blocks");
    return blocks == null ? Collections.emptyMap() : (Map<?, ?>) blocks;
  }

  private <T> T read(Supplier<T> work) {
    Object question =
        create("org.apache.spark.storage.BlockManagerMessages$GetExecutorEndpointRef", "");
    return Rpc.onThreadOf(reference, question, work).join();
  }
}
