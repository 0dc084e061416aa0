"""A private standalone Spark cluster on loopback."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from harness import processes
from harness.application import Application
from harness.sidecar import Sidecar

# A dozen JVMs share a few cores, and most of their life is start-up.
LIGHT_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"
PARK_SOON = '[policy]\npark_after = "2s"\nidle_timeout = "2s"'


def get(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=60) as reply:
        return reply.read().decode()


@contextlib.contextmanager
def scratch_cluster(**shape):
    """A cluster whose files are removed afterwards, unless something went wrong."""
    folder = Path(tempfile.mkdtemp(prefix="giveway-"))
    with Cluster(folder / "cluster", **shape) as cluster:
        yield cluster
    shutil.rmtree(folder, ignore_errors=True)


class Cluster:
    """`workers` lists each one's cores; they are hosts 127.0.0.1, 127.0.0.2 and so on.

    `service` is "sidecar", "spark" for Spark's own shuffle service, or None.
    """

    def __init__(self, folder, workers=(8,), service="sidecar", spark_home=None, secret=None):
        self.folder = Path(folder)
        self.workers = {f"127.0.0.{n}": cores for n, cores in enumerate(workers, 1)}
        self.service = service
        # Given to every daemon, sidecar and application.
        self.security = (
            {"spark.authenticate": "true", "spark.authenticate.secret": secret} if secret else {}
        )
        self.spark_home = Path(spark_home or os.environ["SPARK_HOME"])
        self.port, self.ui_port, self.shuffle_port = (processes.free_port() for _ in range(3))
        self.url = f"http://127.0.0.1:{self.ui_port}"
        self.config = self.folder / "giveway.toml"
        self.board = self.folder / "board"
        self.sidecars = []
        self.applications = []
        self._daemons = contextlib.ExitStack()

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for application in self.applications:
            application.kill()
        self._daemons.close()

    def environment(self, host="127.0.0.1"):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SPARK_")}
        return inherited | {
            "SPARK_HOME": str(self.spark_home),
            "SPARK_CONF_DIR": str(self.folder / "conf"),
            "SPARK_LOCAL_IP": host,
            "SPARK_LOCAL_HOSTNAME": host,
            "SPARK_LOCAL_DIRS": str(self.folder / host / "local"),
            "PYSPARK_PYTHON": sys.executable,
            "PYTHONPYCACHEPREFIX": str(self.folder.parent / "pycache"),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPATH": str(Path(__file__).with_name("site")),
            "JAVA_TOOL_OPTIONS": f"{LIGHT_JVM} -Djava.io.tmpdir={self.folder / 'tmp'}",
            "GIVEWAY_CONFIG": str(self.config),
        }

    def settings(self):
        """What an operator would have in spark-defaults.conf before Giveway."""
        return self.security | {
            "spark.master": f"spark://127.0.0.1:{self.port}",
            "spark.executor.cores": 2,
            "spark.executor.memory": "512m",
            "spark.driver.memory": "768m",
            "spark.shuffle.service.port": self.shuffle_port,
            # Or executors on one host would read each other's files, and never the service.
            "spark.shuffle.readHostLocalDisk": "false",
            "spark.sql.shuffle.partitions": 4,
            "spark.ui.enabled": "false",
            "spark.ui.port": 0,
            "spark.ui.showConsoleProgress": "false",
        }

    def configure(self, plan=""):
        """Replaces giveway.toml, which running agents reload."""
        draft = self.config.with_suffix(".draft")
        draft.write_text(f'{plan}\n[board]\nurl = "file://{self.board}"\n')
        draft.replace(self.config)

    def giveway(self, *words):
        command = [processes.installed("giveway"), *map(str, words)]
        done = subprocess.run(command, env=self.environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def status(self):
        return json.loads(self.giveway("status", "--master", self.url, "--json"))

    def properties(self, conf=None, giveway=True):
        """An application's settings: with the lines of `giveway conf`, or as stock Spark."""
        lines = [f"{key} {value}" for key, value in self.settings().items()]
        if giveway:
            lines.append(self.giveway("conf", *([] if self.service else ["--no-shuffle-service"])))
        else:
            lines.append("spark.dynamicAllocation.enabled true")
            lines.append(f"spark.shuffle.service.enabled {bool(self.service)}")
        lines += [f"{key} {value}" for key, value in (conf or {}).items()]
        return "\n".join(lines)

    def submit(self, name, conf=None, giveway=True, wrapper=(), options=()):
        """Starts a driver that waits for work."""
        folder = self.folder / f"{len(self.applications)}-application"
        folder.mkdir()
        (folder / "spark.conf").write_text(self.properties(conf, giveway))
        launcher = [*wrapper, self.spark_home / "bin/spark-submit", *options]
        launcher += ["--name", name, "--properties-file", folder / "spark.conf"]
        self.applications.append(Application(self, folder, launcher))
        return self.applications[-1]

    def compile(self, class_name, source):
        """Returns a jar of one Java class that is written against Spark."""
        folder = self.folder / class_name
        folder.mkdir()
        (folder / f"{class_name}.java").write_text(source)
        javac = ["javac", "-proc:none", "-cp", f"{self.spark_home}/jars/*", f"{class_name}.java"]
        for command in [javac, ["jar", "cf", "it.jar", f"{class_name}.class"]]:
            subprocess.run(command, cwd=folder, check=True)
        return folder / "it.jar"

    def state(self):
        return json.loads(get(f"{self.url}/json/"))

    def clear(self):
        """Ends every application, and waits until their executors are gone."""
        for application in self.applications:
            application.kill()
        processes.wait_for("an empty cluster", lambda: not self.state()["activeapps"])
        processes.wait_for("executors to exit", lambda: not self.executor_processes())
        self.configure()

    def executor_processes(self):
        """{(application id, executor id): process id}"""
        found = {}
        for worker in self._worker_processes:
            for pid, words in processes.children(worker.pid).items():
                if "--executor-id" in words:
                    after = dict(zip(words, words[1:], strict=False))
                    found[after["--app-id"], after["--executor-id"]] = pid
        return found

    def executor_logs(self, application):
        logs = self.folder.glob(f"*/work/{application.id}/*/stderr")
        return "".join(log.read_text(errors="replace") for log in logs)

    def _start(self):
        for name in ["conf", "tmp"]:
            (self.folder / name).mkdir(parents=True)
        self.configure()
        ports = ["--port", self.port, "--webui-port", self.ui_port]
        self._daemon("master.Master", "127.0.0.1", ports, {"spark.master.rest.enabled": "false"})
        if self.service == "sidecar":
            for host in self.workers:
                home = self.folder / host
                properties = home / "sidecar.conf"
                home.mkdir()
                properties.write_text("".join(f"{k} {v}\n" for k, v in self.security.items()))
                flags = ["--properties-file", properties]
                sidecar = Sidecar(
                    home / "sidecar", [home / "local"], host, self.shuffle_port, flags=flags
                )
                self.sidecars.append(self._daemons.enter_context(sidecar))
        processes.wait_for("the master", self.state)
        self._worker_processes = [self._worker(*worker) for worker in self.workers.items()]
        processes.wait_for("workers", lambda: self.state()["aliveworkers"] == len(self.workers))

    def _worker(self, host, cores):
        flags = ["--cores", cores, "--memory", "4g", "--webui-port", processes.free_port()]
        flags += ["--work-dir", self.folder / host / "work", f"spark://127.0.0.1:{self.port}"]
        settings = {
            "spark.shuffle.service.enabled": self.service == "spark",
            "spark.shuffle.service.port": self.shuffle_port,
            "spark.shuffle.service.fetch.rdd.enabled": True,
        }
        return self._daemon("worker.Worker", host, flags, settings)

    def _daemon(self, kind, host, flags, settings):
        options = " ".join(f"-D{key}={value}" for key, value in (self.security | settings).items())
        environment = self.environment(host) | {"SPARK_DAEMON_JAVA_OPTS": options}
        command = [self.spark_home / "bin/spark-class", f"org.apache.spark.deploy.{kind}"]
        log = self.folder / f"{kind}-{host}.log"
        daemon = processes.start([*command, "--host", host, *flags], log, env=environment)
        self._daemons.callback(processes.stop, daemon)
        return daemon
