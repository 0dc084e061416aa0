"""What a donor's and a waiter's own users see: Spark's UI, its event log and the driver's log."""

import getpass
import json
import os
import re
import signal
import urllib.error
import urllib.request

import pytest
from harness.cluster import PARK_SOON, Cluster, get
from harness.spark_ui import WITH_UI, assert_removals_name, remove_reasons, table, text_of

# With the last word, Spark would be saying that an executor ran out of memory.
HOSTILE = '<img src=x onerror="alert(1)">&lt; OOM'
DEFUSED = "_img src=x onerror=_alert(1)___lt; OOM"


def tab(application):
    return get(f"{application.ui_url}/giveway/")


def wait_for_tab(application, words):
    application.wait_for(f"'{words}' on the tab", lambda: words in text_of(tab(application)))


def wait_lines(application):
    return re.findall(r"Giveway: ((?:no longer )?waiting[:,] .*)", application.log())


def check_it_is_served_like_sparks_tabs(donor):
    assert '/giveway/">Giveway</a>' in get(f"{donor.ui_url}/jobs/")
    proxied = urllib.request.Request(
        f"{donor.ui_url}/giveway/", headers={"X-Forwarded-Context": "/gateway"}
    )
    links = re.findall(r'(?:href|src)="(/[^"]*)"', get(proxied))
    assert {"/gateway/giveway/", "/gateway/static/webui.css"} <= set(links)
    assert all(link.startswith("/gateway/") for link in links)
    for page in ["giveway", "storage"]:
        assert get(f"{donor.ui_url}/{page}/?doAs=reader")
        with pytest.raises(urllib.error.HTTPError, match="403"):
            get(f"{donor.ui_url}/{page}/?doAs=stranger")


def check_a_control_is_shown(cluster, donor):
    cluster.giveway("pause", "--master", cluster.url, "--reason", HOSTILE)
    wait_for_tab(donor, "Controls in Force (1) Sharing is paused")
    assert HOSTILE in text_of(tab(donor))
    cluster.giveway("resume", "--master", cluster.url)
    donor.wait_for("the pause to go", lambda: "paused" not in tab(donor))


def check_the_removals(donor, waiter):
    assert_removals_name(waiter, donor)
    reasons = remove_reasons(donor)
    named = f"Giveway gave it back for {DEFUSED} (user alice, id {waiter.id}): "
    assert [reason.startswith(named) for reason in reasons.values()] == [True, True], reasons
    timeline = get(f"{donor.ui_url}/jobs/")
    assert timeline.count(f"Giveway gave it back for {DEFUSED}") == 2
    metrics = json.loads(get(f"{donor.ui_url}/metrics/json/"))["counters"]
    counts = {name.rpartition(".")[2]: counter["count"] for name, counter in metrics.items()}
    assert counts["numberExecutorsKilledByDriver"] == 2
    assert counts["numberExecutorsExitedUnexpectedly"] == 0
    assert donor.record()["application"]["work"]["cannot_borrow"] == ""
    return reasons


def logged_removals(folder):
    lines = [line for log in folder.iterdir() for line in log.read_text().splitlines()]
    events = [json.loads(line) for line in lines if "SparkListenerExecutorRemoved" in line]
    return {event["Executor ID"]: event["Removed Reason"] for event in reversed(events)}


@pytest.mark.parametrize("spark_home", ["OLDEST", "NEWEST"], indirect=True)
def test_a_donor_and_a_waiter_are_told_what_happens(tmp_path, spark_home):
    events = tmp_path / "events"
    events.mkdir()
    watched = {
        "spark.acls.enable": True,
        "spark.ui.view.acls": "reader",
        "spark.eventLog.enabled": True,
        "spark.eventLog.dir": events.as_uri(),
        "spark.eventLog.compress": False,
        "spark.eventLog.rolling.enabled": False,
        "spark.dynamicAllocation.initialExecutors": 2,
    }
    with Cluster(tmp_path / "cluster", workers=[4], spark_home=spark_home) as cluster:
        with cluster.config.open("a") as under_board:
            under_board.write(f'trust = ["{getpass.getuser()}"]\n')
        donor = cluster.submit("donor", WITH_UI | watched)
        donor.wait_until_settled(2)
        waiter = cluster.submit(HOSTILE, WITH_UI | {"spark.giveway.user": "alice"})
        answer = donor.run("cache_rdd", label="cache")
        long_work = donor.start("busy", tasks=4, seconds=600)
        donor.wait_for_running(4)
        check_it_is_served_like_sparks_tabs(donor)
        check_a_control_is_shown(cluster, donor)
        assert "Parked" not in get(f"{donor.ui_url}/storage/")

        work = waiter.start("busy", tasks=4, seconds=600)
        behind = f"id {donor.id}) is giving way to it"
        waiter.wait_for("its reason", lambda: behind in "".join(wait_lines(waiter)))
        said = wait_lines(waiter)
        assert "Share: 1 executor" in (text := text_of(tab(waiter))) and behind in text
        [[_, _, host, beneficiary, _, _, outcome]] = table(tab(donor), "giveway-given")
        assert beneficiary == f"{HOSTILE} (user alice, id {waiter.id})"
        assert (host, outcome) == ("127.0.0.1", "waiting for its tasks")
        assert "<img src=x" not in tab(donor) + tab(waiter)
        waiter.wait_for_rounds(8)
        assert wait_lines(waiter) == said

        cluster.configure(PARK_SOON)
        donor.hurry()
        assert long_work.result()
        donor.wait_for("both reclaims", lambda: len(donor.reclaims()) == 2)
        waiter.wait_for("its wait's end", lambda: "no longer waiting" in wait_lines(waiter)[-1])
        assert "it holds 2 executors and wants 2" in wait_lines(waiter)[-1]
        assert not re.search("capped at|cap lifted", donor.log() + waiter.log())
        reasons = check_the_removals(donor, waiter)
        assert sum("parked" in row[-1] for row in table(tab(waiter), "giveway-got")) > 0
        for page in [tab(donor), get(f"{donor.ui_url}/storage/")]:
            [[_, name, partitions, size, unreachable, hosts]] = table(page, "giveway-parked")
            assert (name, partitions, unreachable, hosts) == ("PythonRDD", "8", "0", "127.0.0.1")
            assert re.fullmatch(r"8\.\d MiB", size)

        os.kill(waiter.agent(), signal.SIGSTOP)
        wait_for_tab(waiter, "old, and may no longer hold")
        assert "agent has been silent" in text_of(tab(waiter))
        os.kill(waiter.agent(), signal.SIGCONT)
        waiter.run("count_a_dropped_event")
        wait_for_tab(waiter, "Spark has dropped listener events")
        waiter.wait_for("a warning", lambda: "Spark has dropped listener events" in waiter.log())

        cluster.configure()
        waiter.hurry()
        assert work.result() and waiter.stop() == 0
        assert donor.run("read", label="cache") == answer
        assert (donor.recomputed("cache"), donor.run("failed_tasks")) == (0, 0)
        assert donor.stop() == 0
        assert reasons.items() <= logged_removals(events).items()
