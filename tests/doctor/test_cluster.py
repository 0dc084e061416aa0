"""The faults that need Spark's real daemons. One master serves them all."""

import json

import pytest
from harness.processes import wait_for
from harness.terminal import MASTER, WORKER, Operator, daemon

from doctor.server import (
    CONFIG,
    DEFAULTS,
    HEALTHY,
    SIDECAR_ENV,
    SPARK_ENV,
    STOP_SIDECAR,
    Case,
    play,
    server,
    until,
)

SPARK_SERVICE = "org.apache.spark.deploy.ExternalShuffleService"
STATE = "http://127.0.0.1:8080/json/"
START_WORKER = daemon("start", WORKER, "--cores 8 spark://127.0.0.1:7077")
START_MASTER = daemon("start", MASTER, "--host 127.0.0.1")
BACKSTOP = f"echo spark.deploy.defaultCores %d >> {DEFAULTS}"
RESTART = "systemctl restart giveway-shuffle"
SIDECAR_HAS_PORT = "ss -Hltnp 'sport = 7337' | grep giveway-shuffle"
NO_OVERRIDE = f"sed -i /WORKER_OPTS/d {SPARK_ENV}"
ALIVE = f"curl -s {STATE} | grep -q '\"aliveworkers\" : %d'"


def stop(main_class):
    pid = f"$(cat /tmp/spark-spark-{main_class}-1.pid)"
    return f"if kill {pid}; then tail --pid={pid} -s 0.05 -f /dev/null; fi"


STOP_WORKER = f"{stop(WORKER)}\n{until(ALIVE % 0)}"
RESTART_WORKER = f"{STOP_WORKER}\n{START_WORKER}\n{until(ALIVE % 1)}"
RESTART_MASTER = f"{stop(MASTER)}\n{START_MASTER}\n{until(ALIVE % 1)}"
BOUND_IS_HALF = "curl -s http://127.0.0.1:8080/environment/ | grep 'defaultCores</td><td>4<'"
ON_ANOTHER_HOST = 'giveway() { unshare --pid --fork --mount-proc giveway "$@"; }'

