"""An operator's commands, beside a fleet of real agents."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import processes


class Operator:
    """`account` is who runs the commands, if not whoever runs the test."""

    def __init__(self, fleet, board=None, account=None):
        self.fleet, self.account = fleet, account
        self.config = f'[cluster]\nurl = "{fleet.url}"\n[board]\n{board or fleet.board}'

    def run(self, *words):
        # Another account cannot reach the build or the test's folder.
        with tempfile.TemporaryDirectory() as folder:
            config, command = Path(folder, "giveway.toml"), [processes.installed("giveway")]
            config.write_text(self.config)
            if self.account:
                os.chmod(folder, 0o755)
                config.chmod(0o644)
                as_root = ["sudo"] if os.geteuid() else []
                command = [*as_root, "setpriv", "--reuid", self.account, "--reset-env"] + [
                    shutil.copy(*command, folder)
                ]
            command += [*words, "--config", config]
            return subprocess.run(command, capture_output=True, text=True)

    def __call__(self, *words):
        done = self.run(*words)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def controls(self):
        return json.loads(self("status", "--json"))["controls"]


def capped_pair(fleet, submit=None):
    """On four cores, two applications that want all are capped at two each."""
    submit = submit or fleet.submit
    pair = submit(4), submit(4)
    fleet.wait_for("two caps", lambda: [each.cap_in_force() for each in pair] == [2, 2])
    return pair


def pause_and_resume(fleet, operator, pair):
    """An agent that starts during the pause must obey it too."""
    said = operator("pause", "--reason", "an incident")
    assert "All 2 live agents have confirmed" in said
    # The orders were replaced, and did not merely run out.
    assert [each.cap for each in pair] == [None, None]
    [control] = operator.controls()
    assert (control["kind"], control["reason"]) == ("pause", "an incident")

    late, drains = fleet.submit(1), len(fleet.drains)
    fleet.wait_for("its log", lambda: control["set_by"] + " set this" in late.log.read_text())
    fleet.wait_for("its reason", lambda: "has paused sharing" in operator("status"))
    fleet.wait_for_polls(2)
    assert (late.executors, len(fleet.drains)) == ({}, drains)

    assert "has been lifted" in operator("resume")
    fleet.wait_for("its executor", lambda: late.executors)
    assert "has been lifted" in late.log.read_text()
    assert operator.controls() == []
