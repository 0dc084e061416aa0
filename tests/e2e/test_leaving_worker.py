"""A worker is decommissioned through the master, and its machine is then switched off."""

import json
import os
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest
from harness import leaving
from harness.cluster import Cluster


class Shrinking(Cluster):
    def decommission(self, host):
        request = urllib.request.Request(f"{self.url}/workers/kill/?host={host}", method="POST")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(request, timeout=60).close()

    def _master(self, port, ui_port, settings=None):
        return super()._master(port, ui_port, {"spark.decommission.enabled": True})


@pytest.fixture
def shrinking(tmp_path, spark_home):
    with Shrinking(tmp_path / "cluster", workers=[2, 2], spark_home=spark_home) as started:
        started.configure(leaving.ELASTIC)
        yield started


def status_by_the_first_release(cluster):
    plain = cluster.folder / "plain.toml"
    plain.write_text(cluster.config.read_text().replace(leaving.ELASTIC, ""))
    program = Path(os.environ["GIVEWAY_FIRST_RELEASE"], "bin/giveway")
    command = [program, "status", "--config", plain, "--master", cluster.url, "--json"]
    return json.loads(subprocess.check_output(command, env=cluster.environment()))


@pytest.mark.parametrize("spark_home", ["OLDEST", "NEWEST"], indirect=True)
def test_an_idle_notebooks_data_leaves_before_its_worker(shrinking):
    notebook = shrinking.submit("notebook", leaving.ONE_EXECUTOR)
    answers = leaving.keep_data(notebook)
    notebook.wait_until("2 s of idleness", lambda now: (now["idle_for_ms"] or 0) > 2000)
    [host] = shrinking.hosts(notebook).values()

    shrinking.decommission(host)
    leaving.wait_until_data_has_left(notebook)
    assert shrinking.status()["reclaims"][-1]["why"] == "its node is leaving the cluster"
    assert status_by_the_first_release(shrinking)["reclaims"][-1]["state"] == "done"
    notebook.wait_for("the executor to exit", lambda: "0" not in notebook.executors())
    shrinking.switch_off(host)
    leaving.assert_no_task_runs_again(notebook, answers)

    # The moved output is listed at the peer's sidecar, so it outlives that executor too.
    [peer] = notebook.executors().values()
    os.kill(peer, signal.SIGKILL)
    notebook.wait_for("the driver to notice", lambda: "Lost executor" in notebook.log())
    assert notebook.run("read", label="shuffle") == answers["shuffle"]
    assert notebook.recomputed("shuffle") == 0
    [staying] = (each for each in shrinking.sidecars if each.bind != host)
    assert staying.served_bytes("shuffle") > 0


@pytest.mark.parametrize("spark_home", ["NEWEST"], indirect=True)
def test_sparks_own_decommissioning_is_left_alone(shrinking):
    conf = {"spark.decommission.enabled": True, "spark.storage.decommission.enabled": True}
    job = shrinking.submit("job", conf | leaving.ONE_EXECUTOR)
    work = job.start("busy", tasks=2, seconds=600)
    job.wait_for_running(2)
    [host] = shrinking.hosts(job).values()

    shrinking.decommission(host)
    job.wait_for("Spark's notice", lambda: any(job.facts("pinned")))
    job.wait_for_rounds(3)
    [row] = shrinking.status()["applications"]
    [old] = (each for each in row["executors"] if each["id"] == "0")
    assert (old["facts"]["running_tasks"], old["other_profile"]) == (2, False)
    assert row["held"] == len(row["executors"]) - 1
    # The master has to be asked again, and Spark does not ask while its target stays the same.
    job.wait_for("a replacement", lambda: "1" in job.executors())

    job.hurry()
    assert work.result()
    job.wait_for("the executor to exit", lambda: "0" not in job.executors())
    assert job.record()["reclaims"] == []
