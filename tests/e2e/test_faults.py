"""No fault of ours may fail or hang a job."""

import json
import os
import signal
import stat
import urllib.error
from pathlib import Path

import pytest
from harness import cluster as clusters
from harness import fakes, processes
from harness.processes import alive, wait_for

CLUSTER = {"workers": [4]}
ONE_EXECUTOR = "[consumer.small]\nmax = { cores = 2 }"


def test_the_cap_outlives_no_agent_and_the_agent_outlives_all_but_its_driver(cluster):
    cluster.configure(ONE_EXECUTOR)
    program = cluster.folder / "agent"
    program.symlink_to(processes.installed("giveway"))
    job = cluster.submit("job", {"spark.giveway.consumer": "small", "spark.giveway.agent": program})
    job.wait_for_rounds(1)
    work = job.start("busy", tasks=500, seconds=1)
    job.wait_for_tasks(8)
    assert job.cores() == 2

    control_file = Path(job.run("setting", key="spark.giveway.controlFile"))
    assert stat.S_IMODE(control_file.stat().st_mode) == 0o600
    port = json.loads(control_file.read_text())["port"]
    with pytest.raises(urllib.error.HTTPError, match="401"):
        clusters.get(f"http://127.0.0.1:{port}/v1/report")
    with pytest.raises(urllib.error.URLError, match="refused"):
        clusters.get(f"http://127.0.0.2:{port}/v1/report")

    # A notebook's interrupt goes to the kernel's whole process group.
    first = job.agent()
    assert os.getpgid(first) != os.getpgid(job.process.pid)
    os.kill(first, signal.SIGINT)
    job.wait_for_rounds(2)
    assert job.agent() == first

    os.kill(first, signal.SIGSTOP)
    job.wait_for_cores(4, timeout=30)
    os.kill(first, signal.SIGKILL)
    second = wait_for("a new agent", lambda: job.agent() not in (None, first) and job.agent())
    job.wait_for_cores(2)

    program.unlink()
    os.kill(second, signal.SIGKILL)
    job.wait_for_cores(4, timeout=30)
    job.hurry()
    assert work.result()
    assert (job.recomputed("busy"), job.run("failed_tasks")) == (0, 0)

    program.symlink_to(processes.installed("giveway"))
    third = wait_for("the agent to be back", job.agent)
    job.wait_for_rounds(1)
    job.kill()
    wait_for("the agent to end with its driver", lambda: not alive(third))
    assert job.record() is None
    assert not control_file.exists()


def test_nothing_is_drained_without_the_master_and_a_stuck_executor_is_ended(cluster):
    with fakes.Relay(cluster.url) as relay:
        cluster.configure(f'[cluster]\nurl = "{relay.url}"')
        donor = cluster.submit(
            "donor",
            {
                "spark.giveway.drainDeadline": "3s",
                "spark.dynamicAllocation.executorIdleTimeout": "1h",
            },
        )
        assert donor.id
        newcomer = cluster.submit("newcomer")
        filling = donor.start("busy", tasks=40, seconds=1)
        donor.wait_until_settled(2)
        donor.hurry()
        assert filling.result() and newcomer.id

        work = None
        for fault in [b"<html>It works!</html>", b'{"status": "ALIVE"}', None]:
            relay.break_with(fault)
            donor.wait_until("the agent to notice", lambda now: now["fixed"])
            work = work or newcomer.start("small_job", tasks=2)
            newcomer.wait_until("demand", lambda now: now["wanted"])
            donor.wait_for_rounds(3)
            assert (donor.cores(), donor.record()["reclaims"]) == (4, [])
        assert "nothing is given back until that ends" in donor.log()

        for pid in donor.executors().values():
            os.kill(pid, signal.SIGSTOP)
        relay.mend()
        assert work.result() == 1
        assert "drain deadline" in donor.reclaims()[0]["note"]
        for pid in donor.executors().values():
            os.kill(pid, signal.SIGCONT)
