"""The core scenario, on each Spark that we support."""

import pytest
from harness.cluster import PARK_SOON, Cluster
from harness.processes import alive, wait_for


@pytest.mark.parametrize(
    ("spark_home", "secret"),
    [("OLDEST", None), ("NEWEST", "only-for-tests")],
    indirect=["spark_home"],
)
def test_an_application_gives_way_busy_and_idle_and_loses_nothing(tmp_path, spark_home, secret):
    with Cluster(tmp_path / "cluster", [4], spark_home=spark_home, secret=secret) as cluster:
        cluster.configure(PARK_SOON)
        donor = cluster.submit("donor")
        assert donor.id  # the master serves the oldest first, so the newcomer must come second
        newcomer = cluster.submit("newcomer")
        cached = donor.run("cache_rdd", label="cache", level="MEMORY_ONLY", seconds=1)
        work = donor.start("busy", tasks=200)
        donor.wait_until_settled(2)
        donor.wait_for_tasks(8)

        assert newcomer.run("small_job", tasks=2) == 1
        assert not work.done()
        donor.wait_for_cores(4)
        donor.hurry()
        assert work.result()
        [reclaim] = donor.reclaims()
        assert (reclaim["beneficiary"], reclaim["lost_bytes"]) == (newcomer.id, 0)
        assert cluster.sidecars[0].served_bytes("shuffle") > 0

        newcomer.start("busy", seconds=1)
        donor.wait_for_cores(0)
        agent = newcomer.agent()
        assert newcomer.stop() == 0
        wait_for("the agent to end with its driver", lambda: not alive(agent))
        assert newcomer.record() is None

        assert donor.run("read", label="cache") == cached
        assert (donor.recomputed("busy"), donor.recomputed("cache")) == (0, 0)
        assert donor.run("failed_tasks") == 0
