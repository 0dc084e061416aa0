"""The users of one Spark Connect server share its slots, and it shares the cluster."""

import os

import pytest
from harness import processes
from harness.cluster import PARK_SOON, Cluster
from harness.connect import ConnectServer

CLUSTER = {"workers": [4]}
FOUR_SLOTS = {"spark.executor.cores": 4}
FAIR = {"spark.scheduler.mode": "FAIR"}
SHARED = "Giveway shares this Connect server's slots"
NOT_SHARED = "Giveway leaves this server's jobs in Spark's order: "
POOLS = """<allocations>
  <pool name="default"><schedulingMode>FIFO</schedulingMode></pool>
  <pool name="urgent"><weight>100</weight></pool>
</allocations>"""


def fill(server):
    server.submit("alice", "large", 16)
    server.wait_for_running(4)


def check_shares(server):
    fill(server)
    server.submit("alice", "later", 4)
    server.submit("bob", "small", 4)
    # Each has two slots, though Alice has two sessions. Her second query waits for her first.
    assert server.advance(8) == ["small", "small", "large", "large"] * 2
    server.advance(2)
    server.wait_for_result("small")
    assert sum(task.startswith("large") for task in server.started()) == 10  # of 16
    server.finish("large", "later")

    # Carol holds three slots, and two users take turns at the last.
    server.submit("carol", "held", 3)
    server.wait_for_running(3)
    server.submit("alice", "a", 6)
    server.wait_for_running(4)
    server.submit("bob", "b", 6)
    assert "".join(server.advance(6, sparing="held")) in ["ababab", "bababa"]
    server.finish("held", "a", "b")
    assert (server.log().count(SHARED), server.log().count(NOT_SHARED)) == (1, 0)


def is_draining(cluster, besides):
    others = [each for each in cluster.status()["applications"] if each["id"] != besides.id]
    return any(executor["draining"] for each in others for executor in each["executors"])


def check_sparks_order(server, reason):
    fill(server)
    server.submit("bob", "small", 4)
    assert server.advance(13) == ["large"] * 12 + ["small"]
    assert server.log().count(NOT_SHARED + reason) == 1


def test_a_small_query_ends_while_another_users_large_one_has_tasks_pending(cluster):
    with ConnectServer(cluster, FOUR_SLOTS) as server:
        check_shares(server)


def test_a_pause_leaves_the_queries_in_sparks_order(cluster):
    with ConnectServer(cluster, FOUR_SLOTS) as server:
        fill(server)
        assert "confirmed" in cluster.giveway("pause")
        server.submit("bob", "small", 4)
        try:
            assert server.advance(4) == ["large"] * 4
        finally:
            cluster.giveway("resume")
        assert server.advance(4).count("small") == 2


def test_a_server_and_another_application_give_way_to_each_other(cluster):
    cluster.configure(PARK_SOON)
    batch = cluster.submit("batch", {"spark.giveway.user": "carol"})
    work = batch.start("busy")
    with ConnectServer(cluster) as server:
        batch.wait_until_settled(2)
        server.submit("alice", "large", 16)
        server.wait_for_running(2)
        assert (batch.cores(), work.done()) == (2, False)
        batch.hurry()
        assert work.result() is True
        server.wait_for_running(4)

        work = batch.start("busy", label="again")
        server.wait_for("a drain", lambda: is_draining(cluster, besides=batch))
        server.submit("bob", "small", 4)
        server.end_running()
        batch.wait_for_tasks(2, "again")
        # Its two users share the executor that the server has left.
        server.wait_for_running(2)
        assert sorted(server.advance(2)) == ["large", "small"]
        server.finish("large", "small")
        assert len(server.started()) == 16 + 4


@pytest.mark.parametrize("spark_home", ["OLDEST"], indirect=True)
def test_with_the_plugin_named_by_hand(spark_home, tmp_path):
    jar = f"{os.environ['GIVEWAY_PREFIX']}/share/giveway/giveway-spark.jar"
    lines = {"spark.plugins": "io.giveway.spark.GivewayPlugin", "spark.driver.extraClassPath": jar}
    with (
        Cluster(tmp_path / "cluster", spark_home=spark_home, **CLUSTER) as cluster,
        ConnectServer(cluster, FOUR_SLOTS | lines, giveway=False) as server,
    ):
        check_shares(server)


@pytest.mark.parametrize("spark_home", ["NEWEST"], indirect=True)
def test_through_giveway_run(spark_home, tmp_path):
    run = [processes.installed("giveway"), "run", "--"]
    with (
        Cluster(tmp_path / "cluster", spark_home=spark_home, **CLUSTER) as cluster,
        ConnectServer(cluster, FOUR_SLOTS, giveway=False, wrapper=run) as server,
    ):
        check_shares(server)


@pytest.mark.parametrize(
    ("conf", "reason"),
    [
        ({"spark.giveway.shareConnectSlots": False}, "spark.giveway.shareConnectSlots is false"),
        ({"spark.giveway.dryRun": True}, "this is a dry run"),
        ({"spark.scheduler.mode": "FIFO"}, "spark.scheduler.mode is set to FIFO"),
    ],
    ids=["switched-off", "dry-run", "fifo"],
)
def test_without_sharing_the_small_query_waits_for_the_whole_large_one(cluster, conf, reason):
    with ConnectServer(cluster, FOUR_SLOTS | conf) as server:
        check_sparks_order(server, reason)


@pytest.mark.parametrize("named", [True, False], ids=["named", "on-the-class-path"])
def test_a_sites_allocation_file_is_left_alone(cluster, named, request):
    pools = cluster.folder / ("pools.xml" if named else "conf/fairscheduler.xml")
    pools.write_text(POOLS)
    request.addfinalizer(pools.unlink)
    conf = {"spark.scheduler.allocation.file": pools.as_uri()} if named else {}
    with ConnectServer(cluster, FOUR_SLOTS | FAIR | conf) as server:
        check_sparks_order(server, "the site has scheduler pools of its own")
        server.submit("alice", "urgent", 4, {"spark.scheduler.pool": "urgent"})
        assert server.advance(3) == ["urgent"] * 3


def test_in_fair_mode_a_named_pool_keeps_its_half_and_users_share_the_rest(cluster):
    with ConnectServer(cluster, FOUR_SLOTS | FAIR) as server:
        fill(server)
        server.submit("alice", "later", 16)
        server.submit("alice", "named", 16, {"spark.scheduler.pool": "reports"})
        server.submit("bob", "small", 16)
        server.advance(4)
        labels = server.advance(8)
        assert (labels.count("named"), labels.count("small")) == (4, 2), labels
