"""A cordon on Kubernetes, where the driver makes its pods and no data outlives them."""

import json

from harness import leaving
from harness.cordon import Cordon, assert_nothing_was_lost
from harness.kube_cluster import KubeCluster

from kubernetes.scene import executor_pod


def test_an_emptied_pod_stays_until_the_node_is_closed(tmp_path, plane):
    plane.add_node("old", cores=2)
    with KubeCluster(tmp_path / "cluster", plane) as cluster:
        job = cluster.submit("job", leaving.ONE_EXECUTOR)
        answers = leaving.keep_data(job)
        work = job.start("busy", tasks=100, seconds=8)
        job.wait_for_tasks(2)

        cordon = Cordon(job, "old", KUBECONFIG=str(plane.admin_config))
        cordon.wait_until_it_says("no other host has room")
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


def test_only_what_has_a_pod_on_the_node_holds_it_up(scene, plane):
    plane.add_node("a")
    plane.add_node("b")
    scene.add_pod(executor_pod("here", {"spark-role": "driver"}, nodeName="a"))
    scene.add_executors("elsewhere", 1, node="b")
    words = ["cordon", "a", "--no-wait", "--json", "--master", plane.url]
    done = scene.run(*words, kubeconfig=plane.admin_config)
    assert done.returncode == 1
    [left] = json.loads(done.stdout)["applications"]
    assert left["id"] == "here"
    assert "its driver or application master runs there" in left["obstacles"][0]
