package io.giveway.spark.drain;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Ports;
import io.giveway.spark.internals.BlockMaster;
import io.giveway.spark.internals.Internals;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.stream.Collectors;

/** One executor of a real driver, as a drain sees it. */
final class LiveSpark implements Spark {
  private static final long PAUSE_MS = 100;
  private static final int COPIES_PER_REQUEST = 5_000;

  private final Drainer shared;
  private final Internals spark;
  private final String id;
  private final boolean nodeLeaves;
  private final String removal;
  private final MovedOutput moved;
  private final Map<String, Long> outputSizes = new ConcurrentHashMap<>();
  private final Map<InetSocketAddress, Boolean> serviceAnswers = new HashMap<>();
  private long seenProgress;

  LiveSpark(Drainer shared, Reclaim reclaim, MovedOutput moved) {
    this.shared = shared;
    this.moved = moved;
    spark = shared.spark;
    id = reclaim.executor;
    nodeLeaves = reclaim.nodeLeaves;
    removal = reclaim.order.text("removal");
  }

  @Override
  public long nowMs() {
    return Background.nowMs();
  }

  @Override
  public void pause() throws InterruptedException {
    seenProgress = shared.progress.await(seenProgress, PAUSE_MS);
  }

  @Override
  public boolean withhold() {
    if (!shared.slots.withhold(id)) return false;
    spark.allocation.noteLeaving(id);
    return true;
  }

  @Override
  public void keepAtWork() {
    shared.slots.release(id);
    spark.allocation.noteLeaving(id);
  }

  @Override
  public void release() {
    shared.slots.release(id);
    if (isActive()) spark.allocation.noteStaying(id);
  }

  @Override
  public boolean isNeeded() {
    return shared.isNeeded(id);
  }

  @Override
  public void spareFinishedMaps() {
    spark.scheduler.spareFinishedMaps(id);
  }

  @Override
  public boolean isActive() {
    return shared.mayDrain(id, nodeLeaves);
  }

  @Override
  public boolean isDecommissioning() {
    return spark.backend.isDecommissioning(id) && !isActive();
  }

  @Override
  public Set<Long> runningTasks() {
    return spark.scheduler.runningTasks(id);
  }

  @Override
  public long taskTimeMs() {
    return spark.scheduler.tasksOn(id).spentMs;
  }

  @Override
  public boolean runsKilledTask() {
    return spark.scheduler.tasksOn(id).reruns > 0;
  }

  @Override
  public boolean killMayAbortJob() {
    return spark.scheduler.abortsOnLostCommit && spark.scheduler.tasksOn(id).results > 0;
  }

  @Override
  public boolean awaitsResults() {
    return spark.scheduler.awaitsResults(id);
  }

  @Override
  public List<Block> blocks() throws InterruptedException {
    List<Block> blocks = cachedBlocks();
    if (shared.lease.isOnLeavingNode(id) ? spark.storesShuffleRemotely : spark.keepsShuffle) {
      return blocks;
    }
    spark.scheduler.awaitTaskEnds();
    Set<Integer> indeterminate = spark.scheduler.indeterminateShuffles();
    spark.mapOutputs.on(id).forEach((shuffle, maps) -> {
      for (long map : maps) {
        Block block = new Block("shuffle_" + shuffle + "_" + map);
        block.shuffle = shuffle;
        block.map = map;
        block.irreplaceable = indeterminate.contains(shuffle);
        blocks.add(block);
      }
    });
    return blocks;
  }

  private List<Block> cachedBlocks() {
    Set<Integer> checkpoints = spark.blocks.localCheckpoints();
    Map<Integer, Integer> replicas = new HashMap<>();
    Map<String, Boolean> staying = new HashMap<>();
    Set<String> unparked = shared.unparked.getOrDefault(id, Collections.emptySet());
    List<Block> blocks = new ArrayList<>();
    for (BlockMaster.Entry entry : spark.blocks.heldBy(id)) {
      Block block = new Block(entry.name);
      block.rdd = entry.rdd;
      block.bytes = entry.bytes;
      block.inMemory = entry.inMemory;
      block.offHeap = entry.offHeap;
      block.parked = entry.served ||
          (unparked.contains(entry.name) && entry.parkedAt.stream().anyMatch(this::lasts));
      block.irreplaceable = entry.rdd == null || checkpoints.contains(entry.rdd);
      // Receivers store two copies unless they are told otherwise.
      block.replicas =
          entry.rdd == null ? 2 : replicas.computeIfAbsent(entry.rdd, spark.blocks::replicas);
      for (String holder : entry.otherExecutors) {
        if (staying.computeIfAbsent(holder, shared::isStaying)) block.stayingHolders.add(holder);
      }
      blocks.add(block);
    }
    return blocks;
  }

  private boolean lasts(InetSocketAddress service) {
    return !shared.cordons.isToLeave(service.getHostString()) &&
        serviceAnswers.computeIfAbsent(service, Ports::answers);
  }

  @Override
  public boolean isUnpersisted(Block block) {
    return block.rdd != null && spark.blocks.persistedRdd(block.rdd) == null;
  }

