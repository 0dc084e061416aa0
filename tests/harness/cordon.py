"""What the tests of a cordon share, whichever manager runs the host."""

import json

from harness import processes

# Nothing is ever free for that many, so every idle executor is parked.
PARK_EVERYTHING = """[policy]
park_after = "2s"
idle_timeout = "2s"
headroom = { executors = 4, cores = 2, memory = "512m" }"""


class Cordon:
    """`giveway cordon --json`, while it runs."""

    def __init__(self, application, host, **environment):
        self.application = application
        cluster = application.cluster
        self.log = cluster.folder / f"cordon-{len(list(cluster.folder.glob('cordon-*')))}.log"
        command = [processes.installed("giveway"), "cordon", host, "--master", cluster.url]
        self.process = processes.start(
            [*command, "--json", "--timeout", "10m"],
            self.log,
            env=cluster.environment() | environment,
        )

    def rows(self):
        return [json.loads(line) for line in self.log.read_text().splitlines() if line[:1] == "{"]

    def most(self, what):
        return max(left[what] or 0 for row in self.rows() for left in row["applications"])

    def wait_until_it_says(self, words):
        def has_said_or_ended():
            return self.process.poll() is not None or words in self.log.read_text()

        self.application.wait_for(words, has_said_or_ended)
        assert self.process.poll() is None, self.log.read_text()

    def wait_until_safe(self):
        """Returns what the command said last."""
        try:
            self.application.wait_for("its end", lambda: self.process.poll() is not None, 600)
        finally:
            processes.stop(self.process)
        assert self.process.returncode == 0, self.log.read_text()
        *before, last = self.rows()
        assert last["safe"]
        assert not any(row["safe"] for row in before)
        return last


def park_everything(application):
    application.cluster.configure(PARK_EVERYTHING)
    [row] = application.wait_for("the ledger's line", application.reclaims)
    assert row["parked_bytes"] > 0
    application.cluster.configure()
    application.wait_for("the executor to exit", lambda: not application.executors())


def assert_nothing_was_lost(application):
    assert not any(row["lost_bytes"] for row in application.record()["reclaims"])
