"""The hard cases of emptying an executor."""

from harness.processes import wait_for

CLUSTER = {"workers": [6], "service": None}
THREE = {"spark.dynamicAllocation.initialExecutors": 3, "spark.giveway.consumer": "small"}

OTHER_PLUGIN = """
import org.apache.spark.api.plugin.*;
public class Other implements SparkPlugin {
  public DriverPlugin driverPlugin() { System.err.println("the other plugin runs"); return null; }
  public ExecutorPlugin executorPlugin() { return null; }
}
"""


def limit(cluster, cores, more=""):
    """A plan under which the consumer "small" must shrink, with no second application needed."""
    cluster.configure(f"[consumer.small]\nmax = {{ cores = {cores} }}\n{more}")


def start_with_three(cluster, conf=None, **options):
    cluster.configure("[consumer.small]")
    job = cluster.submit("job", THREE | (conf or {}), **options)
    job.wait_until_settled(3)
    return job


def test_without_a_shuffle_service_every_block_reaches_the_survivor(cluster):
    job = start_with_three(cluster)
    cached = job.run("cache_rdd", label="cache", level="MEMORY_ONLY", partitions=12, seconds=0.5)
    work = job.start("long_reduce", tasks=150, seconds=0.5)

    job.wait_for_tasks(8, "map")
    limit(cluster, 4)
    wait_for("a drain in the map stage", job.reclaims)
    job.wait_for_tasks(8, "reduce")
    limit(cluster, 2)
    wait_for("a drain in the reduce stage", lambda: len(job.reclaims()) == 2)
    assert not work.done()

    job.hurry("reduce")
    assert work.result()
    assert job.run("read", label="cache") == cached
    assert [job.recomputed(label) for label in ["map", "reduce", "cache"]] == [0, 0, 0]
    assert job.run("failed_tasks") == 0
    assert all(row["moved_bytes"] > 1 << 20 for row in job.reclaims())


def wait_for_a_slow_drain(job):
    def slow(executor):
        return executor["facts"] and (executor["draining"] or {}).get("elapsed_ms", 0) > 2500

    job.wait_until("a drain that waits", lambda now: any(map(slow, now["executors"])))


def test_results_and_long_tasks_are_waited_for_unless_killing_is_chosen(cluster):
    job = start_with_three(cluster, {"spark.resultGetter.threads": 1})
    job.run("stall_results")
    results = job.start("large_results", tasks=6, seconds=0)
    wait_for("six tasks", lambda: len(job.computed("large")) == 6)
    job.wait_until(
        "their end", lambda now: not any(e["facts"]["running_tasks"] for e in now["executors"])
    )
    limit(cluster, 4)
    wait_for_a_slow_drain(job)
    job.run("resume_results")
    assert results.result() == 6
    wait_for("the drain to end", job.reclaims)
    assert (job.recomputed("large"), job.run("failed_tasks")) == (0, 0)

    work = job.start("busy", tasks=4, seconds=600)
    wait_for("four long tasks", lambda: len(job.computed("busy")) == 4)
    limit(cluster, 2, 'grace = "1s"')
    wait_for_a_slow_drain(job)
    assert job.cores() == 4
    cluster.configure("[consumer.small]")
    wait_for("the drain to be called off", lambda: job.reclaims("recalled"))

    limit(cluster, 2, 'grace = "1s"\nkill_after_grace = true')
    wait_for("the kill", lambda: len(job.reclaims()) == 2)
    assert job.reclaims()[1]["killed_tasks"] == 2
    job.hurry()
    assert work.result()
    assert job.recomputed("busy") == 2


def test_the_users_own_minimum_profiles_and_plugins_are_respected(cluster):
    jar = cluster.compile("Other", OTHER_PLUGIN)
    limit(cluster, 1)
    conf = {
        "spark.giveway.consumer": "small",
        "spark.dynamicAllocation.minExecutors": 1,
        "spark.plugins": "Other",
        "spark.driver.extraClassPath": jar,
        "spark.executor.extraClassPath": jar,
    }
    job = cluster.submit("job", conf)
    job.wait_for_rounds(1)
    job.start("busy", seconds=600)
    job.wait_until("a cap no lower than the minimum", lambda now: now["cap"] == 1)
    assert "the other plugin runs" in job.log()

    work = job.start("other_profile", tasks=2, seconds=600)
    wait_for("two executors of the other profile", lambda: len(job.computed("other")) == 2)
    job.wait_for_rounds(3)
    [listed] = cluster.status()["applications"]
    assert (listed["held"], len(listed["executors"]), job.cores()) == (1, 3, 4)
    job.hurry("other")
    assert work.result() == 2
    assert job.record()["reclaims"] == []
