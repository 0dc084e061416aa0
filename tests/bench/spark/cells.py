"""A cell after a pause for thought, beside a batch job; and what that job gets meanwhile."""

import argparse
import statistics
import time

from bench.spark import parts
from harness.cluster import scratch_cluster

CORES, THOUGHT_S = 8, 30
PLANS = {
    'park_after = "10s"': '[policy]\npark_after = "10s"',
    "no configuration": "",
    "max_slots = 4": "[policy]\nmax_slots = 4",
}


def cell(notebook, **options):
    return notebook.start("notebook_workloads.timed_cell", label="table", seconds=1, **options)


def open_notebook(cluster, name, conf=None):
    notebook = cluster.submit(name, {"spark.giveway.user": name} | (conf or {}))
    notebook.run("cache_rdd", label="table", partitions=2)
    cell(notebook).result()
    return notebook


def think_and_run(notebooks, batch, rounds):
    """The notebooks take turns. Returns their cells, and the batch job's part of the cores."""
    cells, running = [], []
    for notebook in notebooks * rounds:
        cells.append(cell(notebook))
        end = time.monotonic() + (THOUGHT_S + 1.5) / len(notebooks)
        while time.monotonic() < end:
            running.append(sum(batch.facts("running_tasks")))
            time.sleep(0.2)
    return [each.result() for each in cells], statistics.mean(running) / CORES


def sleeping_tasks(rounds, prepared):
    print("Prepared:" if prepared else "Not prepared:")
    with scratch_cluster(shortcuts=False, workers=[CORES]) as cluster:
        if prepared:
            cluster.prepare()
        notebooks = [open_notebook(cluster, name) for name in ("ana", "ben")]
        warm = [cell(notebook).result() for notebook in notebooks * 3]
        print(f"{'warm, on a quiet cluster':28} {parts.describe(warm, warm)}", flush=True)
        batch = cluster.submit("batch")
        batch.start("busy", tasks=5000)
        batch.wait_for_tasks(8)
        # Parking comes last, since it leaves the notebooks cold.
        for name, plan in reversed(PLANS.items()):
            cluster.configure(plan)
            time.sleep(THOUGHT_S / 2)
            cells, part = think_and_run(notebooks, batch, rounds)
            print(f"{name:28} {parts.describe(cells, warm)}")
            print(f"    the batch job runs tasks on {part:.0%} of the cores", flush=True)


def computing_tasks():
    """The Worker has the two cores that exist, and each application has one of them."""
    with scratch_cluster(shortcuts=False, workers=[2]) as cluster:
        one_core = {"spark.executor.cores": 1, "spark.dynamicAllocation.maxExecutors": 1}
        notebook = open_notebook(cluster, "ana", one_core)
        batch = cluster.submit("batch", one_core)
        batch.start("notebook_workloads.compute", tasks=1000, seconds=1)
        rates, cells = [], []
        for slots in (1, 2):
            cluster.configure(f"[policy]\nmax_slots = {slots}")
            batch.wait_for_tasks(6, "compute")
            started = time.monotonic()
            batch.wait_for_tasks(15 * slots, "compute")
            rates.append(15 * slots / (time.monotonic() - started))
            cells.append([])
            for _ in range(3):
                cells[-1].append(cell(notebook, computing=True).result())
                time.sleep(4.3)
            print(f"computing, max_slots = {slots}: {rates[-1]:.2f} tasks a second, ", end="")
            print(f"{rates[-1] / rates[0]:.2f}x; a cell: {parts.describe(cells[-1], cells[0])}")


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench cells", description=__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="cells for each notebook and plan")
    for prepared in (True, False):
        sleeping_tasks(parser.parse_args().rounds, prepared)
    computing_tasks()


if __name__ == "__main__":
    main()
