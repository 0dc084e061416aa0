"""Who ends up with what, on one worker of 8 cores with Spark's own shuffle service."""

import json
from pathlib import Path

from harness.processes import wait_for

CLUSTER = {"workers": [8], "service": "spark"}
EXAMPLES = Path(__file__).parents[2] / "examples"


def outcome(first, second, names):
    """Once nothing has moved for a dozen tasks, in the form of `giveway simulate --json`."""
    executors = (first.executors(), second.executors())
    second.wait_for_tasks(12)
    assert (first.executors(), second.executors()) == executors
    final = dict(zip(names, map(len, executors), strict=True))
    return {"final": final, "reclaims": len(first.reclaims()) + len(second.reclaims())}


def simulated(cluster, scenario):
    predicted = json.loads(cluster.giveway("simulate", EXAMPLES / scenario, "--json"))
    return {key: predicted[key] for key in ["final", "reclaims"]}


def test_two_busy_applications_settle_as_the_simulator_predicts(cluster):
    batch = cluster.submit("batch", {"spark.giveway.consumer": "light"})
    cluster.configure("[consumer.light]\n[consumer.heavy]")
    assert batch.id
    newcomer = cluster.submit("newcomer", {"spark.giveway.consumer": "heavy"})
    jobs = [batch.start("busy")]
    batch.wait_until_settled(4)
    assert batch.record()["application"]["cap"] is None

    jobs.append(newcomer.start("busy"))
    newcomer.wait_until_settled(2)
    halves = outcome(batch, newcomer, ["batch", "newcomer"])
    assert halves == {"final": {"batch": 2, "newcomer": 2}, "reclaims": 2}
    assert halves == simulated(cluster, "demo.toml")

    cluster.configure("[consumer.light]\n[consumer.heavy]\nweight = 3")
    newcomer.wait_until_settled(3)
    weighted = outcome(batch, newcomer, ["batch", "newcomer"])
    assert weighted == {"final": {"batch": 1, "newcomer": 3}, "reclaims": 3}
    assert weighted == simulated(cluster, "weights.toml")

    # Now the younger one gives way to the older.
    cluster.configure("[consumer.light]\n[consumer.heavy]")
    batch.wait_until_settled(2)
    assert [row["beneficiary"] for row in newcomer.reclaims()] == [batch.id]
    assert "fair share" in cluster.giveway("status").partition("Recent moves")[2]

    for application, job in zip([batch, newcomer], jobs, strict=True):
        application.hurry()
        assert job.result()
        assert (application.recomputed("busy"), application.run("failed_tasks")) == (0, 0)


def test_an_idle_application_keeps_all_until_somebody_waits_and_its_cache_after(cluster):
    big = {"spark.executor.cores": 4}
    notebook = cluster.submit("notebook", big)
    assert notebook.id
    newcomer = cluster.submit("newcomer")
    filling = notebook.start("busy", tasks=100, seconds=1)
    notebook.wait_until_settled(2)
    answers = {"rdd": notebook.run("cache_rdd", label="rdd", partitions=16, seconds=0.5)}
    notebook.hurry()
    assert filling.result()
    answers["table"] = notebook.run("cache_table", label="table")
    notebook.wait_for_rounds(3)
    assert newcomer.id and notebook.cores() == 8
    assert notebook.record()["reclaims"] == []

    assert newcomer.run("small_job", tasks=2) == 1
    [reclaim] = wait_for("the ledger's line", notebook.reclaims)
    assert reclaim["moved_bytes"] + reclaim["parked_bytes"] > 0
    for label, answer in answers.items():
        assert notebook.run("read", label=label) == answer
        assert notebook.recomputed(label) == 0
