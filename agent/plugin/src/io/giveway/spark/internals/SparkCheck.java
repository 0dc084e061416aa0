package io.giveway.spark.internals;

import io.giveway.spark.common.Reflect;
import io.giveway.spark.common.Settings;
import io.giveway.spark.common.StandAside;

/** Finds out, before anything is touched, whether Giveway can work in this application. */
public final class SparkCheck {
  // The private parts of Spark that the plugin rests on. After the class come its methods, and its
  // fields with a leading dot.
  private static final String[] NEEDED = {
      "SparkContext executorAllocationManager schedulerBackend taskScheduler dagScheduler"
          + " listenerBus addJar persistentRdds shuffleDriverComponents",
      "ExecutorAllocationManager .client maxNumExecutorsNeededPerResourceProfile executorMonitor"
          + " numExecutorsTargetPerResourceProfileId listener .minNumExecutors .initializing"
          + " updateAndSyncNumExecutorsTarget",
      "ExecutorAllocationManager$ExecutorAllocationListener pendingTasksPerResourceProfile",
      "ExecutorAllocationClient requestTotalExecutors",
      "scheduler.dynalloc.ExecutorMonitor executorsKilled executorCount"
          + " executorCountWithResourceProfile .executors",
      "scheduler.dynalloc.ExecutorMonitor$Tracker pendingRemoval_$eq",
      "scheduler.cluster.CoarseGrainedSchedulerBackend executorDataMap executorsPendingToRemove"
          + " isExecutorActive doKillExecutors removeExecutor reviveOffers driverEndpoint"
          + " requestedTotalExecutorsPerResourceProfile doRequestTotalExecutors"
          + " executorsPendingDecommission",
      "scheduler.cluster.ExecutorData resourceProfileId registrationTs freeCores freeCores_$eq",
      "scheduler.TaskSchedulerImpl executorIdToRunningTaskIds taskIdToTaskSetManager executorLost"
          + " taskSetsByStageIdAndAttempt unschedulableTaskSetToExpiryTime",
      "scheduler.TaskSetManager taskInfos killedByOtherAttempt",
      "scheduler.DAGScheduler eventProcessLoop stageIdToStage shuffleIdToMapStage",
      "scheduler.LiveListenerBus addToManagementQueue metrics",
      "ContextCleaner .referenceBuffer",
      "util.EventLoop .eventQueue",
      "rpc.netty.Dispatcher .endpoints .endpointRefs postLocalMessage",
      "storage.BlockManagerMasterEndpoint .blockManagerInfo .blockManagerIdByExecutor"
          + " .blockLocations .blockStatusByShuffleService",
      "storage.BlockManager blockInfoManager memoryStore diskStore reportBlockStatus"
          + " getCurrentBlockStatus blockStoreClient putBlockDataAsStream",
      "storage.BlockInfoManager get entries lockForReading unlock",
      "storage.BlockInfo .level classTag readerCount",
      "storage.DiskStore moveFileToBlock",
      "network.netty.NettyBlockTransferService .conf .transportConf",
      "network.BlockTransferService uploadBlockSync",
      "ShuffleStatus writeLock mapStatuses .cachedSerializedMapStatus .cachedSerializedBroadcast",
      "scheduler.CompressedMapStatus .compressedSizes",
      "scheduler.HighlyCompressedMapStatus .emptyBlocks .avgSize .hugeBlockSizes",
      "MapOutputTrackerWorker mapStatuses fetchingLock",
  };

  private SparkCheck() {}

  /** Throws StandAside if it cannot. */
  public static void require(Object spark, Settings settings) {
    if (!settings.dynamicAllocation) {
      throw new StandAside("dynamic allocation is off (set spark.dynamicAllocation.enabled=true)");
    }
    String version = (String) Reflect.call(spark, "version");
    if (!version.matches("(3\\.5|4)\\..*")) {
      throw new StandAside("Spark " + version + " is unknown to it (it knows 3.5 and 4.x)");
    }
    try {
      for (Env part : Env.values()) part.get();
      for (String line : NEEDED) requireMembers(line.split(" "));
    } catch (IllegalStateException missing) {
      throw new StandAside("Spark " + version + " is unknown to it (" + missing.getMessage() + ")");
    }
  }

  private static void requireMembers(String[] words) {
    Class<?> owner = Reflect.type("org.apache.spark." + words[0]);
    for (int i = 1; i < words.length; i++) {
      if (words[i].startsWith(".")) {
        Reflect.field(owner, words[i].substring(1));
      } else if (Reflect.methods(owner, words[i]).isEmpty()) {
        throw new IllegalStateException("no method " + words[i] + " in " + owner.getName());
      }
    }
  }
}
