package io.giveway.spark.internals;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;

/**
 * The tasks that drains have killed. A task is known by its stage and partition, which its retries,
 * its speculative copies and later attempts of its stage share. Not thread-safe.
 */
final class KilledTasks {
  private final Map<Integer, Set<Integer>> partitionsByStage = new HashMap<>();
  private final IntPredicate stageMayRun;

  KilledTasks(IntPredicate stageMayRun) {
    this.stageMayRun = stageMayRun;
  }

  /** Only a stage's end forgets its tasks: a rerun may wait for hours, behind many other kills. */
  void add(int stage, int partition) {
    partitionsByStage.keySet().removeIf(old -> old != stage && !stageMayRun.test(old));
    partitionsByStage.computeIfAbsent(stage, id -> new HashSet<>()).add(partition);
  }

  boolean contains(int stage, int partition) {
    Set<Integer> partitions = partitionsByStage.get(stage);
    return partitions != null && partitions.contains(partition);
  }
}
