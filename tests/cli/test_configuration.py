"""What a configuration means to real agents and commands, and what they say when in doubt."""

import json
import os
import subprocess

import pytest
from harness import processes
from released import commands
from released.managers import YarnScene
from released.scene import Scene

pytestmark = pytest.mark.core

DOUBTFUL = '[consumer.production]\nmax = { executors = 2 }\nallow = "ada, grace"\n'
NAMED = ['allow = "ada, grace" looks like a list', "the resource 'executors', which no node has"]
BY_GROUP = '[consumer.ml]\n[[rule]]\nunix_group = "ml"\nconsumer = "ml"\n'


def host(folder, members):
    """A wrapper for commands. Its host has ada and grace, or with None neither."""
    folder.mkdir()
    accounts = [] if members is None else ["ada", "grace"]
    lines = [f"{name}:x:{7000 + n}:7000::/:/bin/false\n" for n, name in enumerate(accounts)]
    (folder / "passwd").write_text("".join(lines))
    (folder / "group").write_text(f"staff:x:7000:\nml:x:7001:{members or ''}\n")
    mounts = 'for name in passwd group; do mount --bind "$0/$name" /etc/$name; done; exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-ec", mounts, folder]


class Hosts(Scene):
    def start_on(self, wrapper, driver, config=None):
        control = self.folder / f"{driver.id}.json"
        control.write_text(json.dumps({"port": self.port, "token": driver.id}))
        command = [*wrapper, processes.installed("giveway"), "agent", "--attached"]
        command += ["--control-file", control, "--config", config or self.config]
        driver.log = self.folder / f"{driver.id}.log"
        driver.agent = processes.start(command, driver.log, stdin=subprocess.PIPE)
        self._agents.append(driver.agent)
        self.wait_for("a view", lambda: self.published(driver).get("submitted_ms"))

    def published(self, driver):
        records = [
            json.loads(each.read_text()) for each in self.board.glob(f"*@{driver.id}@*.json")
        ]
        return records[0]["application"] if records else {}

    def run(self, wrapper, *words):
        words += ("--master", self.url, "--config", self.config)
        return commands.run(self.folder, "giveway", *words, wrapper=wrapper).stdout

    def rows(self, wrapper, command, *flags):
        return json.loads(self.run(wrapper, command, "--json", *flags))["applications"]


class RecognisableYarn(YarnScene):
    def _master_page(self, path):
        return (
            '{"clusterInfo": {}}' if path == "/ws/v1/cluster/info" else super()._master_page(path)
        )


def test_every_command_names_what_is_doubtful_and_an_agent_does_so_once(tmp_path):
    with Hosts(tmp_path / "scene") as scene:
        scene.configure(DOUBTFUL)
        scene.start_on([], scene.etl)
        for command in ["plan", "status"]:
            assert [each for each in NAMED if each not in scene.run([], command)] == []
            assert len(scene.ask(command)["warnings"]) == len(NAMED)
        scene.configure(DOUBTFUL + "min = { licences = 1 }\n")
        scene.wait_for("a new warning", lambda: "'licences'" in scene.etl.log.read_text())
        assert [scene.etl.log.read_text().count(each) for each in NAMED] == [1, 1]


def test_the_simulator_names_it_too_and_knows_groups(tmp_path):
    scenario = tmp_path / "scenario.toml"
    apps = '{ unix_groups = "ml" }, { name = "other" }, { executor = { cores = 1, fpga = 1 } }'
    weighted = BY_GROUP.replace("[consumer.ml]", "[consumer.ml]\nweight = 3")
    scenario.write_text(
        f'duration = "1m"\nnode = [{{ cores = 8 }}]\napp = [{apps}]\n{DOUBTFUL}{weighted}'
    )
    done = commands.run(tmp_path, "giveway", "simulate", scenario, "--json")
    assert [each for each in [*NAMED, "the resource 'fpga'"] if each not in done.stderr] == []
    assert json.loads(done.stdout)["final"] == {"app1": 6, "other": 2, "app3": 0}


def test_all_take_the_leaders_word_for_groups_and_keep_it_when_that_ends(tmp_path):
    with Hosts(tmp_path / "scene") as scene:
        scene.configure(BY_GROUP)
        stranger = host(tmp_path / "stranger", None)
        scene.start_on(host(tmp_path / "leader", "grace"), scene.etl)
        scene.start_on(stranger, scene.notebook)
        scene.wait_for("groups", lambda: scene.published(scene.notebook)["unix_groups"] == ["ml"])
        contrary = host(tmp_path / "contrary", "ada")
        assert [row["consumer"] for row in scene.rows(contrary, "status")] == ["ada", "ml"]

        scene.etl.agent.kill()
        scene.wait_for_polls(4)
        assert scene.published(scene.notebook)["unix_groups"] == ["ml"]


def test_an_agent_whose_file_names_no_groups_does_not_lead_those_that_need_them(tmp_path):
    with Hosts(tmp_path / "scene") as scene:
        scene.configure("")
        plain = scene.config.rename(tmp_path / "plain.toml")
        scene.configure(BY_GROUP)
        scene.start_on([], scene.etl, plain)
        scene.start_on(host(tmp_path / "host", "grace"), scene.notebook)
        scene.wait_for("groups", lambda: scene.published(scene.notebook)["unix_groups"] == ["ml"])


def test_groups_place_applications_without_agents_and_replay_on_another_host(tmp_path):
    with Hosts(tmp_path / "scene") as scene:
        scene.configure(BY_GROUP)
        recording = tmp_path / "recording.json"
        rows = scene.rows(host(tmp_path / "host", "grace"), "plan", "--record", recording)
    assert [row["consumer"] for row in rows] == ["ada", "ml"]
    replayed = commands.output(tmp_path, "giveway", "plan", "--replay", recording, "--json")
    assert json.loads(replayed)["applications"] == rows


def test_a_group_database_that_hangs_is_told_of(tmp_path):
    wrapper = host(tmp_path / "host", "grace")
    (tmp_path / "host/group").unlink()
    os.mkfifo(tmp_path / "host/group")
    with Hosts(tmp_path / "scene") as scene:
        scene.configure(BY_GROUP)
        assert "the Unix groups of grace are not known" in scene.run(wrapper, "status")


def test_on_yarn_timing_settings_leave_the_queues_in_place(tmp_path):
    with RecognisableYarn(tmp_path / "scene") as scene:
        scene.donor.application |= {"consumer": "notebooks"}
        scene.configure('[consumer."notebooks"]\nfirst_executor_within = "30s"')
        scene.start_agent(scene.donor)
        scene.wait_for("a decision", lambda: scene.has_decided(scene.donor))
        status = scene.ask("status")
        assert [(row["consumer"], row["note"]) for row in status["applications"]] == [
            ("a", ""),
            ("b", ""),
        ]
        assert status["warnings"] == []