CASES = [
    Case("no-backstop", "a stock master", f"sed -i /defaultCores/d {DEFAULTS}; {RESTART_MASTER}",
         "warning", proof=BOUND_IS_HALF),
    Case("backstop-too-low", "less than an executor", f"{BACKSTOP % 1}; {RESTART_MASTER}",
         "warning", proof=BOUND_IS_HALF),
    Case("manager-unreachable", "the master is down", stop(MASTER), proof=f"curl -s {STATE}"),
    Case("manager-address", "the RPC port",
         rf"""printf '[cluster]\nurl = "http://127.0.0.1:7077"\n' >> {CONFIG}""",
         proof="giveway plan"),
    Case("config-mismatch", "a limit on executors",
         rf"printf '[consumer.a]\nmax.executors = 2\n' >> {CONFIG}", "warning",
         edit="s/executors/cores/"),
    Case("executor-cores-unset", "unset", f"sed -i /executor.cores/d {DEFAULTS}", "warning"),
    Case("no-shuffle-service", "with a Worker", f"{STOP_SIDECAR}; rm {SIDECAR_ENV}", user="root",
         proof="curl -s http://127.0.0.1:7338/health | grep /srv/local"),
    Case("sidecar-user", "alice's",
         rf"""mkdir /etc/systemd/system/giveway-shuffle.service.d; cd $_
         printf '[Service]\nUser=alice\n' > override.conf; systemctl daemon-reload; {RESTART}""",
         proof="ps -o user= -C giveway-shuffle | grep spark"),
    Case("sidecar-roots", "a variable", f"echo SPARK_LOCAL_DIRS=/tmp >> {SIDECAR_ENV}; {RESTART}",
         user="root", proof="curl -s http://127.0.0.1:7338/health | grep /srv/local"),
    Case("sidecar-roots", "a flag",
         f"echo GIVEWAY_SHUFFLE_FLAGS=--root /tmp >> {SIDECAR_ENV}; {RESTART}",
         user="root", proof="curl -s http://127.0.0.1:7338/health | grep /srv/local"),
    Case("local-dir-rights", "root's", "chown root /srv/local", user="root",
         proof="touch /srv/local/probe", prover="spark"),
    Case("port-clash", "Spark's service as a daemon",
         f"""systemctl stop giveway-shuffle; {daemon("start", SPARK_SERVICE)}
         {until("ss -Hltn 'sport = 7337' | grep -q .")}""",
         proof=SIDECAR_HAS_PORT, prover="root"),
    Case("prepared-stale", "never made here", f"giveway conf --prepared /srv/case/it >> {DEFAULTS}",
         "warning", proof="test -r /srv/case/it/executor.jsa"),
    Case("no-nodes", "no Worker", STOP_WORKER, proof=ALIVE % 1),
    Case("worker-would-clash", "it was started before `giveway conf`",
         f"""{NO_OVERRIDE}; {STOP_WORKER}; cp {DEFAULTS} /srv/case; echo > {DEFAULTS}
         {START_WORKER}; {until(ALIVE % 1)}; cp /srv/case/spark-defaults.conf {DEFAULTS}""",
         proof=f". {SPARK_ENV}; [[ $SPARK_WORKER_OPTS == *service.enabled=false ]]"),
    Case("port-clash", "Spark's service in the Worker",
         f"systemctl stop giveway-shuffle; {NO_OVERRIDE}\n{RESTART_WORKER}",
         proof=f"{SIDECAR_HAS_PORT} && {ALIVE % 1}", prover="root"),
    Case("worker-deletes-parked", "the Worker's own service",
         f"""{STOP_SIDECAR}; {NO_OVERRIDE}; cp {DEFAULTS} /srv/case; sed -i /fetch.rdd/d {DEFAULTS}
         {RESTART_WORKER}; cp /srv/case/spark-defaults.conf {DEFAULTS}""", "warning",
         proof=f"ps -o args= -C java | grep 'fetch.rdd.enabled=true .*{WORKER}'"),
    Case("node-without-service", "seen from another host", STOP_SIDECAR, user="root",
         profile=ON_ANOTHER_HOST),
]  # fmt: skip


@pytest.fixture(scope="module")
def booted():
    with server() as machine:
        machine.run(f"{HEALTHY}\n{BACKSTOP % 2}\n{START_MASTER}")
        yield machine


@pytest.fixture
def machine(booted):
    """With one Worker, which leaves the shuffle port alone."""
    workers = booted.attempt(f"ps -o args= -C java | grep {WORKER}")[1]
    if workers and "-Dspark.shuffle.service.enabled=false" not in workers:
        booted.run(STOP_WORKER)
        workers = ""
    booted.run(f"{HEALTHY}\necho spark.master spark://127.0.0.1:7077 >> {DEFAULTS}")
    booted.run(BACKSTOP % 2)
    if not workers:
        booted.run(START_WORKER)
    wait_for("a Worker", lambda: json.loads(booted.get(STATE) or "{}").get("aliveworkers") == 1)
    return booted


@pytest.mark.parametrize("case", CASES[:-1], ids=lambda case: case.id)
def test_the_printed_fix_cures(machine, case):
    play(machine, case)


def test_a_driver_host_sends_the_operator_to_the_node_without_a_service(machine):
    case = CASES[-1]
    elsewhere = Operator(machine, case.user, case.profile)
    machine.run(case.provoke)
    assert elsewhere.complaints() == {case.fault: "fault"}
    assert elsewhere.printed_commands() == ["giveway doctor"]

    on_the_node = Operator(machine, "root")
    on_the_node.paste(on_the_node.printed_commands())
    elsewhere.wait_until_clean()


def test_a_worker_does_die_of_the_clash_that_the_doctor_foresees(machine):
    machine.run(f"{NO_OVERRIDE}\n{STOP_WORKER}")
    assert "worker-would-clash" in Operator(machine, "root").complaints()
    machine.run(START_WORKER)
    machine.run(until("grep -q 'Address already in use' /opt/spark/logs/*Worker*.out"))
    machine.run(until(f"! ps -o args= -C java | grep -q {WORKER}"))
