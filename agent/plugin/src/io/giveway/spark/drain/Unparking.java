package io.giveway.spark.drain;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.holds;
import static io.giveway.spark.common.Reflect.items;
import static io.giveway.spark.common.Reflect.number;
import static io.giveway.spark.common.Reflect.path;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.internals.BlockMaster;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Brings the parked blocks that a stage has read back into memory, once the stage is over. Spark
 * would read them from disk for ever. The parked copy stays, so parking again costs nothing.
 */
public final class Unparking {
  // Any more are left out. What they read comes back when it is next read.
  private static final int MOST_STAGES_WAITING = 64;

  private static final class Stage {
    long partitions;
    final Map<Integer, Long> cached = new HashMap<>(); // by RDD, the number of its partitions
    final Map<Integer, String> executors = new HashMap<>(); // by partition that has run
  }

  private final Drainer shared;
  private final BlockMaster blocks;
  private final Map<Long, Stage> running = new HashMap<>();
  private final BlockingQueue<Stage> ended = new ArrayBlockingQueue<>(MOST_STAGES_WAITING);

  public Unparking(Drainer shared) {
    this.shared = shared;
    blocks = shared.spark.blocks;
  }

  /** For Spark's one thread of events. */
  public void onEvent(String kind, Object event) {
    if (kind.equals("onStageSubmitted")) {
      Stage stage = describe(items(path(event, "stageInfo", "rddInfos")));
      if (!stage.cached.isEmpty()) running.put(number(call(event, "stageInfo"), "stageId"), stage);
    } else if (kind.equals("onTaskEnd")) {
      Stage stage = running.get(number(event, "stageId"));
      Object task = call(event, "taskInfo");
      if (stage == null || !holds(task, "successful")) return;
      stage.executors.put((Integer) call(task, "partitionId"), (String) call(task, "executorId"));
    } else if (kind.equals("onStageCompleted")) {
      Stage stage = running.remove(number(call(event, "stageInfo"), "stageId"));
      if (stage != null && !stage.executors.isEmpty()) ended.offer(stage);
    }
  }

  /** Runs until it is interrupted. */
  public void run() throws InterruptedException {
    while (true) {
      Stage stage = ended.take();
      for (int rdd : stage.cached.keySet()) {
        Background.guard("return of parked blocks", () -> unpark(stage, rdd));
      }
    }
  }

  /** The first of `rdds` is the stage's own. It does not read what lies behind a cached one. */
  private static Stage describe(List<Object> rdds) {
    Map<Object, Object> unseen = new HashMap<>();
    rdds.forEach(rdd -> unseen.put(call(rdd, "id"), rdd));
    Stage stage = new Stage();
    stage.partitions = number(rdds.get(0), "numPartitions");
    Deque<Object> ids = new ArrayDeque<>();
    for (Object id = call(rdds.get(0), "id"); id != null; id = ids.poll()) {
      Object rdd = unseen.remove(id);
      if (rdd == null) continue;
      if (!holds(call(rdd, "storageLevel"), "isValid")) {
        ids.addAll(items(call(rdd, "parentIds")));
      } else if (holds(call(rdd, "storageLevel"), "useMemory")) {
        stage.cached.put((Integer) id, number(rdd, "numPartitions"));
      }
    }
    return stage;
  }

  private void unpark(Stage stage, int id) {
    Object rdd = blocks.persistedRdd(id);
    if (rdd == null || holds(rdd, "isLocallyCheckpointed")) return;
    Set<Integer> read = new HashSet<>(stage.executors.keySet());
    // Through a union or a coalesce, it is not known which task read which partition.
    long partitions = stage.cached.get(id);
    for (int i = 0; partitions != stage.partitions && i < partitions; i++) read.add(i);

    List<String> open = new ArrayList<>(new HashSet<>(stage.executors.values()));
    for (Map.Entry<Integer, Long> parked : blocks.parkedSizes(id, read).entrySet()) {
      open.removeIf(executor -> !shared.isStaying(executor));
      if (open.isEmpty()) break;
      String executor = stage.executors.get(parked.getKey());
      if (!open.contains(executor)) executor = open.get(parked.getKey() % open.size());
      if (!copy(rdd, parked.getKey(), parked.getValue(), executor)) open.remove(executor);
      if (blocks.persistedRdd(id) != null) continue;
      blocks.removeBlocksOf(id);
      break;
    }
  }

  /** It only chooses the serializer, which treats every class of the user's alike. */
  static Class<?> elementsOf(Object rdd) {
    Class<?> elements = (Class<?>) path(rdd, "elementClassTag", "runtimeClass");
    return elements.getClassLoader() == null ? elements : Object.class;
  }

  private boolean copy(Object rdd, int partition, long bytes, String executor) {
    Message request = new Message()
                          .with("do", "unpark")
                          .with("name", "rdd_" + call(rdd, "id") + "_" + partition)
                          .with("bytes", bytes)
                          .with("level", call(rdd, "getStorageLevel"))
                          .with("class", elementsOf(rdd));
    try {
      if (!shared.executors.ask(executor, request, shared.settings.drainDeadlineMs).is("done"))
        return false;
      shared.unparked.computeIfAbsent(executor, id -> ConcurrentHashMap.newKeySet())
          .add(request.text("name"));
      return true;
    } catch (RuntimeException fault) {
      Background.LOG.info("A parked block stays on disk: " + Background.describe(fault));
      return false;
    }
  }
}
