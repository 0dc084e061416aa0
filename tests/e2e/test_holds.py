"""Drains that must wait: for their hold to end, and for work that was killed before."""

import pytest
from drains import ByHand
from harness.cluster import Cluster

IDLE_TIMEOUT_MS = 8000


@pytest.mark.parametrize("spark_home", ["OLDEST", "NEWEST"], indirect=True)
def test_a_rerun_finishes_and_then_its_executor_is_held(tmp_path, spark_home):
    with Cluster(tmp_path / "cluster", [1], service=None, spark_home=spark_home) as cluster:
        conf = {
            "spark.executor.cores": 1,
            "spark.dynamicAllocation.executorIdleTimeout": f"{IDLE_TIMEOUT_MS}ms",
            "spark.dynamicAllocation.shuffleTracking.timeout": f"{IDLE_TIMEOUT_MS}ms",
        }
        by_hand = ByHand(cluster, 1, conf)
        job = by_hand.job
        work = job.start("drain_workloads.second_reduce_held")
        ruthless = {"kill_after_grace": True, "grace_ms": 0, "may_lose": True}

        # The map output goes with the executor, so the task runs again in a new attempt of its
        # stage, where it has another index.
        by_hand.wait_for("the held task", lambda: job.computed("reduce")["1"] == 1)
        by_hand.drain(*by_hand.facts(), **ruthless)
        assert by_hand.outcome()["killed_tasks"] == 1
        by_hand.cap = 1
        by_hand.wait_for("its rerun", lambda: job.computed("reduce")["1"] == 2)
        assert job.recomputed("map") == 1
        [(executor, facts)] = by_hand.facts().items()
        assert facts["rerun_tasks"] == 1

        by_hand.drain(executor, **ruthless)
        by_hand.wait_for(
            "a drain that outlasts its grace",
            lambda: by_hand.row()["elapsed_ms"] > 2000 or by_hand.row()["state"] == "done",
        )
        assert by_hand.row()["step"] == "await_tasks"
        assert by_hand.mark(executor)["ready_for_ms"] is None

        by_hand.holds = [executor]
        by_hand.wait_for("the hold", lambda: by_hand.mark(executor)["held"])
        job.hurry("reduce")
        by_hand.wait_for("the job", work.done)
        assert work.result() == [10, 20]
        by_hand.wait_for(
            "a hold that outlasts Spark's time-outs",
            lambda: (by_hand.mark(executor)["ready_for_ms"] or 0) > IDLE_TIMEOUT_MS + 3000,
        )
        mark = by_hand.mark(executor)
        assert (mark["recallable"], mark["copying"], job.cores()) == (True, False, 1)

        # Once it is back at work, the time-outs count again.
        assert by_hand.recall(executor)["note"] == "it was no longer needed"
        by_hand.wait_for("Spark to remove it", lambda: job.cores() == 0)
