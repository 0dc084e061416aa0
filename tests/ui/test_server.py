"""`giveway ui` as a command and as an HTTP server."""

import gzip
import socket
import subprocess
import urllib.parse

import pytest
from harness import processes

from ui.served import request

pytestmark = pytest.mark.core


def port_of(ui):
    return urllib.parse.urlsplit(ui.url).port


def test_it_only_reads_and_only_under_its_own_names(stage, watch):
    ui = watch(stage, "--allow-host", "Giveway.example")
    assert ui.url.startswith("http://127.0.0.1:")
    for host, status in [("localhost:1", 200), ("giveway.example", 200), ("rebound.example", 403)]:
        for path in ["/", "/state", "/metrics"]:
            assert request(ui.url + path, Host=host).status == status
    assert request(watch(stage).url + "/state", Host="giveway.example").status == 403
    for method in ["POST", "PUT", "DELETE"]:
        assert request(f"{ui.url}/state", method).status == 405
    assert request(f"{ui.url}/../giveway.toml").status == 404
    assert request(f"{ui.url}/state?range=x&by=&rows=-1&resource=%ff").status == 200
    policy = request(f"{ui.url}/").getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_replies_are_whole_and_cheap_to_make(stage, watch):
    script = f"{watch(stage).url}/page.js"
    plain = request(script).data
    assert request(script, Range="bytes=0-,0-,0-").data == plain
    assert gzip.decompress(request(script, **{"Accept-Encoding": "br, gzip"}).data) == plain


def test_idle_connections_do_not_shut_others_out(stage, watch, running):
    ui = watch(stage)
    for _ in range(20):
        running(socket.create_connection(("127.0.0.1", port_of(ui))))
    assert request(f"{ui.url}/health").data == b"ok\n"


def test_a_mistake_gets_one_line_and_the_right_status(stage, watch):
    master = ["--master", stage.url]
    for flags, status, says in [
        ([*master, "--port", port_of(watch(stage))], 1, "in use): choose another --port"),
        ([*master, "--port", 70000], 2, "--port"),
        ([*master, "--interval", 0], 2, "--interval"),
        ([*master, "--interval", "nan"], 2, "--interval"),
        ([*master, "--bind", ""], 2, "--bind"),
        ([], 2, "--master"),
    ]:
        command = [processes.installed("giveway"), "ui", "--config", stage.config, *flags]
        done = subprocess.run(map(str, command), capture_output=True, text=True, timeout=60)
        [line] = done.stderr.splitlines()
        assert (done.returncode, done.stdout) == (status, "") and says in line


def test_the_master_is_not_asked_again_about_what_has_not_changed(stage, watch):
    ui = watch(stage)
    stage.add("etl", "batch", 4, 4)
    stage.publish()
    ui.wait_for_metric(1, "giveway_applications", agent="live")
    asked = stage.pages_asked
    ui.wait_for_readings(3)
    assert stage.pages_asked == asked


def test_it_follows_edits_of_the_configuration(stage, watch):
    ui = watch(stage)
    stage.add("etl", "batch", 2, 100, consumer="heavy")
    stage.add("notebook", "alice", 2, 100)
    stage.publish()
    ui.wait_for_metric(2, "giveway_application_share_executors", name="etl")
    stage.configure("[consumer.heavy]\nweight = 3")
    ui.wait_for_metric(3, "giveway_application_share_executors", name="etl")
    assert ui.metrics()("giveway_applications", agent="other_plan") == 2
