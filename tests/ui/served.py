"""A running `giveway ui`, and what is served over HTTP."""

import http.client
import json
import re
import subprocess
import urllib.parse

from harness import processes
from prometheus_client.parser import text_string_to_metric_families

HOSTILE_NAMES = [
    "<script>alert(1)</script>",
    "\"'><img src=x onerror=alert(2)>",
    'two\nlines"} 1\ngiveway_forged 1',
    "\x1b[2J\x1b]0;title\x07\x9b31m\r",
    "back\\slash\\",
    "\u202eright to left",
    "__proto__",
]


def shown(name):
    """With its control characters spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)


def request(url, method="GET", **headers):
    """The reply, whatever its status, with its body as `data`."""
    parts = urllib.parse.urlsplit(url)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    try:
        connection.request(method, f"{parts.path}?{parts.query}".rstrip("?"), headers=headers)
        reply = connection.getresponse()
        reply.data = reply.read()
        return reply
    finally:
        connection.close()


def admin_url(log):
    """Where an agent's log says that it listens."""
    found = processes.wait_for("a port", lambda: re.search(r"(http\S+)/metrics", log.read_text()))
    return found[1]


class Scrape:
    """One reading of /metrics, by Prometheus's own parser."""

    def __init__(self, url):
        self.text = request(f"{url}/metrics").data.decode()
        families = text_string_to_metric_families(self.text)
        self.samples = [sample for family in families for sample in family.samples]

    def __call__(self, metric, /, **labels):
        """The sum of the samples that carry these labels; None if there is none."""
        named = (sample for sample in self.samples if sample.name == metric)
        values = [sample.value for sample in named if labels.items() <= sample.labels.items()]
        return sum(values) if values else None


class Ui:
    def __init__(self, master_url, config, *flags, interval=0.2, before=(), port=0):
        self.log = config.with_name("ui.log")
        self._command = [*before, processes.installed("giveway"), "ui", "--port", port]
        self._command += [
            "--interval",
            interval,
            "--master",
            master_url,
            "--config",
            config,
            *flags,
        ]

    def __enter__(self):
        self.process = processes.start(self._command, self.log, stdout=subprocess.PIPE)
        self.url = self.process.stdout.readline().decode().rstrip("/\n")
        assert self.url, self.log.read_text()
        return self

    def __exit__(self, *_):
        processes.stop(self.process)
        self.process.stdout.close()

    def state(self):
        return json.loads(request(f"{self.url}/state").data)

    def metrics(self):
        return Scrape(self.url)

    def wait_for(self, what, condition):
        def checked():
            assert self.process.poll() is None, self.log.read_text()
            return condition()

        return processes.wait_for(what, checked, timeout=60)

    def wait_for_metric(self, value, metric, /, **labels):
        what = f"{metric} {labels} to be {value}"
        self.wait_for(what, lambda: self.metrics()(metric, **labels) == value)

    def wait_for_readings(self, count):
        for _ in range(count):
            last = self.state()["seen_at_ms"]
            self.wait_for(
                "another reading", lambda last=last: self.state()["seen_at_ms"] > last + 50
            )

    def wait_for_chart(self, seconds):
        """Until that much more history is there."""
        goal = len(self.state()["chart"]["capacity"]) + seconds
        self.wait_for("history", lambda: len(self.state()["chart"]["capacity"]) >= goal)
