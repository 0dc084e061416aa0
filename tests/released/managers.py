"""What agents store on YARN and on Kubernetes, whose views have members that no other's has."""

import json
import re
from pathlib import Path

from harness.kube_control import LEASES, SHARED

from released import boards
from released.scene import Scene, StillDriver

REPLIES = Path(__file__).parents[1] / "unit/agent/fixtures/yarn-3.4.2"


class YarnDriver(StillDriver):
    def __init__(self):
        super().__init__(0, "donor", {"user": "root", "wanted": 4, "executors": []}, [])
        self.id = "application_1798219667058_0001"

    def report(self, master_url):
        settings = {
            "yarn.scheduler.minimum-allocation-mb": "256",
            "yarn.scheduler.capacity.root.a.user-limit-factor": "1",
        }
        return super().report(master_url) | {"manager_kind": "yarn", "manager_settings": settings}


class YarnScene(Scene):
    """A ResourceManager's recorded replies, with preemption on and no containers listed."""

    def __init__(self, folder):
        super().__init__(folder)
        self.donor = YarnDriver()
        self.drivers = {self.donor.id: self.donor}
        self.configure("")

    def _master_page(self, path):
        self.master_requests[path] += 1
        reply = REPLIES / f"{path.partition('?')[0].removeprefix('/ws/v1/cluster/')}.json"
        text = reply.read_text() if reply.parent == REPLIES and reply.exists() else ""
        return text.replace('"preemptionDisabled":true', '"preemptionDisabled":false')


def yarn_view(scene):
    """The files of the shared view, by name."""

    def written():
        view = {name: text for name, text in boards.files(scene).items() if "@view." in name}
        return view if len(view) == 2 and all(view.values()) else None

    scene.start_agent(scene.donor)
    return scene.wait_for("a view", written)


def leases(scene):
    """By name, with what varies from run to run as "*". `scene` is the Kubernetes suite's."""
    plane = scene.plane
    plane.add_node("a", labels={"ssd": "yes"}, **{"example.com/gpu": "2"})
    plane.add_node("b")
    scene.add_executors("etl", 2, nodeSelector={"ssd": "yes"})
    plane.add_quota(SHARED, {"requests.cpu": "3"})
    driver = scene.driver("etl", 4, nodeSelector={"ssd": "yes"})
    driver.wait_for_rounds(3)

    found = {}
    for lease in plane.items(f"{LEASES}/namespaces/{SHARED}/leases"):
        metadata, spec = lease["metadata"], lease["spec"]
        annotations = {name: _opened(text) for name, text in metadata["annotations"].items()}
        found[_masked(metadata["name"])] = {
            "labels": metadata["labels"],
            "annotations": annotations,
            "holder": _masked(spec["holderIdentity"]),
            "seconds": spec["leaseDurationSeconds"],
        }
    return found


def _masked(text):
    return re.sub(r"[0-9a-f]{16}", "*", text)


def _opened(text):
    if not text.startswith("{"):
        return "*" if text.isdigit() else _masked(text)
    return boards.opened(text) if "packed" in json.loads(text) else json.loads(text)
