package org.apache.spark.ui;

public abstract class SparkUITab {
  public SparkUITab(SparkUI parent, String prefix) {}

  public abstract int displayOrder();
}
