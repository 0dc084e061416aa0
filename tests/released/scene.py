"""A cluster that stands still, so that every release sees the same: etl holds all, notebook waits.

The drivers report values that are not the defaults, so that a member which is lost shows.
"""

import json
import socket
import subprocess
import urllib.request

from harness import fleet, processes

from released import golden

# The election's key is a digest of the master's address, so that cannot vary.
PORT = 17339
HOST = "127.0.0.1"
CONFIGURATION = (golden.INPUTS / "every-key.toml").read_text()

FACTS = {
    "age_ms": 600_000,
    "running_tasks": 1,
    "idle_for_ms": 11,
    "task_time_left_ms": 70_000,
    "spillable_bytes": 13,
    "memory_only_bytes": 14,
    "disk_bytes": 15,
    "shuffle_bytes": 16,
    "free_memory_bytes": 1 << 29,
    "free_disk_bytes": 1 << 36,
    "disk_allowance_bytes": 1 << 35,
}
ETL = {
    "user": "ada",
    "consumer": "production",
    "tags": ["nightly"],
    "priority": 7,
    "wanted": 9,
    "min_executors": 1,
    "max_executors": 20,
    "cap": 6,
    "keeps": {"shuffle": True, "disk_blocks": True, "irreplaceable_cache": True},
    "ultimatum": {"executors": ["2"], "within_ms": 90_000, "predicted": True},
    "executors": [
        {"id": "0", "facts": FACTS | {"pinned": "it runs a receiver"}},
        {
            "id": "1",
            "facts": FACTS,
            "draining": {"beneficiary": "app-gone", "elapsed_ms": 17, "recallable": True},
        },
        *({"id": str(n), "facts": FACTS} for n in range(2, 6)),
    ],
}
NOTEBOOK = {"user": "grace", "tags": ["interactive"], "wanted": 4, "executors": []}
RECLAIM = {
    "number": 1,
    "order": {
        "executor": "9",
        "node": HOST,
        "beneficiary": "app-gone",
        "reason": "fair_share",
        "price": {
            "task_wait_ms": 21,
            "task_wait_unknown": True,
            "moved_bytes": 22,
            "parked_bytes": 23,
            "lost_bytes": 24,
        },
        "migrate": True,
        "may_lose": True,
        "grace_ms": 25,
        "kill_after_grace": True,
    },
    "state": "done",
    "started_at_ms": 1_900_000_001_000,
    "elapsed_ms": 31,
    "moved_bytes": 32,
    "parked_bytes": 33,
    "lost_bytes": 34,
    "killed_tasks": 35,
    "note": "its grace ran out",
    "logged": True,
}


def get(port, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{HOST}:{port}{path}", timeout=30) as reply:
        return reply.read().decode()


class StillDriver(fleet.Driver):
    def __init__(self, number, name, application, reclaims):
        super().__init__(number, application["wanted"])
        self.name = name
        self.application = application
        self.reclaims = reclaims
        self.executors = {each["id"]: (HOST, 0) for each in application["executors"]}
        self.admin_port = None

    def listing(self):
        return super().listing() | {"name": self.name, "user": self.application["user"]}

    def report(self, master_url):
        report = super().report(master_url)
        report["application"] |= {"name": self.name} | self.application
        return report | {"reclaims": self.reclaims}


class Scene(fleet.Fleet):
    """Starts on `with`. Its board is the directory `board`, unless `board_url` names another."""

    def __init__(self, folder, board_url=None):
        super().__init__(folder, cores=0, board="")
        self._socket.close()
        self._socket = processes.wait_for(
            f"port {PORT} to be free", lambda: socket.create_server((HOST, PORT))
        )
        self.port, self.url = PORT, f"http://{HOST}:{PORT}"
        self.nodes = {HOST: len(ETL["executors"])}
        self.etl = StillDriver(0, "etl", ETL, [RECLAIM])
        self.notebook = StillDriver(1, "notebook", NOTEBOOK, [])
        self.drivers = {each.id: each for each in [self.etl, self.notebook]}
        self.board = self.folder / "board"
        self.board.mkdir()
        self.board_url = board_url or f"file://{self.board}"
        self.config = self.folder / "giveway.toml"
        self.configure(CONFIGURATION)

    def configure(self, text):
        self.config.write_text(f'{text}\n[board]\nurl = "{self.board_url}"\n')

    def start_agent(self, driver, *flags):
        control = self.folder / f"{driver.id}.json"
        control.write_text(json.dumps({"port": self.port, "token": driver.id}))
        driver.log, driver.admin_port = self.folder / f"{driver.id}.log", processes.free_port()
        command = [processes.installed("giveway"), "agent", "--attached", "--control-file", control]
        command += ["--config", self.config, "--admin-port", driver.admin_port, *flags]
        driver.agent = processes.start(command, driver.log, stdin=subprocess.PIPE)
        self._agents.append(driver.agent)

    def has_decided(self, driver):
        return "\ngiveway_agent_healthy 1" in get(driver.admin_port, "/metrics")

    def start_agents(self):
        """One after the other, so that etl's is the one that reads the master."""
        for driver in [self.etl, self.notebook]:
            self.start_agent(driver)
            self.wait_for("a decision", lambda driver=driver: self.has_decided(driver))

    def ask(self, command, *flags):
        words = [processes.installed("giveway"), command, "--json", *flags]
        words += ["--master", self.url, "--config", self.config]
        return json.loads(subprocess.check_output(words, timeout=60))

    def recording(self):
        self.ask("plan", "--record", self.folder / "recording.json")
        return json.loads((self.folder / "recording.json").read_text())

    def _obey(self, driver, orders):
        pass
