package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.items;
import static io.giveway.spark.common.Reflect.module;
import static io.giveway.spark.common.Reflect.number;
import static io.giveway.spark.common.Reflect.orNull;
import static io.giveway.spark.common.Reflect.path;

import io.giveway.spark.common.Reflect;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.Lock;
import java.util.function.BiConsumer;

/** The driver's list of where each map's output is. */
public final class MapOutputs {
  private final Object tracker = Env.MAP_OUTPUT_TRACKER.get();
  private final BlockMaster blocks;

  public MapOutputs(BlockMaster blocks) {
    this.blocks = blocks;
  }

  /**
   * The map ids, by shuffle, that are listed on an executor. Its disk may hold more, from attempts
   * that were rolled back, and those must never be read again.
   */
  public Map<Integer, List<Long>> on(String executor) {
    Map<Integer, List<Long>> outputs = new TreeMap<>();
    forEach((shuffle, status) -> {
      if (!executor.equals(path(status, "location", "executorId"))) return;
      outputs.computeIfAbsent(shuffle, id -> new ArrayList<>()).add(number(status, "mapId"));
    });
    return outputs;
  }

  /** All that is listed on these hosts, for an application that has a shuffle service. */
  public List<Served> servedOn(List<?> hosts, Map<Integer, Integer> reducersByShuffle) {
    List<Served> outputs = new ArrayList<>();
    forEach((shuffle, status) -> {
      Object location = call(status, "location");
      if (!hosts.contains(call(location, "host"))) return;
      Served output = new Served();
      output.shuffle = shuffle;
      output.map = number(status, "mapId");
      output.name = "shuffle_" + shuffle + "_" + output.map;
      output.status = status;
      output.reducers = MapSizes.reducers(status, reducersByShuffle.getOrDefault(shuffle, 0));
      output.bytes = MapSizes.bytes(status, output.reducers);
      output.executor = (String) call(location, "executorId");
      output.service = BlockMaster.addressOfService(location);
      outputs.add(output);
    });
    return outputs;
  }

  /**
   * Lists copied output on `to`, if it is still listed on `from`. Spark's own update would also
   * bring back output that was dropped meanwhile, and destroy a broadcast that executors are
   * reading.
   *
   * @param port where that executor's output is served, which is by a shuffle service if it has one
   * @return what to run once no executor can be reading the old list
   */
  public Runnable move(int shuffleId, Set<Long> mapIds, String from, String to, int port) {
    Object shuffle = orNull(call(call(tracker, "shuffleStatuses"), "get", shuffleId));
    Object peer = blocks.addressOf(to);
    if (shuffle == null || peer == null) return () -> {};
    Object address = number(peer, "port") == port
        ? peer
        : call(module("org.apache.spark.storage.BlockManagerId"), "apply", to, call(peer, "host"),
              port, module("scala.None"));
    Lock lock = (Lock) call(shuffle, "writeLock");
    lock.lock();
    try {
      for (Object status : statusesOn(shuffle, from)) {
        if (mapIds.contains(number(status, "mapId"))) call(status, "updateLocation", address);
      }
      Object broadcast = Reflect.get(shuffle, "cachedSerializedBroadcast");
      Reflect.set(shuffle, "cachedSerializedBroadcast", null);
      Reflect.set(shuffle, "cachedSerializedMapStatus", null);
      return broadcast == null ? () -> {} : () -> call(broadcast, "destroy");
    } finally {
      lock.unlock();
    }
  }

  private void forEach(BiConsumer<Integer, Object> visit) {
    for (Object pair : items(call(tracker, "shuffleStatuses"))) {
      Integer id = (Integer) call(pair, "_1");
      Object shuffle = call(pair, "_2");
      Lock lock = (Lock) call(shuffle, "readLock");
      lock.lock();
      try {
        for (Object status : (Object[]) call(shuffle, "mapStatuses")) {
          if (status != null) visit.accept(id, status);
        }
      } finally {
        lock.unlock();
      }
    }
  }

  private static List<Object> statusesOn(Object shuffle, String executor) {
    List<Object> found = new ArrayList<>();
    for (Object status : (Object[]) call(shuffle, "mapStatuses")) {
      if (status != null && executor.equals(path(status, "location", "executorId"))) {
        found.add(status);
      }
    }
    return found;
  }
}
