"""What `giveway ui` and agents tell Prometheus, and names in it and in a terminal."""

import socket
import subprocess

import pytest
from harness import processes

from ui.served import HOSTILE_NAMES, Scrape, admin_url, request, shown
from ui.stage import Stage

pytestmark = pytest.mark.core


def test_holdings_shares_and_losses(stage, watch):
    etl = stage.add("etl", "batch", 4, 100)
    notebook = stage.add("notebook", "alice", 0, 100)
    stage.give(etl, notebook, lost_bytes=7)
    stage.publish()
    ui = watch(stage)
    now = ui.metrics()
    assert now("giveway_cluster_capacity", resource="memory") == 32 << 30
    assert now("giveway_consumer_held", consumer="batch", resource="cores") == 6
    assert now("giveway_consumer_share", consumer="batch", resource="cores") == 4
    assert now("giveway_application_held_executors", application=notebook.id, user="alice") == 1
    assert now("giveway_reclaim_bytes_total") == 0, "a restart must not raise old losses again"

    stage.give(etl, notebook, lost_bytes=512, killed_tasks=2, elapsed_ms=1500)
    stage.publish()
    ui.wait_for_metric(1, "giveway_reclaims_total", reason="fair_share", outcome="done")
    ui.wait_for_readings(2)
    stage.away = True
    ui.wait_for_metric(0, "giveway_cluster_visible")
    now = ui.metrics()
    assert now("giveway_reclaim_bytes_total", fate="lost") == 512
    assert (now("giveway_killed_tasks_total"), now("giveway_reclaim_seconds_total")) == (2, 1.5)
    assert now("giveway_application_held_executors") is None
    assert request(f"{ui.url}/health").status == 503


def test_an_application_without_an_agent_withholds_only_while_others_wait(stage, watch):
    etl = stage.add("etl", "batch", 4, 100, agent="none")
    stage.publish()
    ui = watch(stage)
    metric = "giveway_application_withheld_executors"
    assert ui.metrics()(metric, application=etl.id) == 0
    stage.add("notebook", "alice", 0, 100, agent="none")
    stage.publish()
    ui.wait_for_metric(2, metric, application=etl.id, user="batch", cause="no_agent")


def test_an_agent_takes_the_next_port_and_reports_its_own_application(stage, attach, running):
    taken = running(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    name = "".join(HOSTILE_NAMES)
    own = stage.add(name, "alice", 2, 2, agent="none")
    stray = stage.add("stray", "bob", 1, 1, agent="other_plan")
    stage.publish()
    url = admin_url(attach(own, "--admin-port", taken))
    assert url != f"http://127.0.0.1:{taken}"
    processes.wait_for("health", lambda: request(f"{url}/health").status == 200)
    now = Scrape(url)
    assert now("giveway_agent_held_executors", name=shown(name), user="alice") == 2
    assert (now("giveway_agent_other_plans"), now("giveway_agent_reclaims_total")) == (1, 0)

    stage.away = True
    stage.give(own, stray, lost_bytes=512)
    processes.wait_for("the loss", lambda: Scrape(url)("giveway_agent_reclaim_bytes_total") == 512)
    processes.wait_for("the fault", lambda: Scrape(url)("giveway_agent_healthy") == 0)
    assert Scrape(url)("giveway_agent_held_executors") is None
    assert request(f"{url}/health").status == 503


def test_an_agent_with_no_port_to_take_still_shares(stage, attach, running):
    # No port follows the last one.
    address, port = running(socket.create_server(("127.0.0.77", 65535))).getsockname()
    own = stage.add("notebook", "alice", 2, 2, agent="none")
    stage.publish()
    log = attach(own, "--admin-bind", address, "--admin-port", port)
    processes.wait_for("its record", lambda: list(stage.board.glob(f"*{own.id}*.json")))
    assert "sharing goes on without metrics" in log.read_text()


def test_names_stay_text_in_metrics_and_in_the_terminal(tmp_path, running, watch):
    stage = running(Stage(tmp_path, cores=32))
    ui = watch(stage)
    actors = [stage.add(name, name, 2, 9, consumer=name) for name in HOSTILE_NAMES]
    # Spelt out, this user's name equals another's.
    twin = stage.add("twin", shown(HOSTILE_NAMES[2]), 2, 9, agent="none")
    for actor in actors:
        stage.give(actor, twin, note=actor.name)
    stage.publish()
    ui.wait_for_metric(len(actors) + 1, "giveway_applications")

    now = ui.metrics()
    for name in map(shown, HOSTILE_NAMES):
        assert now("giveway_application_held_executors", name=name, user=name) == 1
    series = [(sample.name, *sample.labels.items()) for sample in now.samples]
    assert len(series) == len(set(series)) and now("giveway_forged") is None
    assert now.text.replace("\n", "").isprintable()

    for command in ["status", "plan"]:
        words = [processes.installed("giveway"), command, "--master", stage.url]
        text = subprocess.check_output([*words, "--config", stage.config], timeout=60).decode()
        assert all(f"  {shown(name)} holds 1" in text for name in HOSTILE_NAMES)
        assert text.replace("\n", "").isprintable() and "\ngiveway_forged" not in text
