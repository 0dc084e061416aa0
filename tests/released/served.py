"""What the programs under test say about the scene: JSON, routes, metrics and hashes."""

import contextlib
import json
import re

from harness import processes

from released import golden, sidecar
from released.scene import get

CONFIGURATIONS = ["defaults", "few-keys", "every-key"]


@contextlib.contextmanager
def ui(scene, *flags):
    """Yields its port, once it has seen the cluster."""
    port = processes.free_port()
    command = [processes.installed("giveway"), "ui", "--port", port, "--interval", "0.2", *flags]
    command += ["--master", scene.url, "--config", scene.config]
    process = processes.start(command, scene.folder / "ui.log")
    try:
        scene.wait_for("a reading", lambda: "\ngiveway_cluster_visible 1" in get(port, "/metrics"))
        yield port
    finally:
        processes.stop(process)


def config_hash(scene, name):
    scene.configure((golden.INPUTS / f"{name}.toml").read_text())
    with ui(scene) as port:
        return re.search(r'giveway_plan_info{.*plan="(\w+)"', get(port, "/metrics"))[1]


def metric_names(text):
    """Each metric with its type, and with each value of each label."""
    found = set(re.findall(r"^# TYPE (.*)", text, re.MULTILINE))
    for name, labels in re.findall(r"^(\w+){(.*)}", text, re.MULTILINE):
        for label, value in re.findall(r'(\w+)="(.*?)"', labels):
            found.add(f"{name} {label}" if label == "version" else f"{name} {label}={value}")
    return sorted(found)


def replies(scene):
    """({command or route: its JSON}, {program: its metrics' names}), with every program running."""
    scene.start_agents()
    with (
        sidecar.in_use(scene.folder) as shuffle,
        ui(scene, "--sidecar-port", shuffle.admin_port) as port,
    ):

        def full_state():
            state = json.loads(get(port, "/state"))
            return state if state["chart"]["capacity"] else None

        scene.wait_for("the sidecar", lambda: re.search("sidecar_up{.*} 1", get(port, "/metrics")))
        answers = {
            "plan": scene.ask("plan"),
            "status": scene.ask("status"),
            "ui /state": scene.wait_for("a chart", full_state),
        }
        for path in ["/health", "/applications", "/yarn"]:
            answers[f"sidecar {path}"] = json.loads(shuffle.get(path))
        ports = {"ui": port, "agent": scene.etl.admin_port, "sidecar": shuffle.admin_port}
        for program in ["ui", "agent"]:
            assert get(ports[program], "/health") == "ok\n"
        return answers, {name: metric_names(get(at, "/metrics")) for name, at in ports.items()}
