"""The two services under comparison, each started afresh for a measurement."""

import contextlib
import socket
import tempfile
import time
from pathlib import Path

from harness import processes
from harness.sidecar import Sidecar
from shuffle.spark_client import java


class SparkService:
    """Spark's own, with its daemons' default heap and its RocksDB registry."""

    bind = "127.0.0.1"

    def __init__(self, state_dir, roots, conf):
        self.port = processes.free_port()
        self.log = state_dir / "spark.log"
        self.conf = {"spark.shuffle.service.port": self.port, "spark.local.dir": roots[0]} | conf

    def launch(self):
        jvm = ["-Xmx1g", *(f"-D{key}={value}" for key, value in self.conf.items())]
        self.process = processes.start(java("SparkService", jvm=jvm), self.log)

    def kill(self):
        processes.stop(self.process)


SERVICES = {"Spark": SparkService, "Giveway": Sidecar}


def seconds_to_listen(service):
    started = time.monotonic()
    service.launch()
    while service.process.poll() is None and time.monotonic() < started + 120:
        with contextlib.suppress(ConnectionRefusedError):
            socket.create_connection((service.bind, service.port)).close()
            return time.monotonic() - started
        time.sleep(0.005)
    raise RuntimeError(f"the service did not start:\n{service.log.read_text()}")


@contextlib.contextmanager
def running(name, conf=None):
    """Yields the service and its root."""
    with tempfile.TemporaryDirectory(prefix="giveway-bench-") as folder:
        root = Path(folder, "root")
        root.mkdir()
        service = SERVICES[name](Path(folder), [root], conf=conf or {})
        try:
            seconds_to_listen(service)
            yield service, root
        finally:
            service.kill()
