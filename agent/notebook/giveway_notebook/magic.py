"""%giveway"""

from __future__ import annotations

import getpass
import os
import threading
import uuid
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

from . import driver, standing
from .environment import kernel_user
from .program import GivewayError, ask
from .report import Report

TIMEOUT_SECONDS = 30
WATCH_SECONDS = 3


def register(shell: InteractiveShell) -> None:
    watcher = Watcher(shell)

    def giveway(line: str) -> None:
        """Shows your share of the cluster, what this kernel gave to whom, whether its cache is
        parked, and why it waits.

        %giveway          now
        %giveway watch    from now on, under any cell for as long as it waits for executors
        %giveway unwatch  no longer
        """
        word = line.strip().lower()
        if word in ("watch", "unwatch"):
            watcher.enabled = word == "watch"
        elif word:
            raise UsageError("use %giveway, %giveway watch or %giveway unwatch")
        else:
            shell.display_pub.publish(make_report()[0].bundle())

    shell.register_magic_function(giveway)
    shell.events.register("pre_run_cell", watcher.begin)
    shell.events.register("post_run_cell", watcher.end)


def make_report() -> tuple[Report, bool]:
    """The report, and whether this kernel waits for executors."""
    env = dict(os.environ)
    try:
        here = driver.ask()
    except Exception as error:  # py4j's types cannot be named without importing it
        return Report({"Giveway": f"cannot ask this kernel's Spark driver: {error}"}), False
    if here is None or not here.has_plugin:
        off = env.get("GIVEWAY_OFF") or (here and (here.off or standing.NOT_LOADED))
        if off:
            return Report({"Giveway": f"is off in this kernel: {off}"}), False
    if here is not None:
        named = {"GIVEWAY_PROGRAM": here.program, "GIVEWAY_CONFIG": here.config}
        env.update({name: value for name, value in named.items() if value})
    try:
        status = ask(["status", "--json"], env, TIMEOUT_SECONDS)
        if "users" not in status:
            raise GivewayError("giveway is older than this giveway-notebook: upgrade it")
    except GivewayError as error:
        facts = {"Cluster": f"unknown: {error}"}
        if here is None:
            facts = {"This kernel": "has no Spark session; it shares once it has one", **facts}
        elif here.off:
            facts["Not sharing"] = here.off
        return Report(facts), False
    mine = standing.own_application(status, here)
    report = standing.describe(status, here, kernel_user(env) or getpass.getuser())
    return report, mine is not None and standing.is_waiting(mine)


class Watcher:
    """A kernel runs no magic while a cell waits, which is when its user wants to know why."""

    def __init__(self, shell: InteractiveShell) -> None:
        self.enabled = False
        self._shell = shell
        self._lock = threading.Lock()
        self._cell_ended = threading.Event()
        self._display_id = ""  # of this cell's report, once there is one

    def begin(self, *_: Any) -> None:
        self.end()
        if self.enabled:
            self._cell_ended = threading.Event()
            threading.Thread(target=self._watch, args=(self._cell_ended,), daemon=True).start()

    def end(self, *_: Any) -> None:
        with self._lock:
            self._cell_ended.set()
            self._show(None)
            self._display_id = ""

    def _watch(self, cell_ended: threading.Event) -> None:
        while not cell_ended.wait(WATCH_SECONDS):
            if driver.spark_context() is None:
                continue
            report, waits = make_report()
            with self._lock:
                if not cell_ended.is_set():
                    self._show(report if waits else None)

    def _show(self, report: Report | None) -> None:
        shown = bool(self._display_id)
        if report is not None or shown:
            self._display_id = self._display_id or uuid.uuid4().hex
            bundle = report.bundle() if report else {"text/plain": "", "text/html": ""}
            transient = {"display_id": self._display_id}
            self._shell.display_pub.publish(bundle, transient=transient, update=shown)
