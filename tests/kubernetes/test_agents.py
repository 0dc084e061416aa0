"""Real agents on the real control plane, with Leases as their board and stand-ins as drivers."""

import json
import signal

import pytest
from harness import processes
from harness.kube_cluster import records
from harness.kube_control import FENCED, LEASES, NEIGHBOUR, SHARED

from kubernetes.scene import executor_pod

core = pytest.mark.core


def busy_donor(scene, namespace=SHARED, **options):
    scene.add_executors("donor", 4, namespace=namespace)
    donor = scene.driver("donor", 100, namespace, **options)
    donor.wait_for_rounds(1)
    return donor


def assert_no_drain_for(donor, *waiters):
    for waiter in waiters:
        waiter.wait_for("its record", lambda w=waiter: w.id in records(w.plane))
    donor.wait_for_rounds(4)
    assert donor.drained == {}


@core
def test_no_drain_for_a_selector_a_taint_or_a_gate(scene, plane):
    plane.add_node("a", spec={"taints": [{"key": "batch", "effect": "NoSchedule"}]})
    tolerant = {"tolerations": [{"key": "batch", "operator": "Exists"}]}
    scene.add_executors("donor", 4, **tolerant)
    donor = scene.driver("donor", 100, **tolerant)
    scene.add_waiting_pod(executor_pod("no-agent"))
    scene.add_waiting_pod(executor_pod("gated", schedulingGates=[{"name": "queue"}], **tolerant))
    # It has no pod yet, and so only its registration says where it can run.
    choosy = scene.driver("choosy", 2, NEIGHBOUR, nodeSelector={"ssd": "yes"}, **tolerant)
    assert_no_drain_for(donor, choosy)

    plane.call("PATCH", "/api/v1/nodes/a", {"metadata": {"labels": {"ssd": "yes"}}})
    assert donor.wait_for_drain() == ["choosy"]


@core
@pytest.mark.parametrize("plan", ["", "[consumer.unused]"], ids=["no plan", "a plan"])
def test_no_drain_for_another_namespace_that_is_out_of_quota(scene, plane, plan):
    scene.config.write_text(plan)
    plane.add_node("a", cores=5)
    scene.add_executors("no-agent", 1, namespace=NEIGHBOUR)
    quota = plane.add_quota(NEIGHBOUR, {"pods": "1"})
    donor = busy_donor(scene)
    assert_no_drain_for(donor, scene.driver("newcomer", 2, NEIGHBOUR))

    plane.call("PATCH", quota, {"spec": {"hard": {"pods": "2"}}})
    assert donor.wait_for_drain() == ["newcomer"]


@core
@pytest.mark.parametrize("namespace", [SHARED, FENCED])
def test_a_namespaces_applications_share_its_quota_on_empty_nodes(scene, plane, namespace):
    plane.add_node("a", cores=64, memory="64Gi")
    plane.add_quota(namespace, {"requests.cpu": "4"})
    donor = busy_donor(scene, namespace)
    assert_no_drain_for(donor)
    scene.driver("newcomer", 2, namespace)
    assert donor.wait_for_drain() == ["newcomer"]
    assert donor.cap == 3


def test_no_drain_for_a_namespace_whose_quota_is_held_by_a_pod_that_fits_nowhere(scene, plane):
    plane.add_node("a")
    stuck = scene.add_waiting_pod(executor_pod("stuck", nodeSelector={"ssd": "yes"}), NEIGHBOUR)
    plane.add_quota(NEIGHBOUR, {"requests.cpu": "1"})
    donor = busy_donor(scene)
    assert_no_drain_for(donor, scene.driver("newcomer", 2, NEIGHBOUR))

    plane.call("DELETE", stuck)
    assert donor.wait_for_drain() == ["newcomer"]


def test_no_drain_for_room_that_a_terminating_pod_is_about_to_free(scene, plane):
    plane.add_node("a", cores=5)
    [ending] = scene.add_executors("other", 1)
    donor = busy_donor(scene)
    plane.call("DELETE", ending)
    newcomer = scene.driver("newcomer", 1)
    assert_no_drain_for(donor, newcomer)
    assert donor.cap == 4


def test_newcomers_for_whom_no_room_can_be_made_still_ask_for_a_pod_each(scene, plane):
    """An autoscaler adds a node only for a pod that waits."""
    plane.add_node("a", cores=1)
    scene.add_executors("no-agent", 1)
    newcomers = [scene.driver(name, 5) for name in ["first", "second"]]
    for newcomer in newcomers:
        newcomer.wait_for("a cap", lambda each=newcomer: each.cap is not None)
    assert [newcomer.cap for newcomer in newcomers] == [1, 1]


