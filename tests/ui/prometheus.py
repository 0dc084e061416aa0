"""A real Prometheus, which scrapes one `giveway ui` and evaluates a file of rules."""

import json
import urllib.parse

from harness import processes

from ui.served import request


class Prometheus:
    def __init__(self, folder, target_url, rules, every="200ms"):
        settings = {
            "global": {"scrape_interval": every, "evaluation_interval": every},
            "rule_files": [str(rules)],
            "scrape_configs": [
                {
                    "job_name": "giveway",
                    "static_configs": [{"targets": [urllib.parse.urlsplit(target_url).netloc]}],
                }
            ],
        }
        (folder / "prometheus.yml").write_text(json.dumps(settings))
        self._address = f"127.0.0.1:{processes.free_port()}"
        self._folder = folder

    def __enter__(self):
        command = ["prometheus", f"--web.listen-address={self._address}"]
        command += [f"--config.file={self._folder}/prometheus.yml"]
        command += [f"--storage.tsdb.path={self._folder}/tsdb"]
        self._process = processes.start(command, self._folder / "prometheus.log")
        return self

    def __exit__(self, *_):
        processes.stop(self._process)

    def query(self, expression):
        """The labels of each series. None while the server starts."""
        query = urllib.parse.urlencode({"query": expression})
        try:
            reply = request(f"http://{self._address}/api/v1/query?{query}")
        except ConnectionRefusedError:
            return None
        if reply.status == 503:
            return None
        assert reply.status == 200, (expression, reply.data)
        return [series["metric"] for series in json.loads(reply.data)["data"]["result"]]

    def wait_for_alerts(self, name, count, state="firing", timeout=90):
        def reached():
            found = self.query(f'ALERTS{{alertname="{name}", alertstate=~"{state}"}}')
            return found is not None and len(found) == count

        processes.wait_for(f"{count} of {name}", reached, timeout=timeout)
