"""What the first release's agents stored on etcd opens whole, and today's store the same."""

import json
import re
import time

import pytest
from harness.etcd import Etcd, encoded
from released import boards, golden
from released.scene import Scene, get

pytestmark = pytest.mark.core

STORED = golden.load("etcd")


@pytest.fixture
def etcd(tmp_path):
    with Etcd(tmp_path / "etcd") as etcd:
        yield etcd


@pytest.fixture
def scene(tmp_path, etcd):
    with Scene(tmp_path / "scene", etcd.board_url) as scene:
        yield scene


def written_now(value):
    return json.dumps(json.loads(value) | {"written_ms": time.time_ns() // 10**6})


def test_agents_write_the_same_keys_and_values(scene, etcd):
    today = boards.written_to_etcd(scene, etcd)
    assert golden.lost_names(STORED, today) == []
    for key, value in STORED.items():
        if key in boards.of_kind("relay", STORED):
            old, new = json.loads(value), json.loads(today[key])
            varying = {"since", "through", "changes"}
        else:
            old, new = boards.opened(value), boards.opened(today[key])
            varying = boards.VARYING | {"news", "written_ms"}
        assert golden.lost_values(old, new, varying) == [], key


def test_records_open_whole(scene, etcd):
    records = boards.of_kind("record", STORED)
    boards.put_keys(etcd, {key: written_now(value) for key, value in records.items()})
    # A reader advances a record's clocks by its age. The recording is of other agents' notices.
    varying = {"now_ms", "age_ms", "elapsed_ms", "task_time_left_ms", "within_ms", "notice"}
    assert golden.lost_values(golden.load("recording"), scene.recording(), varying) == []


def test_an_agent_follows_the_seat_and_learns_of_a_record_from_the_relay_alone(scene, etcd):
    [(relay_key, relay)] = boards.of_kind("relay", STORED).items()
    [(seat_key, seat)] = boards.of_kind("seat", STORED).items()

    def announce(changes):
        """As the holder of the seat does. The revisions must be those of this etcd."""
        etcd.call("kv/put", key=encoded("/elsewhere"))
        now = etcd.revision()
        moved = json.loads(relay) | {"since": 0, "through": now}
        moved["changes"] = [change | {"revision": now} for change in changes]
        boards.put_keys(etcd, {relay_key: json.dumps(moved), seat_key: written_now(seat)})

    def knows_of(others, changes):
        announce(changes)
        metrics = get(scene.etl.admin_port, "/metrics")
        return re.search(f"agent_other_plans{{.*}} {others}", metrics) or scene.master_requests

    boards.put_keys(etcd, boards.of_kind("view", STORED))
    announce([])
    scene.configure("")  # another configuration than the notebook's, which a metric counts
    # An agent that gives an executor back watches the records themselves, and ignores relays.
    pinned = [{"id": each, "facts": {"pinned": "a receiver"}} for each in scene.etl.executors]
    scene.etl.application = {"user": "ada", "wanted": len(pinned), "executors": pinned}
    scene.start_agent(scene.etl)
    scene.wait_for("a decision", lambda: knows_of(0, []), timeout=30)
    changes = json.loads(relay)["changes"]
    scene.wait_for("the notebook's record", lambda: knows_of(1, changes), timeout=30)
    assert not scene.master_requests, scene.etl.log.read_text()
