"""What the notebook package in a folder offers. It runs apart, so that it can be any release's."""

import json
import os
import subprocess
import sys
from urllib.parse import unquote

import tomllib
from harness import processes

# What %load_ext needs. Launchers run the package with -m, as kernel_variables does.
IMPORTED = ["giveway_notebook:load_ipython_extension"]

LIST_FLAGS = """
import json
from giveway_notebook.cli import parser
[commands] = parser()._subparsers._group_actions
print(json.dumps([
    f"{name} {flag} nargs={action.nargs} default={action.default}"
    for name, command in commands.choices.items()
    for action in command._actions
    for flag in action.option_strings or [action.metavar]
]))
"""
IMPORT = """
import importlib, sys
module, _, name = sys.argv[1].partition(":")
getattr(importlib.import_module(module), name)
"""


def _python(package, *words, **variables):
    env = {"PATH": os.environ["PATH"], "PYTHONPATH": str(package), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *words]
    return subprocess.run(command, env=env | variables, capture_output=True, text=True, timeout=60)


def entry_points(package):
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    groups = {"scripts": project["scripts"]} | project["entry-points"]
    return [
        f"{project['name']} {group} {name} {target}"
        for group, points in groups.items()
        for name, target in points.items()
    ]


def kernel_variables(package):
    """What a kernel gets, and what it makes of each variable of a kernelspec or a gateway."""

    def exported(**variables):
        variables = {"GIVEWAY_PROGRAM": processes.installed("giveway")} | variables
        words = ["-m", "giveway_notebook", "environment"]
        return _python(package, *words, GIVEWAY_CONFIG=os.devnull, **variables).stdout

    lines = (exported() + exported(GIVEWAY_PROGRAM=os.devnull)).splitlines()
    found = sorted({line.partition("=")[0] for line in lines})
    for variable, value, setting in [
        ("KERNEL_USERNAME", "ada", "spark.giveway.user"),
        ("JUPYTERHUB_USER", "ada", "spark.giveway.user"),
        ("GIVEWAY_CONSUMER", "research", "spark.giveway.consumer"),
        ("GIVEWAY_SHUFFLE_SERVICE", "true", "spark.shuffle.service.enabled"),
    ]:
        if f"{setting}={value}" in unquote(exported(**{variable: value})):
            found.append(f"{variable} sets {setting}")
    return found


def names(package):
    points = entry_points(package)
    targets = IMPORTED + [point.split()[-1] for point in points]
    return {
        "flags": json.loads(_python(package, "-c", LIST_FLAGS).stdout),
        "entry_points": points,
        "importable": [it for it in targets if _python(package, "-c", IMPORT, it).returncode == 0],
        "kernel_variables": kernel_variables(package),
    }
