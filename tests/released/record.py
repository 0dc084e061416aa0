"""Makes the golden files, by running the programs of the first release.

A test that fails against them is no reason to run this: mend the product. To pin something more,
build that release with `need_first_release` of scripts/lib/release.sh, install etcd, set
KUBE_PROGRAMS as scripts/lib/kubernetes.sh does, and name the recordings below that you need:

    GIVEWAY_PREFIX=$GIVEWAY_FIRST_RELEASE PYTHONPATH=tests python3 -m released.record jars leases
"""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.etcd import Etcd
from harness.kube_control import ControlPlane
from kubernetes.scene import Scene as KubernetesScene

from released import boards, commands, defaults, golden, jars, managers, notebook, served, sidecar
from released.scene import Scene


def types_of(value):
    """Drops the values, which would hold this host's paths, and so the items that repeat."""
    if isinstance(value, dict):
        return {name: types_of(member) for name, member in value.items()}
    if isinstance(value, list):
        return list({json.dumps(item): item for item in map(types_of, value)}.values())
    return None if value is None else type(value)()


def record_commands(folder):
    golden.save("names", commands.names(folder))
    golden.save("simulate", types_of(commands.simulate_json(folder)))
    golden.save("run", types_of(commands.run_json(folder)))
    golden.save("doctor", types_of(commands.doctor_json(folder)))


def record_replies(folder):
    with Scene(folder / "scene") as scene:
        answers, metrics = served.replies(scene)
    golden.save("replies", types_of(answers))
    golden.save("metrics", metrics)


def record_hashes(folder):
    with Scene(folder / "scene") as scene:
        hashes = {name: served.config_hash(scene, name) for name in served.CONFIGURATIONS}
    golden.save("hashes", hashes)


def record_directory(folder):
    with Scene(folder / "writing") as scene:
        stored = boards.written_to_directory(scene)
    golden.save("directory", stored)
    with Scene(folder / "reading") as scene:
        boards.put_files(scene, stored)
        scene.recording()
        shutil.copy(scene.folder / "recording.json", golden.FOLDER)


def record_amended_view(folder):
    """The notebook arrives after the body was written, so only the head shows it."""

    def view_with(driver, ending):
        view = {name: text for name, text in boards.files(scene).items() if "@view." in name}
        shown = any(name.endswith(ending) and driver.id in text for name, text in view.items())
        return view if shown else None

    with Scene(folder / "scene") as scene:
        del scene.drivers[scene.notebook.id]
        scene.start_agent(scene.etl)
        scene.wait_for("a body", lambda: view_with(scene.etl, ".body"))
        scene.drivers = scene.drivers | {scene.notebook.id: scene.notebook}
        golden.save("view", scene.wait_for("a head", lambda: view_with(scene.notebook, ".head")))


def record_etcd(folder):
    with Etcd(folder / "etcd") as etcd, Scene(folder / "scene", etcd.board_url) as scene:
        golden.save("etcd", boards.written_to_etcd(scene, etcd))


def record_registry(folder):
    with sidecar.in_use(folder) as running:
        golden.save("registered", sidecar.listing(running))
        assert running.stop() == 0
    sidecar.move_root(running.state_dir / "registry.db", folder / "root", sidecar.ROOT)
    for name in ["registry.db", "registry.mark"]:
        shutil.copyfile(running.state_dir / name, golden.FOLDER / name)


def record_defaults(folder):
    with Scene(folder / "scene") as scene:
        golden.save("defaults", defaults.names(scene))


def record_jars(_):
    golden.save("jars", jars.names())


def record_notebook(folder):
    """The release has no build of this package, so it comes from the history."""
    archive = subprocess.check_output(["git", "archive", "f33a01f", "agent/notebook"])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    golden.save("notebook", notebook.names(folder / "agent/notebook"))


def record_yarn(folder):
    with managers.YarnScene(folder / "scene") as scene:
        golden.save("yarn", managers.yarn_view(scene))


def record_leases(folder):
    with ControlPlane(folder / "plane") as plane, contextlib.ExitStack() as stack:
        golden.save("leases", managers.leases(KubernetesScene(plane, folder, stack)))


if __name__ == "__main__":
    for recording in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[f"record_{recording}"](Path(scratch).resolve())
