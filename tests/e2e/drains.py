"""What the tests of drains share."""

import json

from harness.plugin import Plugin
from harness.processes import wait_for


def limit(cluster, cores, more=""):
    """A plan under which the consumer "small" must shrink, with no second application needed."""
    cluster.configure(f"[consumer.small]\nmax = {{ cores = {cores} }}\n{more}")


def lift_limit(cluster):
    cluster.configure("[consumer.small]")


def start_with(cluster, executors, conf=None, **options):
    lift_limit(cluster)
    ours = {
        "spark.dynamicAllocation.initialExecutors": executors,
        "spark.giveway.consumer": "small",
    }
    job = cluster.submit("job", ours | (conf or {}), **options)
    job.wait_until_settled(executors)
    return job


def draining(job):
    """Waits for a drain that waits, and returns its executor's id."""

    def find():
        executors = job.record()["application"]["executors"]
        return [
            e["id"] for e in executors if e["facts"] and (e["draining"] or {}).get("recallable")
        ]

    return wait_for("a drain that waits", find)[0]


class ByHand:
    """An application whose agent is the test, which so chooses the executor and the moment."""

    def __init__(self, cluster, executors, conf=None, **options):
        ours = {
            "spark.dynamicAllocation.initialExecutors": executors,
            "spark.dynamicAllocation.executorIdleTimeout": "1h",
            "spark.giveway.startAgent": False,
        }
        self.job = cluster.submit("job", ours | (conf or {}), **options)
        self.plugin = Plugin(self.job)
        self.cap = executors
        self.holds = []
        self.wait_for("its executors", lambda: len(self.facts()) == executors)

    def facts(self):
        executors = self.plugin.report()["application"]["executors"]
        return {e["id"]: e["facts"] for e in executors if e.get("facts")}

    def mark(self, executor):
        """What the report says of its drain; empty if there is none."""
        executors = self.plugin.report()["application"]["executors"]
        return next((e["draining"] for e in executors if e["id"] == executor), None) or {}

    def wait_for(self, what, condition):
        """Renews the lease meanwhile, and gives up at once if a workload has failed."""

        def renewed():
            for outcome in self.job.folder.glob("*.json"):
                assert "error" not in (ended := json.loads(outcome.read_text())), ended["error"]
            self.plugin.order(cap=self.cap, holds=self.holds)
            return condition()

        return wait_for(what, renewed)

    def drain(self, executor, **order):
        self.cap = len(self.facts()) - 1
        drain = {"executor": executor, "migrate": True} | order
        self.plugin.order(cap=self.cap, drains=[drain], holds=self.holds)

    def recall(self, executor):
        self.cap += 1
        self.plugin.order(cap=self.cap, recalls=[{"executor": executor}])
        return self.outcome()

    def row(self):
        return self.plugin.report()["reclaims"][-1]

    def outcome(self):
        self.wait_for("the drain's end", lambda: self.row()["state"] not in ("waiting", "saving"))
        return self.row()
