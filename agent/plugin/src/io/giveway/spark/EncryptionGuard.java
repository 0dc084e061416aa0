package io.giveway.spark;

import java.util.Map;
import org.apache.spark.SparkConf;

/**
 * A shuffle service hands out encrypted cached blocks as they are, and Spark reads them without
 * decrypting. `giveway conf` has them served for everybody, so a job that encrypts must opt out.
 */
final class EncryptionGuard {
  static final String FETCH_RDD = "spark.shuffle.service.fetch.rdd.enabled";

  private EncryptionGuard() {}

  static void apply(SparkConf conf) {
    if (!conf.getBoolean("spark.io.encryption.enabled", false) ||
        !conf.getBoolean(FETCH_RDD, false))
      return;
    conf.set(FETCH_RDD, "false");
    // The one reader of that setting that starts before plugins do.
    Object endpoints = Reflect.get(Reflect.get(Env.RPC.get(), "dispatcher"), "endpointRefs");
    for (Object endpoint : ((Map<?, ?>) endpoints).keySet()) {
      if (endpoint.getClass().getName().endsWith(".BlockManagerMasterEndpoint")) {
        Reflect.set(endpoint, "externalShuffleServiceRddFetchEnabled", false);
      }
    }
  }
}