@core
def test_one_agent_watches_the_cluster_and_another_takes_over(scene, plane):
    plane.add_node("a")
    others = plane.open_watches("nodes")
    first = scene.driver("first", 0)
    first.wait_for_rounds(1)
    donor = busy_donor(scene)
    idle = scene.driver("idle", 0)
    idle.wait_for_rounds(2)
    idle.wait_for("a single watch", lambda: plane.open_watches("nodes") == others + 1)

    processes.stop(first.agent)
    idle.wanted = 1
    assert donor.wait_for_drain() == ["idle"]
    idle.wait_for("a single watch", lambda: plane.open_watches("nodes") == others + 1)

    idle.agent.send_signal(signal.SIGTERM)
    assert idle.agent.wait(30) == 0
    assert "idle" not in records(plane)
    assert "idle" not in [lease["spec"]["holderIdentity"] for lease in plane.leases("application")]


@core
def test_a_sidecar_outlasts_a_bad_plan(scene, plane):
    plane.add_node("a")
    scene.config.write_text("[policy]\nnonsense = 1")
    driver = scene.driver("driver", 0)
    driver.wait_for("its complaint", lambda: "nonsense" in driver.log())
    scene.config.write_text("")
    driver.wait_for_rounds(1)


def test_a_killed_agent_is_silent_and_its_leases_are_swept_up(scene, plane):
    def left_of(writer):
        held = [each for each in plane.leases("board") if each["spec"]["holderIdentity"] == writer]
        return [each["metadata"]["name"] for each in held]

    def markers():
        return [x for x in plane.leases("board") if "marker-killed" in x["metadata"]["name"]]

    plane.add_node("a", cores=5)
    scene.add_executors("killed", 1)
    donor = busy_donor(scene)
    killed = scene.driver("killed", 1)
    [marker] = killed.wait_for("its marker", markers)
    name, writer = marker["metadata"]["name"], marker["spec"]["holderIdentity"]
    processes.stop(killed.agent)
    donor.wait_for("the sweep", lambda: left_of(writer) == [name])
    shown = json.loads(scene.run("status", "--json", "--master", plane.url).stdout)["applications"]
    assert {row["id"]: row["agent"] for row in shown} == {"donor": "live", "killed": "silent"}

    long_ago = {"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}
    plane.call("PATCH", f"{LEASES}/namespaces/{SHARED}/leases/{name}", long_ago)
    donor.wait_for("the marker to go", lambda: not left_of(writer))
    assert list(records(plane)) == ["donor"]


@pytest.mark.parametrize("history", ["kept", "lost"])
def test_a_silent_watch_is_no_view_and_sharing_resumes(scene, plane, history):
    """The board stays within reach, so only the adapter can tell."""
    scene.config.write_text(f'[board]\nurl = "file://{scene.folder}/board"')
    plane.add_node("a")
    wire = scene.wire()
    donor = busy_donor(scene, url=wire.url)
    wire.cut = True
    donor.wait_for("the agent to stop", lambda: "nothing is given back" in donor.log())
    decisions = donor.decisions
    scene.add_waiting_pod(executor_pod("newcomer"))
    if history == "lost":
        plane.restart_api_server()
    attempts = wire.connections
    donor.wait_for("it to try again", lambda: wire.connections >= attempts + 1)
    assert (donor.decisions, donor.drained) == (decisions, {})

    wire.cut = False
    assert donor.wait_for_drain() == ["newcomer"]
    # A list would wait there for half a minute. The registration's renewal holds up nothing.
    assert wire.lost_after_cut <= 1


def test_a_token_that_is_replaced_is_picked_up(scene, plane):
    def token_bound_to(name):
        secret = {"metadata": {"name": name}}
        plane.call("POST", f"/api/v1/namespaces/{SHARED}/secrets", secret)
        bond = {"apiVersion": "v1", "kind": "Secret", "name": name}
        return plane.token(SHARED, boundObjectRef=bond)

    plane.add_node("a")
    file = scene.folder / "token"
    file.write_text(old := token_bound_to("old"))
    donor = busy_donor(scene, kubeconfig=scene.kubeconfig(user={"tokenFile": "token"}))
    plane.call("DELETE", f"/api/v1/namespaces/{SHARED}/secrets/old")
    donor.wait_for("the refusal", lambda: "does not accept context 'test'" in donor.log())

    file.write_text(new := token_bound_to("new"))
    scene.add_waiting_pod(executor_pod("newcomer"))
    assert donor.wait_for_drain() == ["newcomer"]
    published = donor.log() + json.dumps([records(plane), plane.leases("application")])
    assert old not in published and new not in published
