"""Preemption as YARN does it, for comparison: after 15 s of want, the youngest executors die.

A standalone master would hand the freed cores straight back to the older application, which YARN
does not. So this also caps the applications, through the plugin, with no agent running.
"""

import contextlib
import json
import os
import signal
import time
import urllib.request

WAIT_BEFORE_KILL_S = 15


def settings(control_file):
    return {
        "spark.giveway.startAgent": False,
        "spark.giveway.controlFile": control_file,
        "spark.shuffle.service.fetch.rdd.enabled": False,
        "spark.task.maxFailures": 20,  # YARN's kills are not held against a task
    }


def ask(control_file, route, body=None):
    control = json.loads(control_file.read_text())
    request = urllib.request.Request(
        f"http://127.0.0.1:{control['port']}/v1/{route}",
        json.dumps(body).encode() if body else None,
        {"Authorization": f"Bearer {control['token']}"},
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def fair_shares(demands, slots):
    shares = dict.fromkeys(demands, 0)
    for _ in range(slots):
        if short := [name for name in demands if shares[name] < demands[name]]:
            shares[min(short, key=shares.get)] += 1
    return shares


class BlindKiller:
    def __init__(self, slots):
        self.slots = slots
        self.short_since = {}

    def step(self, applications):
        """`applications` maps each running one to its control file."""
        reports = {app: ask(file, "report") for app, file in applications.items()}
        held = {app: app.cores() // 2 for app in applications}
        # A manager cannot tell an idle executor from a busy one.
        demands = {app: max(held[app], reports[app]["application"]["wanted"]) for app in held}
        shares = fair_shares(demands, self.slots)
        now = time.monotonic()
        self.short_since = {a: self.short_since.get(a, now) for a in held if held[a] < shares[a]}
        for app, file in applications.items():
            cap = shares[app] if self.short_since else None
            ask(
                file,
                "orders",
                {"report_clock_ms": reports[app]["clock_ms"], "cap": cap, "logged": []},
            )

        starved = [a for a, since in self.short_since.items() if now - since > WAIT_BEFORE_KILL_S]
        donor = max(held, key=lambda app: held[app] - shares[app], default=None)
        if starved and sum(held.values()) == self.slots and (running := donor.executors()):
            with contextlib.suppress(ProcessLookupError):
                os.kill(running[max(running, key=int)], signal.SIGKILL)
