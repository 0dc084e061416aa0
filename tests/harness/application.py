"""A PySpark driver that runs workloads on request, like a notebook's kernel."""

import collections
import contextlib
import itertools
import json
import os
import re
import signal
from pathlib import Path

from harness import processes

PROGRAM = Path(__file__).with_name("workloads.py")


class Job:
    def __init__(self, application, path):
        self.application = application
        self.path = path

    def done(self):
        if self.application.process.poll() is not None and not self.path.exists():
            raise RuntimeError(f"the driver exited:\n{self.application.log()[-4000:]}")
        return self.path.exists()

    def outcome(self, timeout=300):
        processes.wait_for(f"the result in {self.path}", self.done, timeout)
        outcome = json.loads(self.path.read_text())
        assert "error" not in outcome, outcome["error"]
        return outcome

    def result(self, timeout=300):
        return self.outcome(timeout)["result"]

    def seconds(self, timeout=300):
        """From submission to result, measured in the driver."""
        return self.outcome(timeout)["seconds"]


class Application:
    def __init__(self, cluster, folder, launcher):
        self.cluster = cluster
        self.folder = folder
        self._numbers = itertools.count()
        # spark-submit does not pass its standard input on to Python.
        os.mkfifo(folder / "requests")
        self._requests = open(folder / "requests", "r+b", buffering=0)  # noqa: SIM115
        self.process = processes.start(
            [*launcher, PROGRAM, folder],
            folder / "driver.log",
            env=cluster.environment(),
            cwd=folder,
        )
        self._started = self.start("identity")

    @property
    def id(self):
        """Waits for the driver to register."""
        return self._started.result()["id"]

    @property
    def ui_url(self):
        return self._started.result()["ui_url"]

    def start(self, workload, **arguments):
        """Runs one of the functions in workloads.py, beside any that still run."""
        path = self.folder / f"{next(self._numbers)}-{workload}.json"
        request = {"workload": workload, "arguments": arguments, "reply_to": str(path)}
        self._requests.write(json.dumps(request).encode() + b"\n")
        return Job(self, path)

    def run(self, workload, **arguments):
        return self.start(workload, **arguments).result()

    def hurry(self, label="busy"):
        """Makes the remaining tasks of that workload skip their sleep."""
        (self.folder / f"{label}.hurry").touch()

    def computed(self, label):
        """How often each partition was begun, by the line that its task appends."""
        marks = self.folder / f"{label}.computed"
        return collections.Counter(marks.read_text().split() if marks.exists() else [])

    def recomputed(self, label):
        return sum(times - 1 for times in self.computed(label).values())

    def cores(self):
        return self.cluster.cores(self)

    def wait_for(self, what, condition, timeout=240):
        """Gives up at once if the plugin reports a fault in any application."""

        def checked():
            for each in self.cluster.applications:
                if each.process.returncode is None:
                    assert each.process.poll() is None, each.log()[-4000:]
                    assert "failed; the job goes on" not in each.log() + self.cluster.executor_logs(
                        each
                    )
                    assert not each.reclaims("refused")
            return condition()

        return processes.wait_for(what, checked, timeout)

    def wait_for_cores(self, cores, timeout=240):
        what = f"{self.folder.name} to hold {cores} cores"
        self.wait_for(what, lambda: self.cores() == cores, timeout)

    def wait_for_tasks(self, count, label="busy"):
        """Until `count` more tasks have begun."""
        goal = self.computed(label).total() + count
        self.wait_for(f"{count} more tasks", lambda: self.computed(label).total() >= goal)

    def executors(self):
        """{executor id: process id}"""
        running = self.cluster.executor_processes().items()
        return {executor: pid for (owner, executor), pid in running if owner == self.id}

    def agent(self):
        """The process id of the agent that this driver started, if one runs."""
        started = processes.children(self.process.pid).items()
        return next((pid for pid, words in started if "--attached" in words), None)

    def record(self):
        return self.cluster.record(self)

    def wait_until(self, what, condition):
        """Until its agent reports an application for which `condition` holds."""
        self.wait_for(what, lambda: (now := self.record()) and condition(now["application"]))

    def wait_until_settled(self, executors):
        """Until that many executors are up and have reported."""
        self.wait_until(
            f"{executors} running executors",
            lambda now: [bool(e["facts"]) for e in now["executors"]].count(True) == executors,
        )

    def facts(self, name):
        """That fact of each executor, as its agent last reported."""
        executors = (self.record() or {}).get("application", {}).get("executors", [])
        return [each["facts"][name] for each in executors if each["facts"]]

    def wait_for_running(self, tasks):
        self.wait_for(f"{tasks} running tasks", lambda: sum(self.facts("running_tasks")) == tasks)

    def wait_for_rounds(self, count):
        """Until its agent has decided `count` more times."""
        goal = processes.wait_for("a record", self.record)["sequence"] + count
        processes.wait_for("the agent's rounds", lambda: self.record()["sequence"] >= goal)

    def reclaims(self, state="done"):
        """From the ledger's lines in the driver's log."""
        rows = [json.loads(row) for row in re.findall(r"Giveway: reclaim (\{.*\})", self.log())]
        return [row for row in rows if row["state"] == state]

    def log(self):
        return (self.folder / "driver.log").read_text(errors="replace")

    def stop(self):
        """Lets the program end by itself, and returns its exit status."""
        self._requests.close()
        return self.process.wait(timeout=240)

    def kill(self):
        self._requests.close()
        if self.process.returncode is None:
            # An agent that a test has frozen would never see its driver end.
            if agent := self.agent():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(agent, signal.SIGCONT)
            processes.stop(self.process)
