"""A private YARN cluster on loopback, without HDFS."""

import getpass
import json
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

from harness import hadoop, processes
from harness.sidecar import Sidecar
from harness.testbed import Testbed

EXECUTOR_MB = 1024
EXECUTOR_CORES = 2
MASTER_MB = 512
SERVICE_NAME = "giveway_shuffle"
SCHEDULERS = {
    "capacity": "capacity.CapacityScheduler",
    "fair": "fair.FairScheduler",
    "fifo": "fifo.FifoScheduler",
}
ONE_QUEUE = {"root.queues": "default", "root.default.capacity": 100}
UNFINISHED = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"


def service_jar():
    return Path(os.environ["GIVEWAY_PREFIX"], "share/giveway/giveway-yarn.jar")


class YarnCluster(Testbed):
    """`nodes` lists each NodeManager's MiB; they are hosts 127.0.0.1, 127.0.0.2 and so on.

    scheduler      "capacity", "fair" or "fifo"
    capacity       capacity-scheduler.xml, with keys that follow "yarn.scheduler.capacity."
    allocations    the text of the Fair Scheduler's allocation file
    yarn_site, core_site    more settings for those files
    labels         whether nodes may have labels; see label()
    managers       the number of ResourceManagers; with several, see activate()
    service        "sidecar" or None
    authenticate   True or "aes"; on YARN each application makes its own secret
    unmanaged      the application master runs in the driver; if not, it takes MASTER_MB
    hadoop_jars, class_path, java_options    what the daemons run on; HADOOP_JAVA names a `java`
    opener         a urllib opener, for a ResourceManager that wants more than a user's name
    """

    def __init__(self, folder, nodes=(4 * EXECUTOR_MB,), service="sidecar", **options):
        super().__init__(folder, service, options.pop("spark_home", None))
        self.nodes = {f"127.0.0.{n}": memory for n, memory in enumerate(nodes, 1)}
        self.scheduler = options.pop("scheduler", "capacity")
        self.capacity = options.pop("capacity", ONE_QUEUE)
        self.allocations = options.pop("allocations", "<allocations/>")
        self.core_site = options.pop("core_site", {})
        self.unmanaged = options.pop("unmanaged", True)
        self.hadoop_jars = options.pop("hadoop_jars", None) or os.environ["HADOOP_JARS"]
        self.java = os.environ.get("HADOOP_JAVA", "java")
        self.class_path = options.pop("class_path", [])
        self.java_options = options.pop("java_options", [])
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.opener = options.pop("opener", direct)
        if authenticate := options.pop("authenticate", False):
            self.security = {"spark.authenticate": "true"}
            if authenticate == "aes":
                self.security["spark.network.crypto.enabled"] = "true"
        self._manager_count = options.pop("managers", 1)
        self._extra_yarn_site = options.pop("yarn_site", {})
        if options.pop("labels", False):
            self._extra_yarn_site = self._extra_yarn_site | {
                "yarn.node-labels.enabled": True,
                "yarn.node-labels.fs-store.root-dir": f"file://{self.folder}/labels",
            }
        assert not options, f"unknown options: {options}"
        self.hadoop_conf = self.folder / "hadoop"
        self.resource_managers = []
        self.node_managers = []

    def environment(self, host="127.0.0.1"):
        inherited = super().environment(host).items()
        archives = (self.spark_home / "python/lib").glob("*.zip")
        return {k: v for k, v in inherited if not k.startswith(("HADOOP_", "YARN_"))} | {
            "HADOOP_CONF_DIR": str(self.hadoop_conf),
            "JAVA_HOME": str(Path(shutil.which("java")).resolve().parents[1]),
            "PYSPARK_ARCHIVES_PATH": ",".join(f"local:{archive}" for archive in archives),
        }

    def settings(self):
        settings = super().settings() | {
            "spark.master": "yarn",
            "spark.executor.cores": EXECUTOR_CORES,
            "spark.executor.memoryOverhead": EXECUTOR_MB - 512,
            "spark.yarn.am.memory": "256m",
            "spark.yarn.am.memoryOverhead": MASTER_MB - 256,
            "spark.yarn.unmanagedAM.enabled": self.unmanaged,
            "spark.yarn.jars": f"local:{self.spark_home}/jars/*",
            "spark.yarn.stagingDir": f"file://{self.folder}/staging",
            "spark.yarn.appMasterEnv.PYSPARK_PYTHON": sys.executable,
            "spark.yarn.maxAppAttempts": 1,
        }
        return settings | ({"spark.shuffle.service.name": SERVICE_NAME} if self.service else {})

    def rest(self, path, method="GET", body=None, user=None, manager=None):
        """A reply from beneath /ws/v1/cluster, parsed."""
        query = f"{'&' if '?' in path else '?'}user.name={user or getpass.getuser()}"
        request = urllib.request.Request(
            f"{(manager or self).url}/ws/v1/cluster/{path}{query}",
            data=None if body is None else json.dumps(body).encode(),
            headers={"Accept": "application/json", "Content-Type": "application/json"},
            method=method,
        )
        with self.opener.open(request, timeout=60) as reply:
            return json.loads(reply.read() or "null")

    def unfinished(self):
        """The ResourceManager's reports on the applications that have not ended."""
        return (self.rest(f"apps?states={UNFINISHED}")["apps"] or {}).get("app", [])

    def report(self, application):
        return self.rest(f"apps/{application.id}")["app"]

    def cores(self, application):
        """Of the executors' containers, if they have the usual size."""
        report = self.report(application)
        masters = 0 if report["unmanagedApplication"] else 1
        return max(report["runningContainers"] - masters, 0) * EXECUTOR_CORES

    def submit_sleeper(self, name, memory_mb=EXECUTOR_MB, user=None, **fields):
        """An application that is only a master's container, and no JVM. Returns its id."""
        application = self.rest("apps/new-application", "POST", user=user)["application-id"]
        submission = {
            "application-id": application,
            "application-name": name,
            "application-type": "SLEEP",
            "am-container-spec": {"commands": {"command": "sleep 3600"}},
            "resource": {"memory": memory_mb, "vCores": 1},
            "max-app-attempts": 1,
        }
        self.rest("apps", "POST", submission | fields, user)
        return application

    def rmadmin(self, *words):
        command = self._rmadmin_command(*words)
        done = subprocess.run(command, env=self.environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def activate(self, manager):
        """Makes one of several ResourceManagers the active one. At the start it is the last."""
        if self._active:
            self.rmadmin("-transitionToStandby", self._active.name)
        self.rmadmin("-transitionToActive", manager.name)
        self._active, self.url = manager, manager.url

    def add_node(self, memory_mb):
        """Starts one more NodeManager, and returns it once the scheduler may use it."""
        node = hadoop.NodeManager(self, f"127.0.0.{len(self.node_managers) + 1}", memory_mb)
        self.nodes[node.host] = memory_mb
        self.node_managers.append(node)
        self._launch_node(node)
        self.wait_for_node(node, "RUNNING")
        self._wait_for_links(self.sidecars[-1:])
        return node

    def decommission(self, node, seconds=3600):
        """Gracefully, as an autoscaler does. YARN puts nothing more on the node, and stops it when
        the time is up, or when every application that has had a container there has ended."""
        node.may_exit = True
        with (self.hadoop_conf / "excluded").open("a") as excluded:
            print(node.host, file=excluded)
        if self.rest("info")["clusterInfo"]["hadoopVersion"].startswith("2.8."):
            # There the command keeps the time, so it runs until the node has gone.
            command = self._rmadmin_command("-refreshNodes", "-g", seconds, "-client")
            timer = processes.start(command, node.home / "rmadmin.log", env=self.environment())
            self._daemons.callback(processes.stop, timer)
        else:
            self.rmadmin("-refreshNodes", "-g", str(seconds), "-server")
        self.wait_for_node(node, "DECOMMISSIONING", "DECOMMISSIONED")
        # The scheduler may still fill the node at its next heartbeat.
        self.wait_for(
            f"{node.host} to offer no room",
            lambda: (self.node_report(node) or {}).get("availMemoryMB", 0) <= 0,
        )

    def label(self, node, name, exclusive):
        """Needs `labels=True`."""
        label = {"name": name, "exclusivity": exclusive}
        self.rest("add-node-labels", "POST", {"nodeLabelInfo": [label]})
        labelled = {"nodeId": self.node_report(node)["id"], "labels": [name]}
        self.rest("replace-node-to-labels", "POST", {"nodeToLabels": [labelled]})

    def node_report(self, node):
        """The ResourceManager's, or None if it has not heard of the node."""
        reports = (self.rest("nodes")["nodes"] or {}).get("node", [])
        return next((each for each in reports if node.is_named(each["id"])), None)

    def wait_for_node(self, node, *states):
        self.wait_for(
            f"{node.host} to be {' or '.join(states)}",
            lambda: (self.node_report(node) or {}).get("state") in states,
        )

    def clear(self):
        """Ends every application, and waits until their containers are gone."""
        for application in self.applications:
            application.kill()
        for report in self.unfinished():
            self.rest(f"apps/{report['id']}/state", "PUT", {"state": "KILLED"}, report["user"])
        self.wait_for("an empty cluster", lambda: not self.unfinished())
        self.wait_for("executors to exit", lambda: not self.executor_processes())
        self.configure()

    def executor_processes(self):
        """{(application id, executor id): process id}"""
        found = {}
        for node in self.node_managers:
            found |= processes.executors_among(node.container_processes())
        return found

    def executor_logs(self, application):
        logs = self.folder.glob(f"*/logs/{application.id}/*/stderr")
        return "".join(log.read_text(errors="replace") for log in logs)

    def wait_for(self, what, condition, timeout=240):
        """Gives up at once if a daemon has exited."""

        def checked():
            for daemon in self.resource_managers + self.node_managers:
                daemon.check_alive()
            return condition()

        return processes.wait_for(what, checked, timeout)

    def _rmadmin_command(self, *words):
        main_class = "org.apache.hadoop.yarn.client.cli.RMAdminCLI"
        return self.resource_managers[0].command(main_class, *words)

    def _start(self):
        secure = self._extra_yarn_site.get("yarn.http.policy") == "HTTPS_ONLY"
        each = len(hadoop.ResourceManager.ENDPOINTS)
        ports = hadoop.distinct_ports(each * self._manager_count)
        self.resource_managers = [
            hadoop.ResourceManager(
                self, f"rm{n + 1}", ports[n * each :][:each], "https" if secure else "http"
            )
            for n in range(self._manager_count)
        ]
        self.node_managers = [hadoop.NodeManager(self, *node) for node in self.nodes.items()]
        self.url, self._active = self.resource_managers[-1].url, None
        self._write_hadoop_conf()
        for manager in self.resource_managers:
            self._daemons.callback(manager.kill)
            manager.launch()
        for node in self.node_managers:
            self._launch_node(node)
        for manager in self.resource_managers:
            self.wait_for(manager.name, lambda m=manager: self._has_started(m))
        if self._manager_count > 1:
            self.activate(self.resource_managers[-1])
        self.wait_for(
            "the NodeManagers",
            lambda: self.rest("metrics")["clusterMetrics"]["totalMB"] == sum(self.nodes.values()),
        )
        self._wait_for_links(self.sidecars)

    def _launch_node(self, node):
        self._daemons.callback(node.kill_containers)
        if self.service:
            self.sidecars.append(self._daemons.enter_context(self._sidecar(node)))
        self._daemons.callback(node.kill)
        node.launch()

    def _wait_for_links(self, sidecars):
        self.wait_for("the sidecars' links", lambda: all(s.yarn()["connected"] for s in sidecars))

    def _has_started(self, manager):
        return self.rest("info", manager=manager)["clusterInfo"]["state"] == "STARTED"

    def _sidecar(self, node):
        flags = ["--yarn-socket", node.socket]
        home = node.home / "sidecar"
        return Sidecar(
            home, [node.local_dir], node.host, self.shuffle_port, self.security, flags=flags
        )

    def _write_hadoop_conf(self):
        self.hadoop_conf.mkdir()
        self.yarn_site = self._plain_yarn_site() | self._manager_settings()
        self.yarn_site |= self._service_settings() | self._extra_yarn_site
        capacity = {"maximum-am-resource-percent": 1, "node-locality-delay": -1} | self.capacity
        files = {
            "yarn-site.xml": self.yarn_site,
            "core-site.xml": {"hadoop.tmp.dir": self.folder / "tmp"} | self.core_site,
            "capacity-scheduler.xml": {
                f"yarn.scheduler.capacity.{key}": value for key, value in capacity.items()
            },
        }
        for name, settings in files.items():
            hadoop.write_settings(self.hadoop_conf / name, settings)
        (self.hadoop_conf / "fair-scheduler.xml").write_text(self.allocations)
        (self.hadoop_conf / "excluded").touch()

    def _plain_yarn_site(self):
        passed_on = ["JAVA_HOME", "PATH", "JAVA_TOOL_OPTIONS", "GIVEWAY_CONFIG", "SPARK_LOCAL_IP"]
        passed_on += ["SPARK_LOCAL_HOSTNAME", "PYTHONPYCACHEPREFIX"]
        settings = {
            "resourcemanager.scheduler.class": (
                f"{hadoop.SERVER}.resourcemanager.scheduler.{SCHEDULERS[self.scheduler]}"
            ),
            "resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
            "resourcemanager.nodes.exclude-path": self.hadoop_conf / "excluded",
            "resourcemanager.connect.retry-interval.ms": 500,
            "scheduler.minimum-allocation-mb": 256,
            "scheduler.increment-allocation-mb": 256,
            "scheduler.fair.allocation.file": self.hadoop_conf / "fair-scheduler.xml",
            "nodemanager.resource.cpu-vcores": 32,
            "nodemanager.env-whitelist": ",".join(passed_on),
            "nodemanager.vmem-check-enabled": False,
            "nodemanager.pmem-check-enabled": False,
            "nodemanager.container-monitor.enabled": False,
            "nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
        }
        return {f"yarn.{key}": value for key, value in settings.items()}

    def _manager_settings(self):
        settings = {"yarn.resourcemanager.bind-host": "127.0.0.1"}
        if self._manager_count == 1:
            return settings | self.resource_managers[0].addresses("")
        for manager in self.resource_managers:
            settings |= manager.addresses(f".{manager.name}")
            settings[f"yarn.resourcemanager.hostname.{manager.name}"] = manager.host
        return settings | {
            "yarn.resourcemanager.cluster-id": "giveway",
            "yarn.resourcemanager.ha.enabled": True,
            "yarn.resourcemanager.ha.automatic-failover.enabled": False,
            "yarn.resourcemanager.ha.rm-ids": ",".join(m.name for m in self.resource_managers),
        }

    def _service_settings(self):
        if not self.service:
            return {}
        key = "yarn.nodemanager.aux-services"
        return {
            key: SERVICE_NAME,
            f"{key}.{SERVICE_NAME}.class": "io.giveway.yarn.GivewayShuffleService",
            f"{key}.{SERVICE_NAME}.classpath": service_jar(),
        }
