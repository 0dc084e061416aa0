"""A node that holds a notebook's parked data is cordoned, and then switched off."""

import shutil

from harness import leaving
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
        notebook.wait_for("the reason", lambda: "no other host has room" in cordon.log.read_text())
        cluster.add_node(EXECUTOR_MB)
        assert "yarn rmadmin" in cordon.wait_until_safe()["advice"]

        node.kill()
        cluster.sidecars[1].kill()
        shutil.rmtree(node.local_dir)
        leaving.assert_no_task_runs_again(notebook, answers)
        assert_nothing_was_lost(notebook)
