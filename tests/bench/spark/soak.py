"""Three applications work through many reclaims while agents and the sidecar are killed."""

import argparse
import contextlib
import os
import random
import signal
import sys
import time

from harness.cluster import scratch_cluster

WORKLOADS = ["query", "iterate", "stream"]
TASK_SECONDS = 0.5
SETTINGS = {"spark.ui.retainedStages": 100000, "spark.shuffle.io.retryWait": "2s"}


def restless_plan(favourite):
    """Parks at the first pause, and owes one application most of the cluster."""
    weights = "".join(
        f"[consumer.{name}]\nweight = {9 if name == favourite else 1}\n" for name in WORKLOADS
    )
    return f'[policy]\npark_after = "1s"\nidle_timeout = "1s"\n{weights}'


def kill_one_of_ours(cluster, applications, chance):
    victim = chance.choice([*applications.values(), None])
    if victim is None:
        cluster.sidecars[0].restart()
        return "sidecar"
    if agent := victim.agent():
        with contextlib.suppress(ProcessLookupError):
            os.kill(agent, signal.SIGKILL)
        return "agent"
    return None


def disturbed_run(cluster, reclaims, chance):
    cluster.configure(restless_plan(None))
    applications = {
        name: cluster.submit(name, SETTINGS | {"spark.giveway.consumer": name})
        for name in WORKLOADS
    }
    assert all(application.id for application in applications.values())
    answers = {name: [] for name in WORKLOADS}
    jobs, resting_until, kills = {}, dict.fromkeys(WORKLOADS, 0.0), []
    next_kill = next_plan = 0.0
    deadline = time.monotonic() + 120 + 30 * reclaims

    def ledger():
        rows = (row for application in applications.values() for row in application.reclaims())
        # An agent that is killed just after it logged a reclaim logs it again.
        return list({(row["application"], row["executor"]): row for row in rows}.values())

    def enough():
        return (
            len(ledger()) >= reclaims
            and all(answers.values())
            and {"agent", "sidecar"} <= set(kills)
        )

    while (going := not enough()) or jobs:
        now = time.monotonic()
        assert now < deadline, f"stuck after {len(ledger())} reclaims"
        for name, application in applications.items():
            if name in jobs and jobs[name].done():
                answers[name].append(jobs.pop(name).result())
                resting_until[name] = now + chance.choice([0, 0, 4])
            elif name not in jobs and going and now >= resting_until[name]:
                jobs[name] = application.start(name, step=len(answers[name]), seconds=TASK_SECONDS)
        if now >= next_plan:
            cluster.configure(restless_plan(chance.choice(WORKLOADS)))
            next_plan = now + 15
        if now >= next_kill:
            kills.append(kill_one_of_ours(cluster, applications, chance))
            next_kill = now + chance.uniform(3, 9)
        time.sleep(0.25)

    return answers, {
        "reclaims": len(ledger()),
        "of which parked or moved blocks": sum(
            r["parked_bytes"] + r["moved_bytes"] > 0 for r in ledger()
        ),
        "agents killed": kills.count("agent"),
        "sidecars killed": kills.count("sidecar"),
        "rounds of work": sum(map(len, answers.values())),
        "failed tasks": sum(
            application.run("failed_tasks") for application in applications.values()
        ),
        "recomputed partitions": sum(app.recomputed(name) for name, app in applications.items()),
    }


def soak(cluster, reclaims, seed):
    answers, figures = disturbed_run(cluster, reclaims, random.Random(seed))
    cluster.clear()
    calm = cluster.submit("undisturbed", {"spark.master": "local[2]"}, giveway=False)
    figures["wrong results"] = sum(
        answer != calm.run(name, step=step, seconds=0)
        for name in WORKLOADS
        for step, answer in enumerate(answers[name])
    )
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reclaims", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(
        f"Soaking until {options.reclaims} reclaims; allow about ten seconds for each.", flush=True
    )
    with scratch_cluster(workers=[6]) as cluster:
        figures = soak(cluster, options.reclaims, options.seed)
        for name, count in figures.items():
            print(f"{name:34} {count}")
        if figures["wrong results"] + figures["failed tasks"] + figures["recomputed partitions"]:
            sys.exit(f"Something was lost; the logs are in {cluster.folder}")


if __name__ == "__main__":
    main()
