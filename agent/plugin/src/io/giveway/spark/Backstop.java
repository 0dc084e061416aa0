package io.giveway.spark;

import io.giveway.spark.common.Settings;
import org.apache.spark.SparkConf;

/**
 * A standalone master bounds each application that names no spark.cores.max by its own
 * spark.deploy.defaultCores. An application that can give way is freed from that bound.
 */
final class Backstop {
  private static final String MAX_CORES = "spark.cores.max";
  private static final String AWAITED_PART = "spark.scheduler.minRegisteredResourcesRatio";

  private boolean lifted;
  private String awaitedPart; // null if it was not set

  /** Must come before Spark makes its scheduler backend, which reads both settings once. */
  void lift(SparkConf conf, Settings settings) {
    boolean givesWay = settings.dynamicAllocation && !settings.dryRun;
    if (!givesWay || !settings.master.startsWith("spark://") || conf.get(MAX_CORES, null) != null) {
      return;
    }
    lifted = true;
    awaitedPart = conf.get(AWAITED_PART, null);
    // It is a part of spark.cores.max, so it had no effect, and would now delay the start.
    conf.remove(AWAITED_PART);
    conf.set(MAX_CORES, String.valueOf(Integer.MAX_VALUE)); // the master's own "no bound"
  }

  /** The job's own code may size its work by spark.cores.max, so it must not find ours. */
  void restoreSettings(SparkConf conf) {
    if (!lifted) return;
    conf.remove(MAX_CORES);
    if (awaitedPart != null) conf.set(AWAITED_PART, awaitedPart);
  }
}
