package org.apache.spark;

public abstract class SparkConf {
  public abstract String get(String key, String fallback);

  public abstract boolean getBoolean(String key, boolean fallback);

  public abstract int getInt(String key, int fallback);

  public abstract long getSizeAsBytes(String key, String fallback);

  public abstract long getTimeAsMs(String key, String fallback);

  public abstract SparkConf set(String key, String value);

  public abstract SparkConf remove(String key);
}
