"""A seeded day in miniature on 8 cores: three notebooks and a batch job, shared in several ways."""

import argparse
import dataclasses
import random
import re
import statistics
import time
from pathlib import Path

from bench.spark import blind_killing, notebooks_picture
from harness.cluster import scratch_cluster

CORES = 8
NOTEBOOKS = {"notebook 1": 0, "notebook 2": 20, "notebook 3": 35}  # when each is first used
PARTITIONS, LOAD_SECONDS, CELL_SECONDS, CELLS = 8, 3.0, 0.5, 2
BATCH_ARRIVES, BATCH_TASKS, BATCH_SECONDS = 12, 130, 2.0
USEFUL_CORE_SECONDS = BATCH_TASKS * BATCH_SECONDS + len(NOTEBOOKS) * PARTITIONS * (
    LOAD_SECONDS + CELLS * CELL_SECONDS
)
# Spark's own idle time-out is shortened with the day, to Giveway's 10 s.
COMMON = {"spark.dynamicAllocation.executorIdleTimeout": "10s"}
WAYS = [
    "stock dynamic allocation",
    "static split",
    "blind killing",
    "Giveway",
    "Giveway with slots",
    "static split, prepared",
    "Giveway, prepared",
    "Giveway with slots, prepared",
]


@dataclasses.dataclass
class Day:
    cell_waits: list = dataclasses.field(default_factory=list)
    timeline: list = dataclasses.field(default_factory=list)  # (second, {name: cores})
    batch_seconds: float = 0.0
    recomputed: int = 0

    def figures(self):
        return {
            "median cell": f"{statistics.median(self.cell_waits):.1f} s",
            "worst cell": f"{max(self.cell_waits):.1f} s",
            "batch job": f"{self.batch_seconds:.0f} s",
            "useful use": f"{USEFUL_CORE_SECONDS / CORES / self.timeline[-1][0]:.0%}",
            "recomputed": f"{self.recomputed} tasks",
        }


def pause(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield


def await_job(job):
    while not job.done():
        yield
    return job.seconds()


def notebook_user(application, arrives, pauses, day):
    """Loads a table, and runs cells on it between pauses for thought. Closes after the last."""
    yield from pause(arrives)
    job = application.start("cache_rdd", label="work", partitions=PARTITIONS, seconds=LOAD_SECONDS)
    for number, thought in enumerate(pauses):
        day.cell_waits.append((yield from await_job(job)))
        yield from pause(thought)
        if number < CELLS:
            job = application.start("cell", label="work", seconds=CELL_SECONDS)


def batch_user(application, day):
    yield from pause(BATCH_ARRIVES)
    job = application.start("busy", tasks=BATCH_TASKS, seconds=BATCH_SECONDS, label="work")
    day.batch_seconds = yield from await_job(job)
    assert job.result()


def submit(cluster, way, name):
    conf = {
        "static split": {"spark.dynamicAllocation.maxExecutors": 1},
        "blind killing": blind_killing.settings(cluster.folder / name),
        "Giveway": {"spark.giveway.user": name},
        "Giveway with slots": {"spark.giveway.user": name, "spark.giveway.maxSlots": CORES},
    }.get(way.removesuffix(", prepared"), {})
    application = cluster.submit(name, COMMON | conf, giveway=way not in WAYS[:2])
    assert application.id  # in order of arrival, which is the order that the master serves
    return application


def play(cluster, way, seed):
    day, chance = Day(), random.Random(seed)
    arrivals = NOTEBOOKS | {"batch": BATCH_ARRIVES}
    applications = {name: submit(cluster, way, name) for name in sorted(arrivals, key=arrivals.get)}
    users = {"batch": batch_user(applications["batch"], day)}
    for name, arrives in NOTEBOOKS.items():
        pauses = [chance.uniform(8, 35) for _ in range(CELLS)] + [10]
        users[name] = notebook_user(applications[name], arrives, pauses, day)

    killer, started = blind_killing.BlindKiller(CORES // 2), time.monotonic()
    while users:
        if way == "blind killing":
            killer.step({applications[name]: cluster.folder / name for name in users})
        held = {app["name"]: app["cores"] for app in cluster.state()["activeapps"]}
        day.timeline.append((time.monotonic() - started, held))
        for name in list(users):
            if next(users[name], "finished") == "finished":
                del users[name]
                applications[name].kill()
        time.sleep(0.25)
    day.recomputed = sum(application.recomputed("work") for application in applications.values())
    cluster.clear()
    return day


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--svg", type=Path, help="where to draw who held what")
    parser.add_argument("--ways", default="", help="a regular expression that chooses some")
    options = parser.parse_args()
    days = {}
    with scratch_cluster(shortcuts=False, workers=[CORES]) as cluster:
        for way in filter(re.compile(options.ways).search, WAYS):
            if way.endswith("prepared"):
                cluster.prepare()
            days[way] = play(cluster, way, options.seed)
            figures = ", ".join(f"{name} {value}" for name, value in days[way].figures().items())
            print(f"{way:29} {figures}")
            print("    cells:", *(f"{wait:.1f}" for wait in days[way].cell_waits), flush=True)
    if options.svg:
        options.svg.write_text(notebooks_picture.draw(days, ["batch", *NOTEBOOKS], CORES))


if __name__ == "__main__":
    main()
