"""A program that was written against the first release keeps working."""

from pathlib import Path

import pytest
from released import commands, defaults, golden, jars, notebook, served
from released.scene import Scene

pytestmark = pytest.mark.core


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    return commands.names(tmp_path_factory.mktemp("names"))


@pytest.fixture(scope="module")
def replies(tmp_path_factory):
    with Scene(tmp_path_factory.mktemp("replies") / "scene") as scene:
        return served.replies(scene)


@pytest.mark.parametrize("kind", golden.load("names"))
def test_no_name_is_gone(names, kind):
    assert golden.lost_names(golden.load("names")[kind], names[kind]) == []


def lost_of_each_kind(file, today):
    released = golden.load(file).items()
    return [name for kind, names in released for name in golden.lost_names(names, today[kind])]


def test_defaults_and_environment_variables_stay(tmp_path):
    with Scene(tmp_path / "scene") as scene:
        assert lost_of_each_kind("defaults", defaults.names(scene)) == []


def test_the_jars_keep_their_public_members_and_settings():
    assert lost_of_each_kind("jars", jars.names()) == []


def test_the_notebook_package_keeps_its_names():
    package = Path(__file__).parents[2] / "agent/notebook"
    assert lost_of_each_kind("notebook", notebook.names(package)) == []


@pytest.mark.parametrize("source", golden.load("replies"))
def test_json_about_a_cluster_keeps_its_members(replies, source):
    answers, _ = replies
    assert golden.lost_members(golden.load("replies")[source], answers[source]) == []


def test_a_scenario_runs_and_its_json_keeps_its_members(tmp_path):
    assert golden.lost_members(golden.load("simulate"), commands.simulate_json(tmp_path)) == []


def test_the_json_of_run_keeps_its_members(tmp_path):
    assert golden.lost_members(golden.load("run"), commands.run_json(tmp_path)) == []


@pytest.mark.parametrize("program", golden.load("metrics"))
def test_metrics_keep_their_names_types_and_labels(replies, program):
    _, metrics = replies
    assert golden.lost_names(golden.load("metrics")[program], metrics[program]) == []
