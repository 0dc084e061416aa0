"""`headroom`, `reserve`, GPUs and groups of nodes, each on a real cluster."""

from harness.cluster import Cluster

SMALL = {"spark.executor.cores": 1, "spark.dynamicAllocation.executorIdleTimeout": "1h"}
PLAIN, WITH_GPUS = "127.0.0.1", "127.0.0.2"


def reclaims(application):
    """The reasons of all that have begun."""
    return [row["order"]["reason"] for row in application.record()["reclaims"]]


def test_headroom_is_kept_free_and_a_reserve_is_not_taken_for_being_idle(tmp_path):
    with Cluster(tmp_path / "cluster", [3]) as cluster:
        policy = '[policy]\nidle_timeout = "1s"\n'
        headroom = 'headroom = { executors = 1, cores = 1, memory = "512m" }\n'
        conf = {"spark.giveway.user": "ann", "spark.dynamicAllocation.initialExecutors": 3}
        notebook = cluster.submit("notebook", SMALL | conf)
        batch = cluster.submit("batch", SMALL | {"spark.giveway.user": "bob"})
        notebook.wait_until_settled(3)

        # Nobody waits. Two executors are spare, and the headroom takes only one.
        cluster.configure(policy + headroom)
        notebook.wait_for_cores(2)
        notebook.wait_for_rounds(5)
        assert reclaims(notebook) == ["headroom"]

        # The newcomer starts in that room. Neither its demand nor the headroom takes the reserve.
        before = notebook.record()["plan_hash"]
        cluster.configure(policy + headroom + "reserve = 2")
        notebook.wait_for("the reload", lambda: notebook.record()["plan_hash"] != before)
        work = batch.start("busy", tasks=40, seconds=600)
        batch.wait_for_running(1)
        batch.wait_for_rounds(10)
        assert batch.record()["application"]["wanted"] > 1
        assert (notebook.cores(), batch.cores(), reclaims(notebook)) == (2, 1, ["headroom"])

        cluster.configure(policy + headroom + "reserve = 1")
        batch.wait_for_cores(2)
        assert reclaims(notebook) == ["headroom", "idle"]
        batch.hurry()
        assert work.result()


def test_gpus_are_shared_and_a_group_divides_its_nodes_by_its_own_terms(tmp_path):
    def configure(group_host):
        cluster.configure(
            "[consumer.batch]\n[consumer.research]\n"
            f'[group.special]\nhosts = ["{group_host}"]\n'
            "[group.special.consumer.batch]\nweight = 0"
        )

    def given():
        """Not those that were exchanged for an executor whose task ended sooner."""
        return sum(row["state"] != "recalled" for row in batch.record()["reclaims"])

    def submit(name):
        gpu = {"spark.executor.resource.gpu.amount": 1, "spark.task.resource.gpu.amount": 1}
        ours = {"spark.giveway.user": name, "spark.giveway.consumer": name}
        return cluster.submit(name, SMALL | gpu | ours)

    with Cluster(tmp_path / "cluster", [2, 4], gpus={WITH_GPUS: 2}) as cluster:
        configure(group_host=PLAIN)
        batch = submit("batch")
        assert batch.id  # the master serves the oldest first
        research = submit("research")
        jobs = {batch: batch.start("busy", tasks=300, seconds=2)}
        batch.wait_until_settled(2)

        # Both nodes have free cores and memory, so only the GPUs call for a reclaim.
        assert research.run("drain_workloads.gpus_of_a_task") in (["0"], ["1"])
        jobs[research] = research.start("busy", tasks=100, seconds=2)
        research.wait_for_tasks(5)
        assert [list(cluster.hosts(each).values()) for each in jobs] == [[WITH_GPUS]] * 2
        assert given() == 1

        # The group's terms now apply to the node that they run on.
        configure(group_host=WITH_GPUS)
        research.wait_for_cores(2)
        assert (batch.cores(), given()) == (0, 2)

        configure(group_host=PLAIN)
        batch.wait_for_cores(1)
        for application, job in jobs.items():
            application.hurry()
            assert job.result()
            assert application.recomputed("busy") == 0
