"""Workloads for the hard cases of a drain, run by workloads.py.

A task that is `held` waits until the test hurries its label, so a test chooses the moment.
"""

import os
import random
import time
from pathlib import Path

from pyspark import StorageLevel, TaskContext
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from __main__ import FOLDER, kept, mark, marked, spark

FOR_EVER = 3600


def hold(label):
    while not os.path.exists(f"{FOLDER}/{label}.hurry"):
        time.sleep(0.1)


def local_checkpoint(label, partitions, seconds=0.0):
    rdd = marked(label, partitions, seconds).map(lambda n: (n, os.urandom(1 << 18)))
    rdd.persist().localCheckpoint()
    kept[label] = lambda: rdd.map(lambda row: row[0] + sum(row[1][::4096])).sum()
    return kept[label]()


def straggler(maps):
    """Every map ends but the last, which is held."""

    def pair(n):
        if n == maps - 1:
            hold("straggler")
        return n % 4, n

    return marked("map", maps, 0.3).map(pair).reduceByKey(lambda a, b: a + b, 4).values().sum()


def held_reduce(maps, reduces):
    """Each reduce is held after the first of its blocks. True if the answer is right."""

    def total(index, pairs):
        mark("reduce", index)
        size = 0
        for _, value in pairs:
            hold("reduce")
            size += len(value)
        yield size

    pairs = marked("map", maps, 0.3).flatMap(
        lambda _: [(key, os.urandom(100_000)) for key in range(reduces)]
    )
    sizes = pairs.partitionBy(reduces, lambda key: key).mapPartitionsWithIndex(total).collect()
    return sizes == [maps * 100_000] * reduces


def second_reduce_held():
    """One map and two reduces, of which the second is held. Returns each one's sum."""

    def total(index, pairs):
        values = [value for _, value in pairs]
        mark("reduce", index)
        if index == 1:
            hold("reduce")
        yield sum(values)

    pairs = marked("map", 1).flatMap(lambda _: [(0, 10), (1, 20)])
    return pairs.partitionBy(2, lambda key: key).mapPartitionsWithIndex(total).collect()


def held_by_executor(tasks):
    """Hurrying "on-ID" ends the tasks of that executor, and hurrying "all" ends the rest."""

    def run(n):
        # A standalone worker runs each executor in a folder that is named after it.
        labels = [f"on-{Path.cwd().name}", "all"]
        while not any(os.path.exists(f"{FOLDER}/{label}.hurry") for label in labels):
            time.sleep(0.1)
        mark("ended", n)
        return n

    return marked("held", tasks).map(run).sum()


def gpus_of_a_task():
    def addresses(_):
        return TaskContext.get().resources()["gpu"].addresses

    return spark.parallelize([0], 1).flatMap(addresses).collect()


def scan_cached_table(partitions):
    """JVM tasks that hold read locks on cached blocks for hours."""
    settings = {"spark.sql.inMemoryColumnarStorage.batchSize": "100"}
    session = SparkSession(spark, options=settings)
    kept["table"] = session.range(0, 10_000 * partitions, 1, partitions).cache()
    kept["table"].count()
    slow = "reflect('java.lang.Thread', 'sleep', 1000 + id * 0) is not null"
    mark("scan", "cached")
    return kept["table"].where(slow).count()


def many_maps(maps, reduces):
    """So many maps that the list of their output goes to executors as a broadcast."""
    session = SparkSession(spark)
    rows = session.range(0, maps * reduces, 1, maps).repartition(reduces, "id")
    kept["many"] = rows._jdf.queryExecution().toRdd()
    return kept["many"].count()


def read_many_maps(label):
    """Reads that shuffle again and again, until it is hurried."""
    counts = set()
    while not os.path.exists(f"{FOLDER}/{label}.hurry"):
        counts.add(kept["many"].count())
        mark(label, "round")
    return sorted(counts)


def rolled_back(rows, partitions):
    """Rows that are spread anew whenever their maps run again. Returns their count and sum.

    Half of the middle stage is held, and so is every map that runs again, except the first.
    """

    def spread(batches):
        partition = TaskContext.get().partitionId()
        try:
            Path(FOLDER, f"spread-{partition}").touch(exist_ok=False)
        except FileExistsError:
            try:
                Path(FOLDER, "spread-again").touch(exist_ok=False)
            except FileExistsError:
                hold("spread")
        mark("spread", partition)
        return [(n[0], random.SystemRandom().random()) for n in batches]

    def passes(n):
        task = TaskContext.get()
        if kept_task.get("id") != task.taskAttemptId():
            kept_task["id"] = task.taskAttemptId()
            mark("middle", task.partitionId())
            if task.partitionId() >= partitions // 2:
                hold("middle")
        return n

    kept_task = {}
    session = SparkSession(spark, options={"spark.sql.adaptive.enabled": "false"})
    keyed = session.range(0, rows, 1, partitions).rdd.mapPartitions(spread)
    table = session.createDataFrame(keyed, "id long, key double").repartition(partitions, "key")
    middle = table.select(sql.udf(passes, "long", useArrow=False)("id").alias("id"))
    return list(middle.agg(sql.count("id"), sql.sum("id")).first())


