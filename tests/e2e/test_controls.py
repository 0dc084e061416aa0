"""A pause and a protection on real Spark, with one Worker that has room for two executors."""

from harness.plugin import Plugin
from harness.slots import lend_and_take_back

CLUSTER = {"workers": [4]}


def test_a_pause_ends_a_loan(cluster):
    borrower = lend_and_take_back(cluster)
    assert "All 2 live agents have confirmed" in cluster.giveway("pause")
    [executor] = Plugin(borrower).report()["application"]["executors"]
    assert executor["facts"]["borrowed_slots"] == 0
    cluster.giveway("resume")
    borrower.wait_for("another loan", lambda: borrower.facts("borrowed_slots") == [2])


def test_a_drain_is_called_off_and_its_executor_works_again(cluster):
    donor = cluster.submit("donor", {"spark.task.maxFailures": 1})
    held = donor.start("notebook_workloads.held_tasks", label="held", tasks=4)
    donor.wait_for_running(4)
    newcomer = cluster.submit("newcomer")
    small = newcomer.start("small_job", tasks=2)

    def wait_for_a_drain():
        donor.wait_until("a drain", lambda now: any(e["draining"] for e in now["executors"]))

    def wait_for_recall(why):
        donor.wait_for(why, lambda: any(why in row["note"] for row in donor.reclaims("recalled")))

    wait_for_a_drain()
    cluster.giveway("protect", "donor")
    wait_for_recall("its application was protected")
    donor.wait_for("the reason", lambda: "has protected it" in cluster.giveway("status"))
    cluster.giveway("unprotect", "donor")

    wait_for_a_drain()
    cluster.giveway("pause", "--reason", "an incident")
    wait_for_recall("sharing was paused")
    assert Plugin(donor).report()["application"]["cap"] is None
    assert "Sharing is paused" in donor.log() and "an incident" in newcomer.log()
    donor.hurry("held")
    assert held.result() == sum(range(4))
    donor.start("busy", tasks=40, seconds=3)
    donor.wait_for_running(4)
    donor.wait_for_tasks(8)
    assert (donor.cores(), donor.reclaims(), small.done()) == (4, [], False)

    cluster.giveway("resume")
    assert small.result() == 1
    assert (donor.recomputed("held"), donor.recomputed("busy")) == (0, 0)
