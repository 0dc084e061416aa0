"""What a private cluster needs, whichever manager runs it."""

import contextlib
import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path

from harness import processes
from harness.application import Application

# A dozen JVMs share a few cores, and most of their life is start-up.
LIGHT_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"


class Testbed:
    """A subclass adds url, _start, cores, executor_processes, executor_logs and clear."""

    __test__ = False

    def __init__(self, folder, service="sidecar", spark_home=None, secret=None):
        self.folder = Path(folder)
        self.service = service
        # Given to every daemon, sidecar and application.
        self.security = (
            {"spark.authenticate": "true", "spark.authenticate.secret": secret} if secret else {}
        )
        self.spark_home = Path(spark_home or os.environ["SPARK_HOME"])
        self.shuffle_port = processes.free_port()
        self.config = self.folder / "giveway.toml"
        self.board = self.folder / "board"
        self.board_url = f"file://{self.board}"
        self.shortcuts = True  # benchmarks go without
        self.conf_flags = [] if service else ["--no-shuffle-service"]
        self.sidecars = []
        self.applications = []
        self._daemons = contextlib.ExitStack()

    def __enter__(self):
        try:
            for name in ["conf", "tmp"]:
                (self.folder / name).mkdir(parents=True)
            self.configure()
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
        temporary = f"-Djava.io.tmpdir={self.folder / 'tmp'}"
        ours = {
            "SPARK_HOME": str(self.spark_home),
            "SPARK_CONF_DIR": str(self.folder / "conf"),
            "SPARK_LOCAL_IP": host,
            "SPARK_LOCAL_HOSTNAME": host,
            "SPARK_LOCAL_DIRS": str(self.folder / host / "local"),
            "PYSPARK_PYTHON": sys.executable,
            "PYTHONPATH": "",
            "JAVA_TOOL_OPTIONS": temporary,
            "GIVEWAY_CONFIG": str(self.config),
        }
        shortcuts = {
            "PYTHONPYCACHEPREFIX": str(self.folder.parent / "pycache"),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPATH": str(Path(__file__).with_name("site")),
            "JAVA_TOOL_OPTIONS": f"{LIGHT_JVM} {temporary}",
        }
        return inherited | ours | (shortcuts if self.shortcuts else {})

    def settings(self):
        """What an operator would have in spark-defaults.conf before Giveway."""
        return self.security | {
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
        draft.write_text(f'{plan}\n[board]\nurl = "{self.board_url}"\n')
        draft.replace(self.config)

    def giveway(self, *words):
        command = [processes.installed("giveway"), *map(str, words)]
        done = subprocess.run(command, env=self.environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def prepare(self, folder=None):
        """Applications from now on use `giveway prepare`'s folder. One that is there is kept."""
        folder = folder or self.folder / "prepared"
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "prepared.json").exists():
                self.giveway("prepare", "--into", folder)
        if "--prepared" not in self.conf_flags:
            self.conf_flags += ["--prepared", folder]
        return folder

    def status(self):
        return json.loads(self.giveway("status", "--master", self.url, "--json"))

    def properties(self, conf=None, giveway=True):
        """An application's settings: with the lines of `giveway conf`, or as stock Spark."""
        lines = [f"{key} {value}" for key, value in self.settings().items()]
        if giveway:
            lines.append(self.giveway("conf", *self.conf_flags))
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
        """Returns a jar of one Java source that is written against Spark."""
        folder = self.folder / class_name
        folder.mkdir()
        (folder / f"{class_name}.java").write_text(source)
        javac = ["javac", "-proc:none", "-cp", f"{self.spark_home}/jars/*", "-d", "classes"]
        jar = ["jar", "cf", "it.jar", "-C", "classes", "."]
        for command in [[*javac, f"{class_name}.java"], jar]:
            subprocess.run(command, cwd=folder, check=True)
        return folder / "it.jar"

    def record(self, application):
        """What its agent has on the board, if anything."""
        for path in self.board.glob(f"giveway@{application.id}@*.json"):
            return json.loads(path.read_text())
        return None
