"""The doctor's backstop."""

import os
import urllib.error

import pytest
from doctor.backstop import backstop, paste
from harness.kube_control import NEIGHBOUR, SHARED


def test_the_printed_quota_bounds_each_namespace_that_runs_spark(scene, plane):
    plane.add_node("a", cores=8)
    scene.add_executors("stock", 1, namespace=NEIGHBOUR)
    # Neither bounds an executor: one is larger than the cluster, and one is for other pods.
    plane.add_quota(SHARED, {"requests.cpu": "8"})
    plane.add_quota(NEIGHBOUR, {"requests.cpu": "1"}, scopes=["Terminating"])
    (scene.folder / "spark-defaults.conf").write_text(f"spark.master k8s://{plane.url}\n")
    environment = scene.environment(SPARK_CONF_DIR=scene.folder)
    finding = backstop(plane.url, environment)
    assert f"in {NEIGHBOUR} or {SHARED} " in finding["message"]

    path = f"{os.environ['KUBE_PROGRAMS']}:{os.environ['PATH']}"
    paste(finding, scene.environment(plane.admin_config, PATH=path, HOME=scene.folder))
    assert backstop(plane.url, environment)["state"] == "ok"

    quota = f"/api/v1/namespaces/{SHARED}/resourcequotas/giveway-backstop"
    plane.wait_for("the quota's use", lambda: plane.call("GET", quota)["status"].get("used"))
    scene.add_executors("greedy", 6)
    with pytest.raises(urllib.error.HTTPError, match="exceeded quota: giveway-backstop"):
        scene.add_executors("greedy", 1)
