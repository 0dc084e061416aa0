"""Real Spark executors in pods that the real scheduler places, under the shipped roles."""

import json
import os

import pytest
from harness.kube_cluster import KubeCluster
from harness.kube_control import FENCED
from harness.slots import lend_and_take_back
from harness.spark_ui import WITH_UI, assert_removals_name

IDLE_SOON = '[policy]\nidle_timeout = "2s"'


def assert_nothing_was_lost(cluster, donor, *labels):
    assert [donor.recomputed(label) for label in labels] == [0] * len(labels)
    assert donor.run("failed_tasks") == 0
    assert all(row["moved_bytes"] > 0 and row["lost_bytes"] == 0 for row in donor.reclaims())
    # Any other status would count towards spark.executor.maxNumFailures.
    assert set(cluster.exit_codes()) == {0}


@pytest.mark.parametrize(
    "spark", [pytest.param("", marks=pytest.mark.core, id="MAIN"), "_OLDEST", "_NEWEST"]
)
def test_a_newcomer_gets_its_share_from_a_busy_application(tmp_path, plane, spark):
    plane.add_node("a", cores=4)
    home = os.environ[f"SPARK_HOME{spark}"]
    with KubeCluster(tmp_path / "cluster", plane, spark_home=home, secret="hush-hush") as cluster:
        # A UI takes seconds to start, which the core cannot spare.
        donor = cluster.submit("donor", WITH_UI if spark else {})
        newcomer = cluster.submit("newcomer")
        work = donor.start("busy", tasks=200)
        donor.wait_until_settled(2)
        donor.wait_for_tasks(8)
        # Spark would keep these for a minute, and they would take the room that is made.
        donor.wait_for("pods that wait for a node", lambda: len(cluster.pods(donor)) > 2)

        assert newcomer.run("small_job", tasks=2) == 1
        assert not work.done()
        donor.hurry()
        assert work.result()
        assert [row["beneficiary"] for row in donor.reclaims()] == [newcomer.id]
        assert_nothing_was_lost(cluster, donor, "busy")
        if spark:
            assert_removals_name(newcomer, donor)

        listed = {each["id"]: each for each in cluster.status()["applications"]}
        assert [listed[each.id]["agent"] for each in (donor, newcomer)] == ["live", "live"]
        assert "hush-hush" not in json.dumps(plane.leases("application"))
        assert newcomer.stop() == 0
        assert "Forbidden" not in donor.log() + newcomer.log()


@pytest.mark.parametrize("scarce", ["nodes", "quota"])
def test_an_idle_application_that_shuffle_tracking_pins_gives_way(tmp_path, plane, scarce):
    plane.add_node("a", cores=4 if scarce == "nodes" else 64)
    options = {"namespace": FENCED} if scarce == "quota" else {}
    if scarce == "quota":
        plane.add_quota(FENCED, {"requests.cpu": "4"})
    with KubeCluster(tmp_path / "cluster", plane, **options) as cluster:
        cluster.configure(IDLE_SOON)
        conf = {"spark.dynamicAllocation.executorIdleTimeout": "1s"}
        donor, newcomer = cluster.submit("donor", conf), cluster.submit("newcomer")
        warm_up = donor.start("busy", tasks=200, seconds=1)
        donor.wait_until_settled(2)
        donor.wait_for_tasks(8)
        donor.hurry()
        kept = donor.run("keep_shuffle", label="map", partitions=32)
        assert warm_up.result()

        def pinned():
            [listed] = [each for each in cluster.status()["applications"] if each["id"] == donor.id]
            idle = [(each["facts"] or {}).get("idle_for_ms", 0) for each in listed["executors"]]
            return len(idle) == 2 and min(idle) > 3000

        donor.wait_for("both executors to outlive Spark's idle timeout", pinned)

        assert newcomer.run("small_job", tasks=2) == 1
        assert [row["beneficiary"] for row in donor.reclaims()] == [newcomer.id]
        assert donor.run("read", label="map") == kept
        assert_nothing_was_lost(cluster, donor, "map")


def test_pods_that_a_quota_refuses_do_not_fail_the_application_that_gave_way(tmp_path, plane):
    plane.add_node("a", cores=64)
    plane.add_quota(FENCED, {"requests.cpu": "4"})
    options = {"namespace": FENCED, "spark_home": os.environ["SPARK_HOME_NEWEST"]}
    with KubeCluster(tmp_path / "cluster", plane, **options) as cluster:
        # Spark then allows four failures.
        donor = cluster.submit("donor", {"spark.dynamicAllocation.maxExecutors": 2})
        newcomer = cluster.submit("newcomer", {"spark.dynamicAllocation.maxExecutors": 1})
        work = donor.start("busy", tasks=400)
        donor.wait_until_settled(2)
        assert newcomer.run("small_job", tasks=2) == 1
        donor.wait_for("refusals", lambda: donor.log().count("Failed to create executor pod") > 8)
        donor.hurry()
        assert work.result()
        assert_nothing_was_lost(cluster, donor, "busy")


def test_no_pod_is_sent_more_than_its_volume_may_hold(tmp_path, plane):
    plane.add_node("a", cores=4)
    volume = "spark.kubernetes.executor.volumes.emptyDir.spark-local-dir-1"
    conf = {f"{volume}.mount.path": "/scratch", f"{volume}.options.sizeLimit": "1Ki"}
    with KubeCluster(tmp_path / "cluster", plane) as cluster:
        donor, newcomer = cluster.submit("donor", conf), cluster.submit("newcomer")
        donor.start("busy", tasks=200)
        donor.wait_until_settled(2)
        donor.wait_for_tasks(16)
        newcomer.start("small_job", tasks=2)

        def reason():
            return (cluster.record(newcomer) or {}).get("waiting", "")

        newcomer.wait_for("the reason for waiting", lambda: "would lose" in reason())
        assert [row for row in donor.reclaims() if row["moved_bytes"]] == []


def test_idle_cores_are_lent_but_not_under_a_cpu_limit(tmp_path, plane):
    plane.add_node("a", cores=4)
    with KubeCluster(tmp_path / "cluster", plane) as cluster:
        lend_and_take_back(cluster)
        limited = cluster.submit("limited", {"spark.kubernetes.executor.limit.cores": 2})
        limited.wait_until("its reason", lambda now: "CPU limit" in now["work"]["cannot_borrow"])
