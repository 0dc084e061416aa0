"""Real agents by the hundred, beside a model of a standalone master and its drivers.

The model is one event loop. Its tasks take two seconds, and its executors start and drain at once.
"""

import asyncio
import collections
import concurrent.futures
import contextlib
import itertools
import json
import socket
import subprocess
import threading
import time
from pathlib import Path

from harness import processes

NODE_CORES = 8
CAP_LEASE = 10
DRAIN_SECONDS = 0.1
COLUMNS = ["ExecutorID", "Worker", "Cores", "Memory", "State"]


def milliseconds_since(moment):
    return int((time.monotonic() - moment) * 1000)


class Driver:
    """Its executors have one core each."""

    def __init__(self, number, wanted, account="root"):
        self.id = f"app-20300101000000-{number:04}"
        self.submitted_ms = 1_900_000_000_000 + number
        self.account = account
        self.wanted = wanted
        self.executors = {}  # {id: (node, when it started)}
        self.numbers = itertools.count()
        self.draining = {}  # {executor id: (order, when it came)}
        self.cap = None
        self.ordered_at = 0
        self.events = 0
        self.listeners = []
        self.agent = None
        self.log = None
        self.paused = False

    def cap_in_force(self):
        return self.cap if time.monotonic() - self.ordered_at < CAP_LEASE else None

    def requested(self):
        cap = self.cap_in_force()
        return self.wanted if cap is None else min(self.wanted, cap)

    def ring(self):
        self.events += 1
        while self.listeners:
            self.listeners.pop()({"count": self.events})

    def executor_report(self, name):
        report = {"id": name}
        if name in self.executors:
            age = milliseconds_since(self.executors[name][1])
            report["facts"] = {"age_ms": age, "running_tasks": 1}
            report["facts"] |= {"task_time_left_ms": 2000 - age % 2000, "free_disk_bytes": 1 << 36}
        if name in self.draining:
            order, since = self.draining[name]
            report["draining"] = {"beneficiary": order["beneficiary"]}
            report["draining"]["elapsed_ms"] = milliseconds_since(since)
        return report

    def report(self, master_url):
        application = {
            "id": self.id,
            "user": self.id,
            "executor_size": {"millicores": 1000, "memory_mib": 1024},
            "wanted": self.wanted,
            "cap": self.cap_in_force(),
            "keeps": {"shuffle": True},
            "executors": [self.executor_report(name) for name in self.executors | self.draining],
        }
        master = {"manager_urls": [master_url], "manager_kind": "standalone"}
        return {
            "version": 1,
            "clock_ms": milliseconds_since(0),
            "application": application,
        } | master

    def listing(self):
        listing = {
            "id": self.id,
            "name": self.id,
            "user": self.account,
            "cores": len(self.executors),
        }
        return listing | {"starttime": self.submitted_ms, "memoryperexecutor": 1024}

    def page(self):
        rows = [[name, node, 1, 1024, "RUNNING"] for name, (node, _) in self.executors.items()]
        cells = ["".join(f"<td>{cell}</td>" for cell in row) for row in rows]
        return (
            "<li><strong>Cores:</strong> Unlimited </li>"
            f"<li><strong>Executor Limit: </strong>{self.requested()}</li><a>Executor Summary</a>"
            f"<table><thead>{''.join(f'<th>{column}</th>' for column in COLUMNS)}</thead>"
            f"<tbody>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbody></table>"
        )


class _Connection(asyncio.Protocol):
    def __init__(self, answer):
        self.answer = answer
        self.received = b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.received += data
        head, whole, body = self.received.partition(b"\r\n\r\n")
        request, *lines = head.decode().split("\r\n")
        headers = dict(line.partition(": ")[::2] for line in lines)
        if whole and len(body) >= int(headers.get("Content-Length", 0)):
            self.received = b""
            token = headers.get("Authorization", "").removeprefix("Bearer ")
            self.answer(request.split()[1], token, body, self.reply)

    def reply(self, content):
        """None hangs up."""
        if content is None:
            self.transport.close()
            return
        body = (content if isinstance(content, str) else json.dumps(content)).encode()
        if not self.transport.is_closing():
            self.transport.write(
                b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body) + body
            )


