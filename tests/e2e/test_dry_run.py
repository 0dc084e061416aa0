"""Looking without touching, and living beside applications that have no agent."""

import json
import subprocess

from harness import processes
from harness.cluster import get
from harness.processes import wait_for

CLUSTER = {"workers": [4]}
WITH_UI = {"spark.ui.enabled": True}


def test_plan_reads_a_cluster_with_nothing_installed_and_replays(cluster):
    hog = cluster.submit("hog <b>&\x1b[31m", WITH_UI, giveway=False)
    assert hog.id
    newcomer = cluster.submit("newcomer", WITH_UI, giveway=False)
    hog.run("cache_rdd", label="cache", partitions=16, seconds=1)
    hog.start("busy")
    hog.wait_for_cores(4)
    hog.wait_for_tasks(8)
    newcomer.start("busy")
    recording = cluster.folder / "recording.json"

    def plan_with_a_move():
        text = cluster.giveway("plan", "--master", cluster.url, "--record", recording)
        return "Would give back" in text and text

    text = wait_for("a plan that moves", plan_with_a_move)
    assert "newcomer holds 0 and wants 150" in text
    assert "of hog <b>&\\x1b[31m on 127.0.0.1, for newcomer" in text
    assert "MiB cached" in text and "nothing is lost" in text and "\x1b" not in text
    assert (hog.cores(), newcomer.cores()) == (4, 0)

    cluster.clear()
    assert cluster.giveway("plan", "--replay", recording) == text
    [drain] = json.loads(cluster.giveway("plan", "--replay", recording, "--json"))["drains"]
    assert (drain["application"], drain["beneficiary"]) == (hog.id, newcomer.id)


def test_a_dry_run_agent_only_talks_and_is_fixed_load_to_live_ones(cluster):
    hog = cluster.submit("hog", {"spark.giveway.dryRun": True})
    assert hog.id
    newcomer = cluster.submit("newcomer")
    hog.start("busy")
    hog.wait_until_settled(2)
    newcomer.start("busy")

    wait_for("the dry run's words", lambda: "dry run: would give back executor" in hog.log())
    wait_for("the reason", lambda: "dry run" in newcomer.record()["waiting"])
    hog.wait_for_tasks(8)
    assert (hog.cores(), hog.record()["application"]["cap"], hog.record()["reclaims"]) == (
        4,
        None,
        [],
    )


def test_an_agent_of_its_own_gives_way_to_an_application_without_one(cluster):
    run = [processes.installed("giveway"), "run", "--"]
    own_agent = WITH_UI | {
        "spark.giveway.startAgent": False,
        "spark.dynamicAllocation.enabled": True,
    }
    donor = cluster.submit("donor", own_agent, giveway=False, wrapper=run)
    port = processes.free_port()
    command = [processes.installed("giveway"), "agent", "--driver", donor.ui_url]
    log = cluster.folder / "agent.log"
    agent = processes.start([*command, "--admin-port", port], log, env=cluster.environment())
    try:
        stock = cluster.submit("stock", WITH_UI, giveway=False)
        wait_for("a healthy agent", lambda: get(f"http://127.0.0.1:{port}/health") == "ok\n")
        second = subprocess.run(command, env=cluster.environment(), capture_output=True, text=True)
        assert (second.returncode, "has an agent already" in second.stderr) == (2, True)

        work = donor.start("busy")
        donor.wait_until_settled(2)
        assert stock.run("small_job", tasks=2) == 1
        assert not work.done()
        assert f'"beneficiary":"{stock.id}"' in log.read_text()

        assert donor.stop() == 0
        assert agent.wait(timeout=60) == 0
        assert donor.record() is None
    finally:
        processes.stop(agent)
