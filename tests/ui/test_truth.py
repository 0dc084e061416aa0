"""The page's data, `giveway status` and `giveway plan` tell one story, also in bad times."""

import json
import subprocess

import pytest
from harness import processes

from ui.served import Scrape, admin_url, request

pytestmark = pytest.mark.core


def giveway(stage, *words):
    command = [processes.installed("giveway"), *words, "--master", stage.url]
    command += ["--config", stage.config]
    return subprocess.run(map(str, command), capture_output=True, text=True, timeout=60)


def test_all_give_an_idle_reserve_the_same_share(stage, watch):
    stage.configure("[policy]\nreserve = 2")
    stage.add("notebook", "alice", 2, 0)
    stage.add("etl", "batch", 2, 100)
    stage.publish()
    rows = [watch(stage).state()["cluster"]["applications"]]
    rows += [
        json.loads(giveway(stage, command, "--json").stdout)["applications"]
        for command in ["status", "plan"]
    ]
    assert [[row["share"] for row in each] for each in rows] == [[2, 2]] * 3
    assert [row["target"] for row in rows[2]] == [2, 2]


def test_the_demand_of_many_applications_without_agents_stays(stage, watch):
    stage.add("etl", "batch", 4, 4, agent="none")
    for number in range(60):
        stage.add("stock", f"user{number}", 0, 2, agent="none")
    stage.publish()
    ui = watch(stage, interval=0.1)
    # Each page's turn comes once in eight readings.
    asked = stage.pages_asked
    ui.wait_for("a turn for every page", lambda: stage.pages_asked > asked + 64)
    assert ui.metrics()("giveway_application_wanted_executors", name="stock") == 120


def test_a_mistake_in_the_configuration_is_told_beside_the_cluster(stage, watch, attach):
    own = stage.add("etl", "batch", 2, 2, agent="none")
    stage.publish()
    ui = watch(stage)
    log = attach(own, "--admin-port", processes.free_port())
    agent = admin_url(log)
    ui.wait_for_metric(1, "giveway_applications", agent="live")

    stage.configure("[policy]\nresrve = 1")
    done = giveway(stage, "status")
    assert done.returncode == 2 and "giveway.toml:2" in done.stderr
    assert "giveway.toml:2" in done.stdout and own.id in done.stdout and " live" in done.stdout
    assert giveway(stage, "plan").stdout == ""
    ui.wait_for_metric(0, "giveway_config_ok")
    ui.wait_for("the agent's metric", lambda: Scrape(agent)("giveway_agent_config_ok") == 0)
    for url in [ui.url, agent]:
        health = request(f"{url}/health")
        assert health.status == 503 and b"giveway.toml:2" in health.data
    state = ui.state()
    assert state["problem"] == "" and "giveway.toml:2" in state["cluster"]["config_error"]
    assert log.read_text().count("stays as it was until the file is corrected") == 1

    stage.configure("")
    for url in [ui.url, agent]:
        ui.wait_for("health", lambda url=url: request(f"{url}/health").status == 200)
