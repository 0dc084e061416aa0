"""A cordon on YARN, which goes on using the node."""

import shutil
import subprocess

from harness import leaving, processes
from harness.cordon import Cordon, assert_nothing_was_lost, park_everything
from harness.yarn import EXECUTOR_MB, YarnCluster


def test_parked_data_leaves_a_node_that_yarn_still_uses(tmp_path):
    nodes = [EXECUTOR_MB // 2, EXECUTOR_MB]  # the first is only the host of the driver
    with YarnCluster(tmp_path / "yarn", nodes=nodes, authenticate=True) as cluster:
        notebook = cluster.submit("notebook", leaving.ONE_EXECUTOR)
        answers = leaving.keep_data(notebook)
        park_everything(notebook)

        node = cluster.node_managers[1]
        cordon = Cordon(notebook, node.host)
        cordon.wait_until_it_says("no other host has room")
        cluster.add_node(EXECUTOR_MB)
        assert "yarn rmadmin" in cordon.wait_until_safe()["advice"]

        node.kill()
        cluster.sidecars[1].kill()
        shutil.rmtree(node.local_dir)
        leaving.assert_no_task_runs_again(notebook, answers)
        assert_nothing_was_lost(notebook)


def test_an_application_master_on_the_host_is_named(tmp_path):
    with YarnCluster(tmp_path / "yarn", service=None) as cluster:
        cluster.submit_sleeper("sleeper")
        processes.wait_for("its master", lambda: cluster.unfinished()[0]["runningContainers"] > 0)
        [node] = cluster.rest("nodes")["nodes"]["node"]
        command = [processes.installed("giveway"), "cordon", node["nodeHostName"], "--no-wait"]
        command += ["--master", cluster.url]
        done = subprocess.run(command, env=cluster.environment(), capture_output=True, text=True)
        assert done.returncode == 1
        assert "application master runs there" in done.stdout
