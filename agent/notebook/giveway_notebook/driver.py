"""What this kernel's own Spark driver knows."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Driver:
    application: str
    has_plugin: bool
    off: str = ""  # why the plugin or its agent last stood aside
    program: str = ""
    config: str = ""
    partitions_on_executors: int = 0
    partitions_parked: int = 0
    partitions_unreachable: int = 0


def spark_context() -> Any:
    """None if the kernel has no Spark session. This never starts one, nor imports PySpark."""
    pyspark = sys.modules.get("pyspark")
    context = getattr(getattr(pyspark, "SparkContext", None), "_active_spark_context", None)
    return context if getattr(context, "_jsc", None) is not None else None


def ask() -> Driver | None:
    context = spark_context()
    if context is None:
        return None
    spark = context._jsc.sc()
    conf = spark.conf()
    off = context._jvm.java.lang.System.getProperty("giveway.off") or ""
    # The plugin names this file once it has found that it can work.
    if not conf.contains("spark.giveway.controlFile"):
        return Driver(spark.applicationId(), has_plugin=False, off=off)
    census = context._jvm.io.giveway.spark.CacheCensus(spark)
    return Driver(
        spark.applicationId(),
        has_plugin=True,
        off=off,
        program=conf.get("spark.giveway.agent", ""),
        config=conf.get("spark.giveway.config", ""),
        partitions_on_executors=census.onExecutors(),
        partitions_parked=census.parked(),
        partitions_unreachable=census.unreachable(),
    )
