"""Pauses and protections on a directory, with real agents beside a model of the cluster."""

import getpass
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from harness import processes
from harness.controls import Operator, capped_pair, pause_and_resume
from harness.fleet import Fleet

SAMPLE = Path(__file__).with_name("control-v1.json")


@pytest.fixture
def board():
    """Where other accounts can reach it."""
    folder = Path(tempfile.mkdtemp(dir="/dev/shm"))
    folder.chmod(0o1777)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def fleet(tmp_path, board):
    trust = f'trust = ["*", "daemon", "{getpass.getuser()}"]'
    with Fleet(tmp_path / "fleet", 4, f'url = "file://{board}"\n{trust}') as started:
        yield started


@pytest.mark.core
def test_a_pause_lifts_the_caps_and_holds_for_newcomers(fleet, board):
    pause_and_resume(fleet, Operator(fleet), capped_pair(fleet))
    assert not list(board.glob("giveway-control@*"))


def test_a_pause_outlasts_its_agents_and_ends_by_itself(fleet, board):
    first, second = capped_pair(fleet)
    operator = Operator(fleet)
    assert "paused until 20" in operator("pause", "--for", "12 S")
    # Agents tidy their own account's old files away when they start.
    [file] = board.glob("giveway-control@*")
    os.utime(file, (time.time() - 86400,) * 2)
    first.agent.kill()
    first.agent.wait()
    fleet.start_agent(first)
    fleet.wait_for("the new agent", lambda: first.log.read_text().count("is paused until") == 2)
    assert first.cap is None
    fleet.wait_for("the caps", lambda: (first.cap, second.cap) == (2, 2))
    assert "has run out" in first.log.read_text()
    assert operator("resume") == "Sharing is not paused.\n"


def test_a_pause_needs_no_manager(fleet):
    pair = capped_pair(fleet)
    fleet._master_page = lambda _: "broken"
    done = Operator(fleet).run("pause")
    assert (done.returncode, "cannot be checked" in done.stderr) == (0, True)
    fleet.wait_for("orders without a cap", lambda: [each.cap for each in pair] == [None, None])


def test_a_protected_application_keeps_what_it_had_and_no_more(fleet, board):
    operator, kept = Operator(fleet), fleet.submit(3)
    fleet.wait_for("its record", lambda: '"live"' in operator("status", "--json"))
    assert "keeps up to 3 executors" in operator("protect", kept.id)
    fleet.want(kept, 4)
    fleet.wait_for("the free core", lambda: len(kept.executors) == 4)

    waiter = fleet.submit(4)
    fleet.wait_for("what was not protected", lambda: len(waiter.executors) == 1)
    fleet.wait_for("the reason", lambda: "has protected it" in operator("status"))
    fleet.wait_for_polls(3)
    assert (len(kept.executors), len(fleet.drains)) == (3, 1)
    assert "is protected" in kept.log.read_text()

    operator("unprotect", kept.id)
    fleet.wait_for("equal shares", lambda: len(waiter.executors) == 2)

    operator("protect", waiter.id)
    fleet.finish(waiter)
    assert operator.controls() == []
    operator("protect", kept.id)
    assert len(list(board.glob("giveway-control@*"))) == 1


@pytest.mark.core
def test_only_root_and_accounts_that_are_trusted_by_name(fleet, board):
    root = Operator(fleet, account="root")
    trusted, stranger = Operator(fleet, account="daemon"), Operator(fleet, account="nobody")
    refused = stranger.run("pause")
    assert (refused.returncode, "[board] trust" in refused.stderr) == (2, True)
    # Its own configuration can say what it likes.
    stranger.config = stranger.config.replace("daemon", "nobody")
    stranger("pause")
    assert root.controls() == []

    root("pause")
    stranger("resume")
    assert [each["set_by"] for each in root.controls()] == ["root"]
    # It cannot remove root's file, and yet it lifts root's pause.
    trusted("resume")
    assert root.controls() == []
    trusted("pause")
    assert [each["set_by"] for each in root.controls()] == ["daemon"]
    root("resume")
    assert {file.owner() for file in board.glob("giveway-control@*")} <= {"nobody"}


@pytest.mark.core
def test_on_an_etcd_with_one_account_the_command_asks_who_runs_it(fleet):
    board = f'url = "etcd://127.0.0.1:{processes.free_port()}/giveway"\ntrust = ["daemon"]'
    refused = Operator(fleet, board, "nobody").run("pause")
    assert (refused.returncode, "[board] trust" in refused.stderr) == (2, True)
    let_through = Operator(fleet, board, "daemon").run("pause")
    assert (let_through.returncode, "cannot reach" in let_through.stderr) == (1, True)


def test_an_agent_that_does_not_obey_is_named(fleet, board):
    doubter = fleet.submit(1, board=f'url = "file://{board}"')
    operator = Operator(fleet, account="daemon")
    fleet.wait_for("its record", lambda: '"live"' in operator("status", "--json"))
    done = operator.run("pause")
    assert (done.returncode, f"{doubter.id} has not confirmed" in done.stderr) == (1, True)
    assert f"{doubter.id} has not confirmed" in operator("status")


@pytest.mark.core
def test_a_control_of_the_first_format_opens_whole_and_others_are_ignored(fleet, board):
    stored = json.loads(SAMPLE.read_text())
    for name, text in {
        "sample": SAMPLE.read_text(),
        "newer": json.dumps({"version": 2, "control": {"kind": "pause"}}),
        "unknown": json.dumps({"version": 1, "control": {"kind": "rain"}}),
        "impossible": json.dumps({"version": 1, "control": {"set_at_ms": 2**62}}),
        "torn": "{",
    }.items():
        (board / f"giveway-control@{name}").write_text(text)
        (board / f"giveway-control@{name}").chmod(0o644)
    [shown] = Operator(fleet).controls()
    assert stored["control"].items() - shown.items() == {("executors", 0)}


@pytest.mark.core
@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["pause", "--for", "10"], "write it like 30m"),
        (["pause", "--for", "0s"], "from a second to a year"),
        (["pause", "--reason", "x" * 201], "up to 200 bytes"),
        (["protect", "ghost"], "no running application has the id or name 'ghost'"),
        (["cordon", "elsewhere"], "its hosts are worker-0"),
    ],
)
def test_bad_input_names_the_remedy_and_sets_nothing(fleet, board, words, said):
    done = Operator(fleet).run(*words)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
    assert not list(board.iterdir())
