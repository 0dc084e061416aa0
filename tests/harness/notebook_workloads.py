"""Workloads for quick cells and starts, run by workloads.py."""

import os
import sys
import time
from importlib import import_module
from pathlib import Path
from zipimport import zipimporter

from pyspark import TaskContext

from __main__ import FOLDER, kept, mark, spark


def now():
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def process(pid):
    """Its parent, and when it was started."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[1]), int(fields[19]) / os.sysconf("SC_CLK_TCK")


def spend(seconds, computing):
    end = time.process_time() + seconds
    while computing and time.process_time() < end:
        sum(range(10_000))
    time.sleep(0 if computing else seconds)


def timed_cell(label=None, seconds=0.0, computing=False):
    """Two tasks, on a cached RDD if one is named. Returns where the time of the later one went."""

    def run(rows):
        list(rows)
        began = now()
        spend(seconds, computing)
        jvm, python_started = process(os.getppid())
        yield process(jvm)[1], python_started, began, now()

    submitted = now()
    source = kept[label, "rdd"] if label else spark.parallelize(range(2), 2)
    last = max(source.mapPartitions(run).collect(), key=lambda times: times[-1])
    times = [max(submitted, each) for each in (submitted, *last, now())]
    parts = ["room", "JVM", "Python and scheduling", "work", "result"]
    return {part: end - start for part, start, end in zip(parts, times, times[1:], strict=False)}


def compute(tasks, seconds):
    def run(partition):
        spend(seconds, computing=True)
        mark("compute", partition)

    spark.parallelize(range(tasks), tasks).foreach(run)


def held_tasks(label, tasks):
    """Result tasks that last until they are hurried."""

    def run(partition):
        mark(label, partition)
        while not os.path.exists(f"{FOLDER}/{label}.hurry"):
            time.sleep(0.1)
        return partition

    return spark.parallelize(range(tasks), tasks).map(run).sum()


def run_out_of_memory_once():
    def run(_):
        if TaskContext.get().attemptNumber() == 0:
            raise MemoryError

    spark.parallelize([0], 1).foreach(run)


def where_pyspark_is():
    return spark.parallelize([0], 1).map(lambda _: sys.modules["pyspark"].__file__).first()


def archives_read_before_each_task():
    def archives(_):
        return [path for path, it in sys.path_importer_cache.items() if isinstance(it, zipimporter)]

    return spark.parallelize([0], 1).map(archives).first()


def import_more():
    """Where a part of PySpark that no task has used yet is found."""
    return (
        spark.parallelize([0], 1).map(lambda _: import_module("pyspark.install").__file__).first()
    )
