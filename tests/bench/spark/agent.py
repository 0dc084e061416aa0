"""What an agent costs on a quiet cluster, beside the driver that it serves."""

import time

from harness import processes
from harness.cluster import scratch_cluster

SECONDS = 40


def main():
    with scratch_cluster() as cluster:
        applications = [cluster.submit(name) for name in ["first", "second"]]
        for application in applications:
            application.run("cache_rdd", label="cache", partitions=2)
        subjects = {"agent": applications[0].agent(), "driver JVM": applications[0].process.pid}
        before = {name: processes.cpu_seconds(pid) for name, pid in subjects.items()}
        time.sleep(SECONDS)
        for name, pid in subjects.items():
            load = (processes.cpu_seconds(pid) - before[name]) / SECONDS
            memory = processes.peak_resident_mib(pid)
            print(f"{name:12} {memory:6.1f} MiB at most  {load:.2%} of a core")
    print("Target for the agent: under 20 MiB and 1% of a core.")


if __name__ == "__main__":
    main()
