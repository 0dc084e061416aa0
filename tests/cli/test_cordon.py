"""How `giveway cordon` waits and ends. Its agents' work is tested beside real Spark."""

import json
import signal

import pytest
from harness import processes
from harness.controls import Operator
from harness.fleet import Fleet

HOST = "worker-0"


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path / "fleet", 4, f'url = "file://{tmp_path}/board"\ntrust = ["*"]') as started:
        yield started


def follow(fleet):
    """Returns the command once it has shown what is there, and its output's file."""
    config, log = fleet.folder / "giveway.toml", fleet.folder / "cordon.log"
    config.write_text(Operator(fleet).config)
    command = [processes.installed("giveway"), "cordon", HOST, "--config", config]
    process = processes.start(command, log)
    fleet.wait_for("its first report", lambda: "cannot be switched off yet" in log.read_text())
    return process, log


@pytest.mark.core
def test_it_names_what_it_cannot_see_and_ends_when_that_has(fleet):
    driver = fleet.register(2)
    process, log = follow(fleet)
    fleet.wait_for_polls(2)
    assert f"{driver.id} (user root)" in log.read_text()
    assert log.read_text().count("2 executors, an unknown amount of cache") == 1
    assert "it has no agent" in log.read_text()
    assert "2 executors, an unknown amount of cache" in Operator(fleet)("status")

    fleet.drivers.clear()
    assert process.wait(timeout=60) == 0
    assert f"{HOST} can be switched off without loss." in log.read_text()


@pytest.mark.parametrize("flags", [["--no-wait"], ["--timeout", "1s"]])
def test_it_fails_when_the_time_is_up(fleet, flags):
    fleet.register(1)
    operator = Operator(fleet)
    done = operator.run("cordon", HOST, "--json", *flags)
    assert done.returncode == 1
    assert "the cordon stays in force" in done.stderr
    [row] = map(json.loads, done.stdout.splitlines())
    [left] = row["applications"]
    assert (row["safe"], left["executors"], left["parked_bytes"]) == (False, 1, None)
    [shown] = json.loads(operator("status", "--json"))["cordons"]
    assert shown | {"version": 1} == row


def test_an_interrupt_leaves_the_cordon_in_force(fleet):
    fleet.register(1)
    process, log = follow(fleet)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 1
    assert "the cordon stays in force until `giveway uncordon`" in log.read_text()
    assert [control["target"] for control in Operator(fleet).controls()] == [HOST]


def test_it_fails_if_the_cordon_is_lifted_meanwhile(fleet):
    fleet.register(1)
    process, log = follow(fleet)
    Operator(fleet)("uncordon", HOST)
    assert process.wait(timeout=60) == 1
    assert "is no longer cordoned" in log.read_text()


def test_a_wrong_time_sets_nothing(fleet):
    operator = Operator(fleet)
    done = operator.run("cordon", HOST, "--timeout", "soon")
    assert (done.returncode, operator.controls()) == (2, [])
    assert "--timeout 'soon' is not a time" in done.stderr
