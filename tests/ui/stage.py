"""A made-up cluster, for sizes and faults that real ones do not offer: a master and its board."""

import collections
import dataclasses
import json
import threading
import time

from harness import fakes

MIB_A_CORE = 4096


@dataclasses.dataclass
class Actor:
    """An application with executors of two cores. `agent` is as in `giveway status`."""

    id: str
    name: str
    user: str
    wanted: int
    consumer: str = ""
    agent: str = "live"
    fixed: str = ""  # why its driver gives nothing back
    hosts: list = dataclasses.field(default_factory=list)  # one for each executor
    reclaims: list = dataclasses.field(default_factory=list)

    def listed(self):
        sizes = {"cores": 2 * len(self.hosts), "memoryperexecutor": MIB_A_CORE}
        return {"id": self.id, "name": self.name, "user": self.user, "starttime": 1} | sizes

    def page(self):
        columns = "".join(
            f"<th>{title}</th>" for title in ["ExecutorID", "Worker", "Cores", "Memory", "State"]
        )
        rows = "".join(
            f"<tr><td>{n}</td><td>{host}</td><td>2</td><td>{MIB_A_CORE}</td><td>RUNNING</td></tr>"
            for n, host in enumerate(self.hosts)
        )
        return (
            f"<li><strong>Executor Limit:</strong> {self.wanted or 0}</li>"
            "<li><strong>Cores:</strong> Unlimited</li>"
            f"<a>Executor Summary</a><thead>{columns}</thead><tbody>{rows}</tbody></table>"
        )

    def reported(self):
        """As its driver tells it."""
        facts = {"running_tasks": 2 if self.wanted else 0}
        return {
            "id": self.id,
            "submitted_ms": 1,
            "consumer": self.consumer,
            "wanted": self.wanted,
            "fixed": self.fixed,
            "executor_size": {"millicores": 2000},
            "executors": [{"id": str(n), "facts": facts} for n in range(len(self.hosts))],
        }


class Stage:
    """Hosts are 127.0.0.1, 127.0.0.2 and so on. Changes show as a whole, at `publish`."""

    def __init__(self, folder, hosts=1, cores=8):
        self.hosts = [f"127.0.0.{n + 1}" for n in range(hosts)]
        self.cores = cores
        self.config = folder / "giveway.toml"
        self.board = folder / "board"
        self.plan_hash = ""
        self.actors = []
        self.away = False
        self.pages_asked = 0
        self._added = 0
        self._replies = {}
        self._records = {}
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._heart = threading.Thread(target=self._beat)
        self.board.mkdir()
        self.configure("")

    def __enter__(self):
        self._master = fakes.Relay(None)
        self._master.answer = self._answer
        self.url = self._master.url
        self.publish()
        self._heart.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._heart.join()
        self._master.__exit__()

    def configure(self, text):
        self.config.write_text(f'{text}\n[board]\nurl = "file://{self.board}"\n')

    def add(self, name, user, holds, wanted, **more):
        self._added += 1
        self.actors.append(Actor(f"app-{self._added:04}", name, user, wanted, **more))
        self.grow(self.actors[-1], holds)
        return self.actors[-1]

    def grow(self, actor, executors):
        load = collections.Counter(host for each in self.actors for host in each.hosts)
        room = [host for host in self.hosts for _ in range(self.cores // 2 - load[host])]
        assert len(room) >= executors, "the stage is full"
        actor.hosts += room[:executors]

    def give(self, donor, taker, reason="fair_share", **outcome):
        """Moves one executor, and writes that in the donor's ledger."""
        taker.hosts.append(donor.hosts.pop())
        order = {"executor": str(len(donor.hosts)), "node": taker.hosts[-1], "reason": reason}
        reclaim = {
            "number": len(donor.reclaims) + 1,
            "order": order | {"beneficiary": taker.id},
            "state": "done",
            "started_at_ms": int(time.time() * 1000) - outcome.get("elapsed_ms", 0),
            "logged": True,
        }
        donor.reclaims.append(reclaim | outcome)

    def publish(self):
        size = {"cores": self.cores, "memory": self.cores * MIB_A_CORE}
        state = {
            "status": "ALIVE",
            "workers": [{"id": host, "host": host, "state": "ALIVE"} | size for host in self.hosts],
            "activeapps": [actor.listed() for actor in self.actors],
        }
        pages = {f"/app/?appId={actor.id}": actor.page() for actor in self.actors}
        with self._lock:
            self._records = {
                actor.id: {
                    "version": 1,
                    "plan_hash": "another" if actor.agent == "other_plan" else self.plan_hash,
                    "application": actor.reported(),
                    "reclaims": list(actor.reclaims),
                }
                for actor in self.actors
                if actor.agent != "none"
            }
            self._write_records()
            self._replies = pages | {"/json/": json.dumps(state)}

    def _answer(self, path):
        if self.away:
            return None
        self.pages_asked += path != "/json/"
        return self._replies.get(path, "<strong>State:</strong> FINISHED</li>").encode()

    def _write_records(self):
        for application, record in self._records.items():
            draft = self.board / "draft"
            draft.write_text(json.dumps(record | {"sequence": time.time_ns() // 10**6}))
            draft.replace(self.board / f"giveway@{application}@0.json")

    def _beat(self):
        while not self._ended.wait(1):
            with self._lock:
                self._write_records()
