"""Controls as Leases, under the shipped roles and the shipped admission policy."""

import urllib.error

import pytest
from harness.kube_control import DEPLOY, LEASES, NEIGHBOUR, SHARED

from kubernetes.test_agents import assert_no_drain_for, busy_donor


def is_refused(plane, method, path, body=None):
    try:
        plane.call(method, path, body, token=plane.token(SHARED))
    except urllib.error.HTTPError as error:
        return "only an operator may" in error.msg
    return False


@pytest.fixture
def operator(scene, plane):
    """An account in a namespace of its own, with nothing but the shipped role."""
    plane.kubectl("apply", "-f", DEPLOY / "controls.yaml")
    plane.add_namespace("operators")
    binding = ["clusterrolebinding", "giveway-operator"]
    subject = "--serviceaccount=operators:default"
    plane.kubectl("create", *binding, "--clusterrole=giveway-operator", subject)
    config = scene.kubeconfig("operators", user={"token": plane.token("operators", "default")})

    def run(*words):
        done = scene.run(*words, "--master", plane.url, kubeconfig=config)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    yield run
    plane.kubectl("delete", *binding)
    plane.kubectl("delete", "-f", DEPLOY / "controls.yaml")


def test_only_an_operator_pauses_and_every_namespace_obeys(scene, plane, operator):
    plane.add_node("a")
    donor = busy_donor(scene)
    refused = scene.run("pause", "--master", plane.url)
    assert (refused.returncode, "giveway-operator" in refused.stderr) == (2, True), refused.stderr

    assert "The one live agent has confirmed" in operator("pause")
    [lease] = [each for each in plane.leases("board") if "set-pause" in each["metadata"]["name"]]
    own = f"{LEASES}/namespaces/{SHARED}/leases"
    labels, annotations = (lease["metadata"][name] for name in ["labels", "annotations"])
    forged = {"metadata": {"name": "forged", "labels": labels, "annotations": annotations}}
    plane.wait_for("the policy", lambda: is_refused(plane, "POST", f"{own}?dryRun=All", forged))
    plane.call("POST", own, forged)
    assert is_refused(plane, "PATCH", f"{own}/forged", {"metadata": {"annotations": None}})
    assert is_refused(plane, "DELETE", f"{own}/forged")

    assert_no_drain_for(donor, scene.driver("newcomer", 2, NEIGHBOUR))
    # It lifts the pauses of all namespaces.
    assert "has been lifted" in operator("resume")
    assert donor.wait_for_drain() == ["newcomer"]
