package org.apache.spark.ui;

public class SparkUI {}