def fail_on_first_executor():
    """One task is held, and the other fails wherever the first runs."""

    def run(n):
        here = os.environ["SPARK_EXECUTOR_DIRS"] + str(os.getppid())
        first = Path(FOLDER, "first-executor")
        if n == 0:
            first.write_text(here)
            hold("held")
        else:
            while not first.exists():
                time.sleep(0.1)
            assert first.read_text() != here, "not on this executor"
            mark("elsewhere", n)
        return n

    return spark.parallelize(range(2), 2).map(run).sum()


def stateful_stream(trigger):
    """Returns once the first batch is done."""
    session = SparkSession(spark)
    source = Path(FOLDER, "stream-in")
    source.mkdir()
    (source / "first.txt").write_text("".join(f"{n}\n" for n in range(1000)))
    counts = session.readStream.text(str(source)).groupBy("value").count()
    writer = (
        counts.writeStream.outputMode("complete").format("noop").trigger(processingTime=trigger)
    )
    kept["stream"] = writer.option("checkpointLocation", f"{FOLDER}/stream-state").start()
    while not kept["stream"].lastProgress:
        assert kept["stream"].isActive
        time.sleep(0.1)


def stop_stream():
    kept["stream"].stop()


def receive(port):
    """Lines from a socket wait as a receiver's blocks until `received` is called."""
    from pyspark.streaming import StreamingContext

    kept["context"] = StreamingContext(spark, FOR_EVER)
    lines = kept["context"].socketTextStream("127.0.0.1", port, StorageLevel.MEMORY_AND_DISK_2)
    lines.count().pprint()
    kept["context"].start()


def places(prefix):
    """For each block whose name begins so, the executors that Spark lists for it."""
    master = spark._jsc.sc().env().blockManager().master()
    found = {}
    for status in master.getStorageStatus():
        names = status.blocks().keysIterator()
        while names.hasNext():
            if (name := names.next().name()).startswith(prefix):
                found.setdefault(name, []).append(status.blockManagerId().executorId())
    return found


def cache_empty_partitions():
    """With Kryo, each is a block of no bytes."""
    nothing = marked("empty", 4).filter(lambda _: False).map(lambda n: (n,))
    table = SparkSession(spark).createDataFrame(nothing, "a long")
    kept["empty"] = table.persist(StorageLevel.MEMORY_AND_DISK_DESER).count
    return kept["empty"]()


def cache_large_block(mib):
    """One deserialized block of about that size."""
    digests = ", ".join(f"unhex(sha2(concat(id, '{n}'), 512))" for n in range(16))
    table = SparkSession(spark, options={"spark.sql.inMemoryColumnarStorage.batchSize": "500"})
    table = table.range(0, mib * 1024, 1, 1).selectExpr(f"concat({digests}) as noise").cache()
    kept["large"] = lambda: table.agg(sql.sum(sql.hash("noise"))).first()[0]
    return kept["large"]()


def census():
    counted = spark._jvm.io.giveway.spark.CacheCensus(spark._jsc.sc())
    return {"on_executors": counted.onExecutors(), "parked": counted.parked()}


def decommission(executor):
    """As a cluster manager's notice does."""
    java = spark._jvm
    notice = java.org.apache.spark.scheduler.ExecutorDecommissionInfo(
        "test", java.scala.Option.empty()
    )
    return spark._jsc.sc().schedulerBackend().decommissionExecutor(executor, notice, False, False)


def list_a_block_that_is_not_there(executor):
    storage, master = (
        spark._jvm.org.apache.spark.storage,
        spark._jsc.sc().env().blockManager().master(),
    )
    holders = [status.blockManagerId() for status in master.getStorageStatus()]
    [holder] = [each for each in holders if each.executorId() == executor]
    level = storage.StorageLevel.MEMORY_ONLY()
    master.updateBlockInfo(holder, storage.RDDBlockId(999, 0), level, 100, 0)


def wide_shuffle(label):
    """Beyond 2,000 reducers, Spark keeps another kind of status for a map. Most get nothing."""
    keys = [1, 2, 1000, 2099]
    pairs = marked(label, 2).flatMap(lambda _: [(key, os.urandom(key)) for key in keys])
    sums = pairs.partitionBy(2100, lambda key: key).mapValues(sum)
    kept[label] = lambda: sorted(spark.runJob(sums, list, [0, *keys]))
    return kept[label]()
