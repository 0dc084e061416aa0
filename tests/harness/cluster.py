"""A private standalone Spark cluster on loopback."""

import contextlib
import json
import shutil
import tempfile
import urllib.request
from pathlib import Path

from harness import processes
from harness.sidecar import Sidecar
from harness.testbed import Testbed

PARK_SOON = '[policy]\npark_after = "2s"\nidle_timeout = "2s"'


def get(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=60) as reply:
        return reply.read().decode()


@contextlib.contextmanager
def scratch_cluster(kind=None, shortcuts=True, **shape):
    """A cluster whose files are removed afterwards, unless something went wrong."""
    folder = Path(tempfile.mkdtemp(prefix="giveway-"))
    cluster = (kind or Cluster)(folder / "cluster", **shape)
    cluster.shortcuts = shortcuts
    with cluster:
        yield cluster
    shutil.rmtree(folder, ignore_errors=True)


class Cluster(Testbed):
    """`workers` lists each one's cores; they are hosts 127.0.0.1, 127.0.0.2 and so on.

    `service` is "sidecar", "spark" for Spark's own shuffle service, or None.
    `gpus` gives hosts a number of made-up GPUs.
    """

    def __init__(
        self, folder, workers=(8,), service="sidecar", spark_home=None, secret=None, gpus=None
    ):
        super().__init__(folder, service, spark_home, secret)
        self.workers = {f"127.0.0.{n}": cores for n, cores in enumerate(workers, 1)}
        self.gpus = gpus or {}
        self.port, self.ui_port = processes.free_port(), processes.free_port()
        self.url = f"http://127.0.0.1:{self.ui_port}"

    def settings(self):
        return super().settings() | {"spark.master": f"spark://127.0.0.1:{self.port}"}

    def cores(self, application):
        listed = self.state()["activeapps"]
        return sum(app["cores"] for app in listed if app["id"] == application.id)

    def state(self):
        return json.loads(get(f"{self.url}/json/"))

    def clear(self):
        """Ends every application, and waits until their executors are gone."""
        for application in self.applications:
            application.kill()
        processes.wait_for("an empty cluster", lambda: not self.state()["activeapps"])
        processes.wait_for("executors to exit", lambda: not self.executor_processes())
        self.configure()

    def add_worker(self, cores):
        """Returns its host, before the master knows of it."""
        host = f"127.0.0.{len(self.workers) + 1}"
        self.workers[host] = cores
        self._start_sidecar(host)
        self._worker_processes.append(self._worker(host, cores))
        return host

    def remove_worker(self, host):
        processes.stop(self._worker_processes[list(self.workers).index(host)])

    def switch_off(self, host):
        index = list(self.workers).index(host)
        self.sidecars[index].kill()
        processes.stop(self._worker_processes.pop(index))
        # Not the whole folder, which the drivers share with the first host.
        for files in (self.folder / host / "local").glob("*/executor-*"):
            shutil.rmtree(files)

    def executor_processes(self):
        """{(application id, executor id): process id}"""
        found = {}
        for worker in self._worker_processes:
            found |= processes.executors_among(processes.children(worker.pid))
        return found

    def executor_folder(self, application, executor):
        [folder] = self.folder.glob(f"*/work/{application.id}/{executor}")
        return folder

    def hosts(self, application):
        """{executor id: host}, of those that run."""
        folders = (self.executor_folder(application, each) for each in application.executors())
        return {folder.name: folder.parents[2].name for folder in folders}

    def executor_logs(self, application):
        logs = self.folder.glob(f"*/work/{application.id}/*/stderr")
        return "".join(log.read_text(errors="replace") for log in logs)

    def _start(self):
        self._start_masters()
        for host in self.workers:
            self._start_sidecar(host)
        processes.wait_for("the master", self.state)
        self._worker_processes = [self._worker(*worker) for worker in self.workers.items()]
        processes.wait_for("workers", lambda: self.state()["aliveworkers"] == len(self.workers))

    def _start_sidecar(self, host):
        if self.service != "sidecar":
            return
        home = self.folder / host
        properties = home / "sidecar.conf"
        home.mkdir()
        properties.write_text("".join(f"{k} {v}\n" for k, v in self.security.items()))
        flags = ["--properties-file", properties]
        sidecar = Sidecar(home / "sidecar", [home / "local"], host, self.shuffle_port, flags=flags)
        self.sidecars.append(self._daemons.enter_context(sidecar))

    def _start_masters(self):
        self.master_process = self._master(self.port, self.ui_port)

    def _master(self, port, ui_port, settings=None):
        settings = {"spark.master.rest.enabled": "false"} | (settings or {})
        flags = ["--port", port, "--webui-port", ui_port]
        return self._daemon("master.Master", "127.0.0.1", flags, settings)

    def _worker(self, host, cores):
        flags = ["--cores", cores, "--memory", "4g", "--webui-port", processes.free_port()]
        flags += ["--work-dir", self.folder / host / "work", self.settings()["spark.master"]]
        settings = {
            "spark.shuffle.service.enabled": self.service == "spark",
            "spark.shuffle.service.port": self.shuffle_port,
            "spark.shuffle.service.fetch.rdd.enabled": True,
        }
        if count := self.gpus.get(host):
            found = json.dumps({"name": "gpu", "addresses": [str(n) for n in range(count)]})
            script = self.folder / f"find-gpus-{host}.sh"
            script.write_text(f"#!/bin/sh\necho '{found}'\n")
            script.chmod(0o755)
            settings["spark.worker.resource.gpu.amount"] = count
            settings["spark.worker.resource.gpu.discoveryScript"] = script
        return self._daemon("worker.Worker", host, flags, settings)

    def _daemon(self, kind, host, flags, settings):
        options = " ".join(f"-D{key}={value}" for key, value in (self.security | settings).items())
        environment = self.environment(host) | {"SPARK_DAEMON_JAVA_OPTS": options}
        command = [self.spark_home / "bin/spark-class", f"org.apache.spark.deploy.{kind}"]
        log = self.folder / f"{kind}-{host}.log"
        daemon = processes.start([*command, "--host", host, *flags], log, env=environment)
        self._daemons.callback(processes.stop, daemon)
        return daemon
