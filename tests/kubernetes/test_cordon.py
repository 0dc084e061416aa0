"""A node is cordoned by Giveway and then in Kubernetes, while a job's only executor runs there."""

from harness import leaving
from harness.cordon import Cordon, assert_nothing_was_lost
from harness.kube_cluster import KubeCluster


def test_an_emptied_pod_stays_until_the_node_is_closed(tmp_path, plane):
    plane.add_node("old", cores=2)
    with KubeCluster(tmp_path / "cluster", plane) as cluster:
        job = cluster.submit("job", leaving.ONE_EXECUTOR)
        answers = leaving.keep_data(job)
        work = job.start("busy", tasks=100, seconds=8)
        job.wait_for_tasks(2)

        cordon = Cordon(job, "old")
        job.wait_for("the reason", lambda: "no other host has room" in cordon.log.read_text())
        assert job.record()["reclaims"] == []
        cluster.add_node("new", cores=2)
        last = cordon.wait_until_safe()
        assert [left["emptied"] for left in last["applications"]] == [1]
        assert "kubectl cordon old" in last["advice"]

        node = plane.call("GET", "/api/v1/nodes/old")
        node["spec"]["unschedulable"] = True
        plane.call("PUT", "/api/v1/nodes/old", node)
        leaving.wait_until_data_has_left(job)
        assert not work.done()
        cluster.remove_node("old")
        job.hurry()
        assert work.result()
        assert job.recomputed("busy") == 0
        leaving.assert_no_task_runs_again(job, answers)
        assert_nothing_was_lost(job)
