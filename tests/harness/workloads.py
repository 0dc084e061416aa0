"""The driver program behind harness.application: each request in its pipe names a workload below.

Spark's own events miscount resubmitted tasks, so every partition of interest appends a line to a
file when it is computed.
"""

import importlib
import json
import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path

from pyspark import SparkContext, StorageLevel, cloudpickle
from pyspark.resource import ExecutorResourceRequests, ResourceProfileBuilder
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

FOLDER = sys.argv[1]
kept = {}


def mark(label, partition):
    with open(f"{FOLDER}/{label}.computed", "a") as marks:
        marks.write(f"{partition}\n")


def marked(label, partitions, seconds=0.0, prefix=""):
    """An RDD of the numbers below `partitions`, each of which takes that long to compute."""

    def compute(partition):
        mark(label, f"{prefix}{partition}")
        end = time.monotonic() + seconds
        while time.monotonic() < end and not os.path.exists(f"{FOLDER}/{label}.hurry"):
            time.sleep(min(0.25, max(0, end - time.monotonic())))
        return partition

    return spark.parallelize(range(partitions), partitions).map(compute)


def identity():
    return {"id": spark.applicationId, "ui_url": spark.uiWebUrl}


def setting(key):
    return spark.getConf().get(key)


def failed_tasks():
    tracker = spark.statusTracker()
    stages = (
        tracker.getStageInfo(stage) for stage in range(spark._jsc.sc().dagScheduler().nextStageId())
    )
    return sum(stage.numFailedTasks for stage in stages if stage)


def count_a_dropped_event():
    """A queue that really overflowed would lose events at random, and the job might hang."""
    counters = spark._jsc.sc().listenerBus().metrics().metricRegistry().getCounters()
    counters["queue.executorManagement.numDroppedEvents"].inc()


def small_job(tasks=8):
    return spark.parallelize(range(tasks), tasks).sum()


def busy(tasks=300, seconds=2.0, label="busy"):
    """A long map stage and a reduce. True if the answer is right."""
    sums = (
        marked(label, tasks, seconds).map(lambda n: (n % 4, n)).reduceByKey(lambda a, b: a + b, 4)
    )
    return dict(sums.collect()) == {key: sum(range(key, tasks, 4)) for key in range(4)[:tasks]}


def long_reduce(tasks=100, seconds=1.0):
    """A short map stage and a long one that reads its output. True if the answer is right."""

    def slowly(index, pairs):
        mark("reduce", index)
        total = sum(value for _, value in pairs)
        time.sleep(0 if os.path.exists(f"{FOLDER}/reduce.hurry") else seconds)
        yield total

    pairs = marked("map", 16, 1.0).flatMap(lambda n: [(key, n) for key in range(tasks)])
    totals = pairs.partitionBy(tasks, lambda key: key).mapPartitionsWithIndex(slowly).collect()
    return totals == [sum(range(16))] * tasks


def cache_rdd(label, level="MEMORY_AND_DISK", partitions=8, mib=1, seconds=0.0):
    def payload(partition):
        for _ in range(int(mib * 4)):
            yield partition, os.urandom(1 << 18)

    rdd = marked(label, partitions, seconds).flatMap(payload).persist(getattr(StorageLevel, level))
    kept[label] = lambda: rdd.map(lambda row: row[0] + sum(row[1][::4096])).sum()
    kept[label, "rdd"] = rdd
    return read(label)


def cache_table(label, level="MEMORY_AND_DISK_DESER", partitions=8):
    rows = marked(label, partitions).flatMap(lambda n: [(n, k) for k in range(1000)])
    table = SparkSession(spark).createDataFrame(rows, "a long, b long")
    table = table.select("a", "b", sql.rand().alias("noise")).persist(getattr(StorageLevel, level))
    kept[label] = lambda: table.agg(sql.sum(sql.hash("a", "b", "noise"))).first()[0]
    return read(label)


def keep_shuffle(label, partitions=8):
    sums = marked(label, partitions).map(lambda n: (n % 4, n)).reduceByKey(lambda a, b: a + b, 4)
    kept[label] = lambda: sorted(sums.collect())
    return read(label)


def read(label):
    """The answer of something that was kept. Recomputing it would change the random ones."""
    return kept[label]()


def unpersist(label):
    kept[label, "rdd"].unpersist(blocking=True)


def large_results(tasks, seconds):
    """Results above 1 MiB wait on the executor for the driver to fetch them."""
    return len(marked("large", tasks, seconds).map(lambda _: os.urandom(3 << 20)).collect())


def stall_results():
    """Occupies the driver's one thread for task results (spark.resultGetter.threads=1)."""
    java = spark._jvm.java
    kept["latch"] = java.util.concurrent.CountDownLatch(1)
    runnable = java.lang.Class.forName("java.lang.Runnable")
    waiter = java.beans.EventHandler.create(runnable, kept["latch"], "await")
    spark._jsc.sc().taskScheduler().taskResultGetter().getTaskResultExecutor().execute(waiter)


def resume_results():
    kept["latch"].countDown()


def other_profile(tasks, seconds):
    needs = ExecutorResourceRequests().cores(1).memory("512m")
    profile = ResourceProfileBuilder().require(needs).build
    return marked("other", tasks, seconds).withResources(profile).count()


def barrier(tasks):
    return spark.parallelize(range(tasks), tasks).barrier().mapPartitions(lambda rows: rows).sum()


def cell(label, seconds):
    """A notebook's cell: some work on each partition of a cached RDD."""
    return (
        kept[label, "rdd"]
        .mapPartitions(lambda rows: [time.sleep(seconds) or len(list(rows))])
        .sum()
    )


def secret():
    return spark._jsc.sc().env().securityManager().getSecretKey()


def ask_shuffle_service(application, executor):
    """Where an executor's files are, asked by Spark's client with this application's secret."""
    java, environment = spark._jvm, spark._jsc.sc().env()
    manager = environment.blockManager()
    network = java.org.apache.spark.network
    settings = network.util.MapConfigProvider(dict(spark.getConf().getAll()))
    client = network.shuffle.ExternalBlockStoreClient(
        network.util.TransportConf("shuffle", settings), environment.securityManager(), True, 30_000
    )
    client.init(application)
    executors = spark._gateway.new_array(java.java.lang.String, 1)
    executors[0] = executor
    answer = java.java.util.concurrent.CompletableFuture()
    try:
        client.getHostLocalDirs(
            "127.0.0.1", manager.externalShuffleServicePort(), executors, answer
        )
        return list(answer.get()[executor])
    except Exception as refusal:
        return str(refusal)
    finally:
        client.close()


def find(workload):
    """A function of this file, or "module.function" for one of a file beside it."""
    module, _, function = workload.rpartition(".")
    if not module:
        return globals()[function]
    loaded = importlib.import_module(module)
    # Executors cannot import it.
    cloudpickle.register_pickle_by_value(loaded)
    return getattr(loaded, function)


def serve(request):
    started = time.monotonic()
    try:
        outcome = {"result": find(request["workload"])(**request["arguments"])}
    except Exception:
        outcome = {"error": traceback.format_exc()}
    draft = Path(request["reply_to"]).with_suffix(".draft")
    draft.write_text(json.dumps(outcome | {"seconds": time.monotonic() - started}))
    draft.rename(request["reply_to"])


spark = SparkContext()
signal.signal(signal.SIGINT, signal.SIG_IGN)
with open(f"{FOLDER}/requests") as requests:
    for line in requests:
        threading.Thread(target=serve, args=(json.loads(line),), daemon=True).start()
spark.stop()
