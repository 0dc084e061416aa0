package io.giveway.spark.internals;

import java.net.InetSocketAddress;

/** A cached partition or a map's output, as a shuffle service serves it. */
public final class Served {
  public String name;
  public String executor; // that wrote it
  public InetSocketAddress service;
  public long bytes;
  public Integer rdd; // only for a cached partition

  // Only for a map's output.
  public Integer shuffle;
  public long map;
  public Object status;
  public int reducers; // 0 if unknown
}
