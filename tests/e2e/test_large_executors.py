"""An executor as large as a worker gets room on a cluster that is full of small ones."""

CLUSTER = {"workers": [2, 2]}
IDLE_TIMEOUT_S = 5
DRAINS_NEEDED = 2


def marks(application):
    """{executor id: what its agent says of its drain}"""
    executors = application.record()["application"]["executors"]
    return {each["id"]: each["draining"] for each in executors if each["draining"]}


def test_small_executors_of_two_users_end_together_for_a_large_one(cluster):
    def submit_small(user, conf=None):
        small = {"spark.executor.cores": 1, "spark.dynamicAllocation.initialExecutors": 2}
        return cluster.submit(user, small | {"spark.giveway.user": user} | (conf or {}))

    # Ann has no backlog, so Spark would remove her emptied executor. Bob has one, so the master
    # would give him its room.
    ann = submit_small("ann", {"spark.dynamicAllocation.executorIdleTimeout": f"{IDLE_TIMEOUT_S}s"})
    jobs = {ann: ann.start("drain_workloads.held_by_executor", tasks=2)}
    bob = submit_small("bob")
    ann.wait_for_running(2)
    jobs[bob] = bob.start("drain_workloads.held_by_executor", tasks=8)
    large = cluster.submit("large", {"spark.executor.cores": 2, "spark.giveway.user": "cy"})
    bob.wait_for_running(2)
    hosts = {each: cluster.hosts(each) for each in jobs}
    assert all(sorted(placed.values()) == sorted(cluster.workers) for placed in hosts.values())

    answer = large.start("small_job", tasks=2)
    large.wait_for("a drain in each application", lambda: marks(ann) and marks(bob))
    [early], [late] = marks(ann), marks(bob)
    host = hosts[ann][early]
    assert hosts[bob][late] == host

    def held_long():
        assert {each: cluster.hosts(each) for each in jobs} == hosts
        return (marks(ann)[early]["ready_for_ms"] or 0) > 2 * IDLE_TIMEOUT_S * 1000

    ann.hurry(f"on-{early}")
    ann.wait_for("a hold that outlasts Spark's idle time-out", held_long)
    assert (ann.cores(), bob.cores(), large.cores()) == (2, 2, 0)

    bob.hurry(f"on-{late}")
    assert answer.result() == 1
    [(executor, large_host)] = cluster.hosts(large).items()
    assert large_host == host
    last_task_end = (bob.folder / "ended.computed").stat().st_mtime
    # The worker makes this file as it starts the JVM, and nothing is written to it.
    launch = (cluster.executor_folder(large, executor) / "stdout").stat().st_mtime
    print(f"from the end of the last task to the large launch: {launch - last_task_end:.2f} s")

    rows = [row for each in jobs for row in each.record()["reclaims"]]
    assert len(rows) <= 1.5 * DRAINS_NEEDED
    assert [row["state"] for row in rows].count("done") == DRAINS_NEEDED
    assert not any(row["killed_tasks"] for row in rows)

    for application in jobs:
        application.hurry("all")
    assert [job.result() for job in jobs.values()] == [sum(range(2)), sum(range(8))]
    for application in jobs:
        assert (application.recomputed("held"), application.run("failed_tasks")) == (0, 0)