  @Override
  public long bytesAtRisk() {
    Message stored = shared.executors.statistics(id);
    if (stored == null) return 0;
    boolean diskIsSafe = shared.settings.diskBlocksServed && !shared.lease.isOnLeavingNode(id);
    return stored.number("spillable_bytes") + stored.number("memory_only_bytes") +
        (diskIsSafe ? 0 : stored.number("disk_bytes")) +
        (spark.keepsShuffle ? 0 : stored.number("shuffle_bytes"));
  }

  @Override
  public Future<Inspection> inspect(List<Block> blocks) {
    List<Block> unmeasured = new ArrayList<>(blocks);
    unmeasured.removeIf(block -> !block.isMapOutput() || outputSizes.containsKey(block.name));
    Message request = new Message()
                          .with("do", "inspect")
                          .with("outputs", names(unmeasured))
                          .with("service", shared.settings.diskBlocksServed);
    return inBackground(() -> {
      Message answer = ask(id, request);
      List<?> sizes = (List<?>) answer.get("sizes");
      for (int i = 0; i < sizes.size(); i++)
        outputSizes.put(unmeasured.get(i).name, (Long) sizes.get(i));
      for (Block block : blocks) block.bytes = outputSizes.getOrDefault(block.name, block.bytes);
      Inspection inspection = new Inspection();
      inspection.room = Room.of(answer);
      inspection.serviceAnswers = answer.is("service_answers");
      inspection.beingRead = answer.is("being_read");
      return inspection;
    });
  }

  @Override
  public int peerCount() {
    return shared.peers.count();
  }

  @Override
  public Future<List<Room>> peers() {
    return shared.peers.rooms();
  }

  @Override
  public Future<?> copy(List<Copy> all) {
    List<Copy> copies = all.subList(0, Math.min(all.size(), COPIES_PER_REQUEST));
    List<Message> requests = new ArrayList<>();
    for (Copy copy : copies) {
      if (copy.block.isMapOutput() && shared.settings.mapIdsRepeat) {
        copy.outcome = Copy.Outcome.BLOCK_FAILED;
        copy.problem = "with spark.shuffle.useOldFetchProtocol, it could replace newer output";
        continue;
      }
      requests.add(name(copy.block)
              .with("peer", copy.place == Copy.Place.LOCAL_DISK ? null : copy.room.address)
              .with("into_memory", copy.place == Copy.Place.PEER_MEMORY));
    }
    List<Copy> asked = new ArrayList<>(copies);
    asked.removeIf(copy -> copy.outcome != Copy.Outcome.NOT_TRIED);
    return inBackground(() -> {
      List<Message> results =
          ask(id, new Message().with("do", "copy").with("copies", requests)).list("results");
      for (int i = 0; i < results.size(); i++) asked.get(i).note(results.get(i));
      asked.stream()
          .filter(copy -> copy.block.isMapOutput() && copy.outcome == Copy.Outcome.DONE)
          .collect(Collectors.groupingBy(copy -> copy.room.executor))
          .forEach(this::handOver);
      return null;
    });
  }

  /** Has a peer take copied map output in, and only then lists it there. */
  private void handOver(String peer, List<Copy> copies) {
    List<Block> outputs = copies.stream().map(copy -> copy.block).collect(Collectors.toList());
    String problem = "it is draining too";
    try {
      Message answer = ask(peer, new Message().with("do", "adopt").with("outputs", names(outputs)));
      for (Copy copy : copies) {
        if (!((List<?>) answer.get("missing")).contains(copy.block.name)) continue;
        copy.outcome = Copy.Outcome.BLOCK_FAILED;
        copy.problem = "it was removed on its way";
        outputs.remove(copy.block);
      }
      if (spark.backend.isActive(peer) && moved.move(outputs, peer, (int) answer.number("port")))
        return;
    } catch (RuntimeException fault) {
      problem = Background.describe(fault);
    }
    for (Copy copy : copies) {
      copy.outcome = Copy.Outcome.PEER_FAILED;
      copy.problem = problem;
    }
  }

  @Override
  public Future<?> redirectReaders() {
    return inBackground(() -> {
      moved.redirectReaders();
      return null;
    });
  }

  @Override
  public int staleReaders() {
    return moved.staleReaders();
  }

  @Override
  public Future<Boolean> managerIsReady() {
    return inBackground(() -> {
      shared.beforeExecutorEnds.run();
      spark.allocation.dropInitialTarget();
      return spark.backend.repeatRequest();
    });
  }

  @Override
  public boolean end(Set<Long> running) {
    if (!spark.scheduler.giveUp(id, running, spark.backend)) return false;
    spark.backend.end(id, removal);
    return true;
  }

  /** The drain gives up first, at its deadline. */
  private Message ask(String executor, Message request) {
    return shared.executors.ask(executor, request, 2 * shared.settings.drainDeadlineMs);
  }

  private <T> Future<T> inBackground(Callable<T> work) {
    return Background.call("drain of executor " + id, work, shared.progress);
  }

  private static Message name(Block block) {
    return new Message()
        .with("name", block.name)
        .with("shuffle", block.shuffle)
        .with("map", block.map);
  }

  private static List<Message> names(List<Block> blocks) {
    return blocks.stream().map(LiveSpark::name).collect(Collectors.toList());
  }
}
