"""The faults of YARN, on a real ResourceManager and NodeManager."""

import os

import pytest
from harness import hadoop

from doctor.server import (
    DEFAULTS,
    HEALTHY,
    SIDECAR_ENV,
    STOP_SIDECAR,
    Case,
    play,
    server,
    until,
)

CONF = "/etc/hadoop/conf"
YARN_SITE = f"{CONF}/yarn-site.xml"
SERVICES = "yarn.nodemanager.aux-services"
STOCK = {
    "yarn.resourcemanager.hostname": "127.0.0.1",
    "yarn.nodemanager.hostname": "127.0.0.1",
    "yarn.nodemanager.local-dirs": "file:///srv/nm-1, /srv/nm-2",
    "yarn.nodemanager.log-dirs": "/tmp/nm-logs",
    "yarn.nodemanager.disk-health-checker.enable": False,
    "yarn.scheduler.capacity.root.queues": "default",
    "yarn.scheduler.capacity.root.default.capacity": 100,
    "yarn.scheduler.capacity.root.default.minimum-user-limit-percent": 25,
    "yarn.resourcemanager.scheduler.monitor.enable": True,
    "yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled": True,
    SERVICES: "",
}
OURS = {
    SERVICES: "spark_shuffle",
    f"{SERVICES}.spark_shuffle.class": "io.giveway.yarn.GivewayShuffleService",
    f"{SERVICES}.spark_shuffle.classpath": "/usr/local/share/giveway/giveway-yarn.jar",
}
FLAGS = "--yarn-socket /run/giveway-shuffle/yarn.sock --root /srv/nm-1 /srv/nm-2"
ON_YARN = rf"""
echo spark.master yarn >> {DEFAULTS}
cp /srv/with-ours.xml {YARN_SITE}
echo GIVEWAY_SHUFFLE_FLAGS={FLAGS} >> {SIDECAR_ENV}
mkdir /etc/systemd/system/giveway-shuffle.service.d
printf '[Service]\nUser=yarn\n' > $_/override.conf
systemctl daemon-reload; systemctl restart giveway-shuffle
"""
LINKED = """curl -s http://127.0.0.1:7338/yarn | grep '"connected":true'"""
HAS_NODE = """curl -s http://127.0.0.1:8088/ws/v1/cluster/metrics | grep -q '"activeNodes":[1-9]'"""

CASES = [
    Case("hadoop-conf", "not in the environment", "", profile="unset HADOOP_CONF_DIR"),
    Case("aux-service-name", "another name", f"echo spark.shuffle.service.name x >> {DEFAULTS}",
         proof=f"tail -1 {DEFAULTS} | grep 'name spark_shuffle'"),
    Case("sidecar-roots", "one of the NodeManager's directories",
         f"sed -i 's| /srv/nm-2||' {SIDECAR_ENV}; systemctl restart giveway-shuffle",
         proof="curl -s http://127.0.0.1:7338/health | grep /srv/nm-2"),
    Case("aux-service-missing", "a stock cluster",
         f"""cp /srv/stock.xml {YARN_SITE}; {STOP_SIDECAR}
         rm -r {SIDECAR_ENV} /etc/systemd/system/giveway*; systemctl daemon-reload""",
         also=("no-shuffle-service",), proof=LINKED,
         by_hand=f"systemctl stop nodemanager; {until(f'! {LINKED}')}\n"
                 f"systemctl start nodemanager; {until(LINKED)}"),
]  # fmt: skip


@pytest.fixture(scope="module")
def booted():
    with server({"/opt/hadoop": os.environ["HADOOP_JARS"]}) as machine:
        machine.environment["HADOOP_CONF_DIR"] = CONF
        machine.add_user("yarn")
        machine.write(f"{CONF}/log4j.properties", hadoop.LOGGING)
        hadoop.write_settings(machine.path("/srv/stock.xml"), STOCK)
        hadoop.write_settings(machine.path("/srv/with-ours.xml"), STOCK | OURS)
        java = f"java {machine.environment['JAVA_TOOL_OPTIONS']} -cp {CONF}:/opt/hadoop/*"
        for daemon in [hadoop.ResourceManager, hadoop.NodeManager]:
            machine.write(
                f"/etc/systemd/system/{daemon.__name__.lower()}.service",
                "[Service]\nUser=yarn\nKillSignal=KILL\n"
                f"ExecStart={java} --add-opens=java.base/java.lang=ALL-UNNAMED {daemon.main_class}",
            )
        machine.run(f"install -d -o yarn /srv/nm-1 /srv/nm-2\n{HEALTHY}{ON_YARN}")
        machine.run(f"systemctl start resourcemanager nodemanager; {until(HAS_NODE)}")
        yield machine


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_the_printed_fix_cures(booted, case):
    booted.run(HEALTHY + ON_YARN)
    play(booted, case)
