"""What the first release stored opens whole, and what is stored today has all that it had."""

import json
import shutil

import pytest
from released import boards, commands, golden, managers, served, sidecar
from released.scene import Scene
from shuffle.wire import Client

pytestmark = pytest.mark.core


@pytest.fixture
def scene(tmp_path):
    with Scene(tmp_path / "scene") as scene:
        yield scene


@pytest.mark.parametrize("name", served.CONFIGURATIONS)
def test_a_configuration_keeps_its_hash(scene, name):
    """With another, agents of two releases would not share."""
    assert served.config_hash(scene, name) == golden.load("hashes")[name]


def test_a_configuration_of_addresses_is_accepted(tmp_path):
    done = commands.run(tmp_path, "giveway", "conf", "--config", golden.INPUTS / "addresses.toml")
    assert done.returncode == 0, done.stderr


def test_a_recording_opens_whole(tmp_path):
    words = ["plan", "--replay", golden.FOLDER / "recording.json", "--record", "again.json"]
    commands.output(tmp_path, "giveway", *words)
    again = json.loads((tmp_path / "again.json").read_text())
    assert golden.lost_values(golden.load("recording"), again) == []


def test_records_in_a_directory_open_whole(scene):
    boards.put_files(scene, golden.load("directory"))
    assert golden.lost_values(golden.load("recording"), scene.recording(), {"now_ms"}) == []


def test_agents_write_the_same_files(scene):
    released, today = golden.load("directory"), boards.written_to_directory(scene)
    assert list(today) == list(released)
    for name in released:
        old, new = json.loads(released[name]), json.loads(today[name])
        assert golden.lost_values(old, new, boards.VARYING) == [], name


def test_an_agent_follows_a_shared_view_that_only_its_head_shows_it_in(scene):
    def followed():
        boards.put_files(scene, view)
        return scene.has_decided(scene.notebook) or scene.master_requests

    view = golden.load("view")
    boards.put_files(scene, view)
    scene.start_agent(scene.notebook)
    scene.wait_for("a decision", followed)
    assert not scene.master_requests, scene.notebook.log.read_text()


def test_an_agent_on_yarn_shares_the_same_view(tmp_path):
    with managers.YarnScene(tmp_path / "scene") as scene:
        released, today = golden.load("yarn"), managers.yarn_view(scene)
    assert list(today) == list(released)
    for name in released:
        old, new = json.loads(released[name]), json.loads(today[name])
        assert golden.lost_values(old, new, boards.VARYING) == [], name


def test_a_registry_opens_whole(tmp_path):
    executor, upgraded = sidecar.executor_in(tmp_path), sidecar.over(tmp_path)
    upgraded.state_dir.mkdir()
    for name in ["registry.db", "registry.mark"]:
        shutil.copyfile(golden.FOLDER / name, upgraded.state_dir / name)
    sidecar.move_root(upgraded.state_dir / "registry.db", sidecar.ROOT, tmp_path / "root")

    with upgraded, Client(upgraded) as client:
        assert golden.lost_values(golden.load("registered"), sidecar.listing(upgraded)) == []
        client.authenticate(sidecar.APP, sidecar.SECRET)
        assert client.fetch(executor, executor.write_rdd(b"kept")) == b"kept"