class Fleet:
    """Starts on `with`. `board` is the text of the agents' [board] table."""

    def __init__(self, folder, cores, board):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True)
        self.board = board
        starts = range(0, cores, NODE_CORES)
        self.nodes = {f"worker-{at}": min(NODE_CORES, cores - at) for at in starts}
        self.free = dict(self.nodes)
        self.drivers = {}
        self.drains = []  # (when, donor's id, beneficiary's id)
        self.master_requests = collections.Counter()
        self._numbers = itertools.count()
        self._agents = []
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=4096)
        self.port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        listening = self._loop.create_server(
            lambda: _Connection(self._answer), sock=self._socket, backlog=4096
        )
        self._loop.run_until_complete(listening)
        self._loop.call_soon(self._tick)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        for agent in self._agents:
            agent.kill()
        for agent in self._agents:
            agent.wait()
            agent.stdin.close()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._socket.close()

    def register(self, wanted, at_first=None, account="root"):
        """A driver with no agent yet, which takes free room for `at_first` executors."""
        driver = Driver(next(self._numbers), wanted if at_first is None else at_first, account)

        def arrive():
            self.drivers[driver.id] = driver
            self._grant(driver)
            driver.wanted = wanted

        self._in_loop(arrive)
        return driver

    def start_agent(self, driver, board=None):
        control, config = (self.folder / f"{driver.id}.{ending}" for ending in ["json", "toml"])
        control.write_text(json.dumps({"port": self.port, "token": driver.id}))
        config.write_text(f"[board]\n{board or self.board}")
        command = [processes.installed("giveway"), "agent", "--attached"]
        command += ["--control-file", control, "--config", config]
        driver.log = self.folder / f"{driver.id}.log"
        # An attached agent ends when its input closes, so none can outlive this process.
        with open(driver.log, "ab") as log:
            driver.agent = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, process_group=0
            )
        self._agents.append(driver.agent)
        return driver

    def submit(self, wanted, **options):
        return self.start_agent(self.register(wanted), **options)

    def want(self, driver, executors):
        def change():
            driver.wanted = executors
            driver.ring()
            self._schedule()

        self._in_loop(change)

    def finish(self, driver):
        def leave():
            del self.drivers[driver.id]
            for node, _ in driver.executors.values():
                self.free[node] += 1
            self._schedule()

        driver.agent.terminate()
        self._in_loop(leave)

    def wait_for(self, what, condition, timeout=60):
        """Gives up at once if an agent has failed."""

        def checked():
            for driver in list(self.drivers.values()):
                if driver.agent and driver.agent.poll() not in (None, -9):
                    raise AssertionError(f"an agent has ended:\n{driver.log.read_text()}")
            return condition()

        return processes.wait_for(what, checked, timeout)

    def wait_for_polls(self, count):
        goal = self.master_requests["/json/"] + count
        self.wait_for(f"{count} more polls", lambda: self.master_requests["/json/"] >= goal)

    def _in_loop(self, change):
        done = concurrent.futures.Future()
        self._loop.call_soon_threadsafe(lambda: done.set_result(change()))
        done.result(timeout=60)

    def _tick(self):
        self._schedule()
        self._loop.call_later(0.5, self._tick)

    def _schedule(self):
        """As the master does: the oldest first."""
        if any(self.free.values()):
            for driver in self.drivers.values():
                self._grant(driver)

    def _grant(self, driver):
        while len(driver.executors) < driver.requested() and any(self.free.values()):
            node = max(self.free, key=self.free.get)
            self.free[node] -= 1
            driver.executors[str(next(driver.numbers))] = (node, time.monotonic())
            driver.ring()

    def _answer(self, path, token, body, reply):
        if not path.startswith("/v1/"):
            return reply(self._master_page(path))
        driver = self.drivers.get(token)
        if driver is None:
            return reply(None)
        if driver.paused:
            return None
        if path == "/v1/report":
            return reply(driver.report(self.url))
        if path == "/v1/orders":
            self._obey(driver, json.loads(body))
            return reply({})
        if json.loads(body)["count"] != driver.events:
            return reply({"count": driver.events})
        driver.listeners.append(reply)
        return self._loop.call_later(20, self._release, driver, reply, driver.events)

    def _release(self, driver, listener, events):
        if driver.events == events:
            with contextlib.suppress(ValueError):
                driver.listeners.remove(listener)
                listener({"count": events})

    def _master_page(self, path):
        route, _, application = path.partition("?appId=")
        self.master_requests[route] += 1
        if route == "/app/":
            driver = self.drivers.get(application)
            return driver.page() if driver else "<strong>State:</strong> FINISHED</li>"
        workers = [
            {"id": node, "host": node, "cores": cores, "memory": cores * 1024, "state": "ALIVE"}
            for node, cores in self.nodes.items()
        ]
        listed = [driver.listing() for driver in self.drivers.values()]
        return {"status": "ALIVE", "workers": workers, "activeapps": listed}

    def _obey(self, driver, orders):
        changed = driver.cap_in_force() != orders["cap"]
        driver.cap, driver.ordered_at = orders["cap"], orders["report_clock_ms"] / 1000
        for order in orders["drains"]:
            name = order["executor"]
            if name in driver.executors and name not in driver.draining:
                driver.draining[name] = (order, time.monotonic())
                self.drains.append((time.monotonic(), driver.id, order["beneficiary"]))
                self._loop.call_later(DRAIN_SECONDS, self._remove, driver, name)
                driver.ring()
        if changed:
            self._schedule()

    def _remove(self, driver, name):
        if driver.id in self.drivers:
            self.free[driver.executors.pop(name)[0]] += 1
            self._loop.call_later(30, driver.draining.pop, name)
            driver.ring()
            self._schedule()
