package org.apache.spark.scheduler;

import org.apache.spark.SparkConf;

public abstract class LiveListenerBus {
  public LiveListenerBus(SparkConf conf) {}

  public abstract void post(SparkListenerEvent event);
}
