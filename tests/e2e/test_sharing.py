"""Who ends up with what, on one worker of 8 cores with Spark's own shuffle service."""

import json
from pathlib import Path

from harness.processes import wait_for

CLUSTER = {"workers": [8], "service": "spark"}
EXAMPLES = Path(__file__).parents[2] / "examples"


def settled(donor, taker, executors, names):
    """Starts the taker's work. The outcome is in the form of `giveway simulate --json`."""
    donor.wait_until_settled(4)
    assert donor.record()["application"]["cap"] is None
    earlier = len(donor.reclaims())
    work = taker.start("busy", tasks=250)
    taker.wait_until_settled(executors)

    wait_for("the donor's executors to exit", lambda: len(donor.executors()) == 4 - executors)
    held = [donor.executors(), taker.executors()]
    taker.wait_for_tasks(6 * executors)
    assert [donor.executors(), taker.executors()] == held
    final = dict(zip(names, map(len, held), strict=True))
    return work, {"final": final, "reclaims": len(donor.reclaims() + taker.reclaims()) - earlier}


def simulated(cluster, scenario):
    predicted = json.loads(cluster.giveway("simulate", EXAMPLES / scenario, "--json"))
    return {key: predicted[key] for key in ["final", "reclaims"]}


def test_two_busy_applications_settle_as_the_simulator_predicts(cluster):
    batch = cluster.submit("batch")
    batch.start("busy", tasks=900)
    assert batch.id
    _, halves = settled(batch, cluster.submit("newcomer"), 2, ["batch", "newcomer"])
    assert halves == {"final": {"batch": 2, "newcomer": 2}, "reclaims": 2}
    assert halves == simulated(cluster, "demo.toml")
    assert (batch.recomputed("busy"), batch.run("failed_tasks")) == (0, 0)


def test_weights_divide_the_cluster_and_a_new_plan_divides_it_again(cluster):
    cluster.configure("[consumer.light]\n[consumer.heavy]\nweight = 3")
    batch = cluster.submit("batch", {"spark.giveway.consumer": "light"})
    long_job = batch.start("busy", tasks=600)
    assert batch.id
    heavy = cluster.submit("heavy", {"spark.giveway.consumer": "heavy"})
    heavy_job, weighted = settled(batch, heavy, 3, ["light", "heavy"])
    assert weighted == {"final": {"light": 1, "heavy": 3}, "reclaims": 3}
    assert weighted == simulated(cluster, "weights.toml")

    # With equal weights again, the younger one gives way to the older.
    cluster.configure("[consumer.light]\n[consumer.heavy]")
    batch.wait_for_cores(4)
    [reclaim] = wait_for("the ledger's line", heavy.reclaims)
    assert reclaim["beneficiary"] == batch.id
    assert "fair share" in cluster.giveway("status").partition("Recent reclaims")[2]

    for application, job in [(batch, long_job), (heavy, heavy_job)]:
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
