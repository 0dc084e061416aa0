"""A newcomer's time from submitting a job to its result, beside a donor that holds all 8 cores."""

import argparse
import random
import time

from bench.spark import parts
from harness.cluster import scratch_cluster

PATIENCE_S = 30
BOUND_S = 10


def first_result(cluster, giveway, delay):
    """The parts of its time, or None if there is no result. Each run has a new driver."""
    newcomer = cluster.submit("newcomer", giveway=giveway)
    assert newcomer.id
    # Lets the driver's start-up die down, and moves the submission within the donor's tasks.
    time.sleep(1 + delay)
    try:
        return newcomer.start("notebook_workloads.timed_cell").result(PATIENCE_S)
    except TimeoutError:
        return None
    finally:
        newcomer.kill()


def on_empty_cluster(cluster, delays):
    for delay in delays:
        yield first_result(cluster, False, delay)
        cluster.clear()


def beside_busy(cluster, delays, giveway=True):
    donor = cluster.submit("donor", giveway=giveway)
    work = donor.start("busy", tasks=250 * len(delays))
    for delay in delays:
        donor.wait_for_cores(8)
        donor.wait_for_tasks(16)
        yield first_result(cluster, giveway, delay)
    assert not work.done()
    assert (donor.recomputed("busy"), donor.run("failed_tasks")) == (0, 0)


def beside_idle(cluster, delays):
    donor = cluster.submit("donor")
    for run, delay in enumerate(delays):
        filling = donor.start("busy", tasks=100, seconds=1, label=f"fill{run}")
        donor.wait_until_settled(4)
        donor.hurry(f"fill{run}")
        assert filling.result()
        # Every executor holds some cache in every run.
        answers = {
            f"rdd{run}": donor.run("cache_rdd", label=f"rdd{run}", partitions=16, seconds=0.5)
        }
        answers[f"table{run}"] = donor.run("cache_table", label=f"table{run}")
        yield first_result(cluster, True, delay)
        for label, answer in answers.items():
            assert (donor.run("read", label=label), donor.recomputed(label)) == (answer, 0)


def beside_long_tasks(cluster, delays):
    cluster.configure(f'[policy]\nfirst_executor_within = "{BOUND_S}s"')
    donor = cluster.submit("donor", {"spark.task.maxFailures": 1})
    work = donor.start("busy", tasks=100, seconds=180)
    for delay in delays:
        donor.wait_for_cores(8)
        donor.wait_for_running(8)
        yield first_result(cluster, True, delay)
    assert max(donor.computed("busy").values()) <= 2 and not work.done()


def prepared(cluster, runs):
    cluster.prepare()
    yield from runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--no-stock", action="store_true", help="leave out stock Spark's long wait")
    options = parser.parse_args()
    seeded = random.Random(1)
    delays = [seeded.uniform(0, 2) for _ in range(options.runs)]
    with scratch_cluster(shortcuts=False) as cluster:
        cases = {
            "empty, stock Spark": on_empty_cluster(cluster, delays),
            "busy, stock Spark": beside_busy(cluster, delays[:1], giveway=False),
            "busy, Giveway": beside_busy(cluster, delays),
            "busy, Giveway, prepared": prepared(cluster, beside_busy(cluster, delays)),
            "idle with a cache, prepared": prepared(cluster, beside_idle(cluster, delays[:3])),
            f"3 min tasks, {BOUND_S} s bound, prepared": prepared(
                cluster, beside_long_tasks(cluster, delays[:2])
            ),
        }
        if options.no_stock:
            del cases["busy, stock Spark"]
        empty = None
        for name, runs in cases.items():
            cells = list(runs)
            cluster.clear()
            empty = empty or cells
            none = f"no result in {PATIENCE_S} s"
            print(
                f"{name:36} {none if None in cells else parts.describe(cells, empty)}", flush=True
            )
    print("No job failed. Only the bound made tasks run again, and none of them a third time.")


if __name__ == "__main__":
    main()
