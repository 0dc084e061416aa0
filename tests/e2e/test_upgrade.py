"""An application with the first release's agent and plugin, beside one with today's."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import processes
from harness.plugin import Plugin

CLUSTER = {"workers": [8]}
PLAN = '[policy]\ngrace = "1m"\n[consumer.etl]\nweight = 2'


def submit(cluster, name, release):
    if release == "today":
        return cluster.submit(name)
    program = Path(os.environ["GIVEWAY_FIRST_RELEASE"], "bin/giveway")
    lines = subprocess.check_output([program, "conf"], env=cluster.environment(), text=True)
    settings = dict(line.split(maxsplit=1) for line in lines.splitlines())
    return cluster.submit(name, settings, giveway=False)


@pytest.mark.parametrize(("giver", "taker"), [("first", "today"), ("today", "first")])
def test_they_share_with_no_move_back_and_forth(cluster, giver, taker):
    cluster.configure(PLAN)
    donor, newcomer = submit(cluster, "donor", giver), submit(cluster, "newcomer", taker)
    work = donor.start("busy", tasks=160, seconds=6)
    donor.wait_until_settled(4)
    # An executor that is still slow from its start would have its drain exchanged for another.
    donor.wait_for_tasks(16)
    more = newcomer.start("busy", tasks=900, seconds=4)
    newcomer.wait_until_settled(2)
    newcomer.wait_for_tasks(16)
    assert donor.record()["plan_hash"] == newcomer.record()["plan_hash"]
    assert (donor.cores(), len(donor.reclaims()), newcomer.reclaims()) == (4, 2, [])
    assert "earlier release" in cluster.giveway("status", "--master", cluster.url)

    # The first release expects an idle application to give its last executor too.
    donor.hurry()
    assert work.result()
    newcomer.wait_for_cores(8)
    assert not more.done()
    assert (donor.recomputed("busy"), newcomer.recomputed("busy")) == (0, 0)
    assert newcomer.reclaims() == [] and donor.reclaims("recalled") == []


def test_a_pause_names_the_agent_that_cannot_obey_it(cluster):
    cluster.configure(PLAN)
    old, new = submit(cluster, "old", "first"), submit(cluster, "new", "today")
    for application in [old, new]:
        application.start("busy", tasks=900, seconds=2)
    for application in [old, new]:
        application.wait_until_settled(2)
    command = [processes.installed("giveway"), "pause"]
    done = subprocess.run(command, env=cluster.environment(), capture_output=True, text=True)
    try:
        assert done.returncode == 1 and old.id in done.stderr and new.id not in done.stderr
        assert Plugin(new).report()["application"]["cap"] is None
        old.wait_for_tasks(8)
        assert (old.cores(), new.cores()) == (4, 4)
    finally:
        subprocess.run([command[0], "resume"], env=cluster.environment())
    new.wait_for("its cap", lambda: Plugin(new).report()["application"]["cap"] == 2)
    assert (old.recomputed("busy"), new.recomputed("busy")) == (0, 0)
