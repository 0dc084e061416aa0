"""The Capacity Scheduler with two queues of 50% that may grow to 100%, and no preemption."""

import json
from pathlib import Path

import pytest
from harness import processes
from harness.cluster import PARK_SOON, get
from harness.slots import lend_and_take_back
from harness.spark_ui import assert_removals_name, table
from harness.yarn_queues import HALVES, in_queue

from yarn.scenes import fill_then_halve, has_started

CLUSTER = {"capacity": HALVES, "authenticate": True}
BEHIND_THE_PROXY = {"spark.ui.enabled": True, "spark.yarn.unmanagedAM.enabled": False}
COUNT = """
from pyspark import SparkContext
with SparkContext() as spark:
    print("counted", spark.parallelize(range(3), 2).count())
"""


@pytest.mark.core
def test_two_queues_end_with_half_each(cluster):
    donor = cluster.submit("donor", in_queue("a"))
    fill_then_halve(cluster, donor, cluster.submit("newcomer", in_queue("b")))


def test_idle_cores_are_lent_where_only_memory_is_booked(cluster):
    lend_and_take_back(cluster, in_queue("a"), in_queue("b"))


def test_a_parked_notebook_keeps_its_cache(cluster):
    cluster.configure(PARK_SOON)
    small = {"spark.dynamicAllocation.maxExecutors": 2}
    notebook = cluster.submit("notebook", in_queue("a") | small | BEHIND_THE_PROXY)
    batch = cluster.submit("batch", in_queue("b"))
    answers = {
        "memory": notebook.run("cache_rdd", label="memory", level="MEMORY_ONLY"),
        "shuffle": notebook.run("keep_shuffle", label="shuffle"),
    }
    batch.start("busy", tasks=900)
    batch.wait_for_cores(6)  # beside the notebook's application master
    notebook.wait_for("its executors to exit", lambda: not notebook.executors())
    assert sum(row["parked_bytes"] for row in notebook.reclaims()) >= 8 << 20
    proxy = f"{cluster.url}/proxy/{notebook.id}"
    assert_removals_name(batch, notebook, proxy)
    page = get(f"{proxy}/giveway/")
    assert f'href="/proxy/{notebook.id}/giveway/"' in page
    assert [row[2] for row in table(page, "giveway-parked")] == ["8"]

    cluster.configure()
    for label, answer in answers.items():
        assert (notebook.run("read", label=label), notebook.recomputed(label)) == (answer, 0)
    assert (batch.recomputed("busy"), batch.run("failed_tasks")) == (0, 0)


def test_room_is_made_for_masters_and_the_agent_travels_with_a_driver(cluster):
    donor = cluster.submit("donor", in_queue("a"))
    work = donor.start("busy", tasks=2000)
    donor.wait_until_settled(4)

    not_spark = cluster.submit_sleeper("not Spark", queue="b")
    donor.wait_for("its master to start", lambda: has_started(cluster, not_spark))
    assert [row["beneficiary"] for row in donor.wait_for("a row", donor.reclaims)] == [not_spark]
    cluster.rest(f"apps/{not_spark}/state", "PUT", {"state": "KILLED"})
    donor.wait_until_settled(4)

    # `giveway run` must not count on an installation on the node.
    program, properties = cluster.folder / "count.py", cluster.folder / "count.conf"
    program.write_text(COUNT)
    small = {"spark.driver.memory": "512m", "spark.driver.memoryOverhead": 512}
    properties.write_text(cluster.properties(in_queue("b") | small, giveway=False))
    submit = [cluster.spark_home / "bin/spark-submit", "--deploy-mode", "cluster"]
    cluster.giveway("run", "--", *submit, "--properties-file", properties, program)

    [logs] = [
        path.parent
        for path in cluster.folder.glob("*/logs/*/*/stdout")
        if "counted 3" in path.read_text()
    ]
    assert "Giveway: sharing for" in (logs / "stderr").read_text()
    launch = (logs / "launch_container.sh").read_text()
    assert (
        "giveway-agent" in launch
        and str(Path(processes.installed("giveway")).parents[1]) not in launch
    )
    assert donor.reclaims()[1]["beneficiary"] == logs.parent.name
    assert not work.done() and donor.recomputed("busy") == 0


def test_plan_reads_a_driver_through_the_web_proxy(cluster):
    stock = cluster.submit("stock", in_queue("a") | BEHIND_THE_PROXY, giveway=False)
    stock.start("busy", tasks=900)
    stock.wait_for_cores(6)
    stock.wait_for_tasks(12)
    waiting = cluster.submit_sleeper("waiting", queue="b")

    def drains():
        return json.loads(cluster.giveway("plan", "--json"))["drains"]

    [drain] = processes.wait_for("a planned drain", drains)
    assert (drain["application"], drain["beneficiary"]) == (stock.id, waiting)
    assert drain["executor"] in stock.executors()
    assert not has_started(cluster, waiting)
