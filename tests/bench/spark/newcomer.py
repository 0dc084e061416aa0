"""A newcomer's time from submitting a job to its result, beside a donor that holds all 8 cores."""

import argparse
import random
import statistics
import time

from harness.cluster import scratch_cluster

PATIENCE_S = 30


def first_result(cluster, giveway, tasks, delay):
    """Seconds, or None if there is no result in time. Each run has a new driver."""
    newcomer = cluster.submit("newcomer", giveway=giveway)
    assert newcomer.id
    # Lets the driver's start-up die down, and moves the submission within the donor's tasks.
    time.sleep(1 + delay)
    try:
        return newcomer.start("small_job", tasks=tasks).seconds(PATIENCE_S)
    except TimeoutError:
        return None
    finally:
        newcomer.kill()


def on_empty_cluster(cluster, delays, tasks):
    for delay in delays:
        yield first_result(cluster, False, tasks, delay)
        cluster.clear()


def beside_busy(cluster, delays, tasks, giveway=True):
    donor = cluster.submit("donor", giveway=giveway)
    work = donor.start("busy", tasks=250 * len(delays))
    for delay in delays:
        donor.wait_for_cores(8)
        donor.wait_for_tasks(16)
        yield first_result(cluster, giveway, tasks, delay)
    assert not work.done()
    assert (donor.recomputed("busy"), donor.run("failed_tasks")) == (0, 0)


def beside_idle(cluster, delays, tasks):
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
        yield first_result(cluster, True, tasks, delay)
        for label, answer in answers.items():
            assert (donor.run("read", label=label), donor.recomputed(label)) == (answer, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--tasks", type=int, default=2, help="in the newcomer's job")
    parser.add_argument("--no-stock", action="store_true", help="leave out stock Spark's long wait")
    options = parser.parse_args()
    seeded = random.Random(1)
    delays = [seeded.uniform(0, 2) for _ in range(options.runs)]
    with scratch_cluster() as cluster:
        cases = {
            "empty cluster, stock Spark": on_empty_cluster(cluster, delays, options.tasks),
            "beside a busy application, Giveway": beside_busy(cluster, delays, options.tasks),
            "beside an idle one with cache, Giveway": beside_idle(cluster, delays, options.tasks),
        }
        if not options.no_stock:
            stock = beside_busy(cluster, delays[:1], options.tasks, giveway=False)
            cases["beside a busy application, stock Spark"] = stock
        floor = None
        for name, runs in cases.items():
            seconds = list(runs)
            cluster.clear()
            if None in seconds:
                print(f"{name:40} no result in {PATIENCE_S} s", flush=True)
                continue
            median = statistics.median(seconds)
            floor = floor or median
            each = " ".join(f"{value:.2f}" for value in seconds)
            print(f"{name:40} median {median:.2f} s  {median / floor:.2f}x  ({each})", flush=True)
    print("In every run: no task failed, and no map task or cached partition was computed twice.")


if __name__ == "__main__":
    main()
