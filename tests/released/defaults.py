"""What the programs under test do where no flag says: their defaults, and their variables."""

import json
import os
import re
import socket
from pathlib import Path

from harness import processes

from released import commands
from released.scene import HOST, get


def stated(folder):
    """Such as "giveway ui --port 7339", from the help."""
    found = []
    for command in commands.all_commands(folder):
        for option in re.split(r"\n  (?=-)", commands.output(folder, *command, "--help"))[1:]:
            default = re.search(r"^\S+ [A-Z]+=([/\d]\S*)|[Dd]efault: ([^)\n]+)", option)
            if default:
                found.append(" ".join([*command, option.split()[0], default[1] or default[2]]))
    return found


def in_effect(scene):
    """What the sidecar, the page and an agent take when they are given nothing."""
    sidecar = commands.output(scene.folder, "giveway-shuffle", "--check")
    # These follow the host's cores and its limit of open files.
    lines = [
        line for line in sidecar.splitlines() if not re.search("threads|connections|files", line)
    ]
    found = [f"sidecar {' '.join(line.split())}" for line in lines]

    def printed(log, pattern):
        return scene.wait_for(pattern, lambda: re.search(pattern, log.read_text(), re.MULTILINE))

    scene.start_agent(scene.etl)
    found.append("agent at " + printed(scene.etl.log, r"metrics are at http://(.*):\d+")[1])
    log = scene.folder / "ui.log"
    command = [processes.installed("giveway"), "ui", "--master", scene.url]
    ui = processes.start([*command, "--config", scene.config], log)
    try:
        address = printed(log, r"^http://.*:(\d+)/$|^giveway: .*")
        assert address[1], address[0]
        state = json.loads(get(address[1], "/state"))
    finally:
        processes.stop(ui)
    return [*found, f"ui at {address[0]}", f"ui every {state['interval_ms']} ms"]


def variables(folder):
    """Such as "giveway conf SPARK_HOME": each one makes a difference to that command."""
    place = folder / "named-by-a-variable"
    for part in ["conf", ".kube"]:
        (place / part).mkdir(parents=True)
    (place / "conf/spark-defaults.conf").write_text(
        "spark.plugins.defaultList Theirs\nspark.shuffle.service.port 7000\n"
    )
    for name in [".kube/config", "yarn-site.xml"]:
        (place / name).write_text("<{")
    config = folder / "giveway.toml"
    config.write_text(f'[board]\nurl = "file://{folder}"\n')
    spark = {"SPARK_CONF_DIR": place / "conf"}, {"SPARK_HOME": place}

    def effect(words, given):
        done = commands.run(folder, *words, env={"GIVEWAY_CONFIG": config} | given)
        return done.returncode, done.stdout, place.name in done.stderr

    # Nobody listens on it, and nobody else can.
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        port = closed.getsockname()[1]
        pod = {"KUBERNETES_SERVICE_HOST": HOST, "KUBERNETES_SERVICE_PORT": port}
        pod["GIVEWAY_SERVICE_ACCOUNT"] = place
        kubeconfigs = {"KUBECONFIG": place / ".kube/config"}, {"HOME": place}
        trials = {
            "giveway conf": [{"GIVEWAY_CONFIG": folder / "other.toml"}, *spark],
            "giveway plan": [{"HADOOP_CONF_DIR": place}, {"YARN_CONF_DIR": place}],
            f"giveway plan --master k8s://{HOST}:{port}": [*kubeconfigs, pod],
            "giveway-shuffle --check": [*spark, {"SPARK_LOCAL_DIRS": place}],
            "giveway-shuffle --check --conf spark.authenticate=true": [{"_SPARK_AUTH_SECRET": "x"}],
        }
        (folder / "other.toml").touch()
        return [
            f"{command.partition(' --')[0]} {' '.join(given)}"
            for command, each in trials.items()
            for given in each
            if effect(command.split(), given) != effect(command.split(), {})
        ]


def unit_variables():
    """The files that the systemd units read variables from, and those that they pass on."""
    units = Path(os.environ["GIVEWAY_PREFIX"], "lib/systemd/system")
    return [
        f"{unit.name} {name}"
        for unit in sorted(units.iterdir())
        for line in unit.read_text().splitlines()
        if line.startswith(("ExecStart=", "EnvironmentFile="))
        for name in re.findall(r"(?<=\$)\w+|(?<=\${)\w+|/etc/default/\S+", line)
    ]


def names(scene):
    return {
        "stated": stated(scene.folder),
        "in_effect": in_effect(scene),
        "variables": variables(scene.folder),
        "unit_variables": unit_variables(),
    }
