"""What the programs under test offer with no cluster: flags, settings, classes and JSON."""

import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

from harness import processes

from released import golden

# Those that Spark, Hadoop and `%giveway` load by name.
CLASSES = "GivewayPlugin|PreemptionHook|ClassPathAnchor|CacheCensus|GivewayShuffleService"


def run(folder, program, *words, wrapper=(), env=None):
    """Away from the settings of whoever runs the tests."""
    env = env or {"SPARK_CONF_DIR": folder, "GIVEWAY_CONFIG": golden.INPUTS / "defaults.toml"}
    env = {"PATH": os.environ["PATH"]} | {name: str(value) for name, value in env.items()}
    command = [*wrapper, processes.installed(program), *words]
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 60}
    return subprocess.run(command, cwd=folder, env=env, **options)


def output(folder, program, *words):
    done = run(folder, program, *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def all_commands(folder):
    listed = output(folder, "giveway", "--help").partition("Subcommands:")[2].partition("\n\n")[0]
    subcommands = [["giveway", name] for name in re.findall(r"^  (\w+)", listed, re.MULTILINE)]
    return [["giveway"], *subcommands, ["giveway-shuffle"]]


def flags(folder):
    """Such as "giveway plan --json", "giveway plan --record VALUE" and "... --master VALUES"."""
    found = []
    for command in all_commands(folder):
        options = output(folder, *command, "--help")
        pattern = r"^  (-[\w,-]+)( [A-Z]+\b\S*)?( \.\.\.)?"
        for names, value, several in re.findall(pattern, options, re.MULTILINE):
            takes = ["VALUES" if several else "VALUE"] if value else []
            found += [" ".join([*command, name, *takes]) for name in names.split(",")]
    return found


def classes():
    found = []
    for jar in Path(os.environ["GIVEWAY_PREFIX"], "share/giveway").glob("*.jar"):
        with zipfile.ZipFile(jar) as archive:
            named = filter(re.compile(rf".*/({CLASSES})\.class").fullmatch, archive.namelist())
            found += [f"{jar.name} {name}" for name in named]
    return sorted(found)


def spark_settings(folder):
    """The keys that `giveway conf` prints with each of its flags."""
    return [
        " ".join(["conf", *flag, line.split()[0]])
        for flag in [[], ["--dry-run"], ["--yarn-preemption"], ["--no-shuffle-service"]]
        for line in output(folder, "giveway", "conf", *flag).splitlines()
        if line.startswith("spark.")
    ]


def known_faults(folder):
    return [line.split()[0] for line in output(folder, "giveway", "doctor", "--list").splitlines()]


def names(folder):
    return {
        "flags": flags(folder),
        "classes": classes(),
        "spark_settings": spark_settings(folder),
        "known_faults": known_faults(folder),
    }


def simulate_json(folder):
    scenario = golden.INPUTS / "scenario.toml"
    return json.loads(output(folder, "giveway", "simulate", scenario, "--json", "--seed", "1"))


def run_json(folder):
    launcher = folder / "spark-submit"
    launcher.touch(0o755)
    return json.loads(output(folder, "giveway", "run", "--print", "--", launcher, "job.py"))


def doctor_json(folder):
    """In namespaces of its own, since it examines every sidecar and master that it can see."""
    alone = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
    config = folder / "doctor.toml"
    config.write_text(f'[board]\nurl = "file://{folder}"\n')
    done = run(folder, "giveway", "doctor", "--json", "--config", config, wrapper=alone)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)
