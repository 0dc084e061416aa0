"""The master's spark.deploy.defaultCores bounds only applications that cannot give way."""

import re

import pytest
from harness.cluster import Cluster, get

BOUND = "spark.deploy.defaultCores"
RATIO = "spark.scheduler.minRegisteredResourcesRatio"


class Bounded(Cluster):
    """Only the master knows its bound."""

    def _start_masters(self):
        self.master_process = self._master(self.port, self.ui_port, {BOUND: 2})


@pytest.fixture(scope="module")
def bounded(tmp_path_factory):
    with Bounded(tmp_path_factory.mktemp("cluster"), workers=[6], service=None) as cluster:
        yield cluster


def on_its_page(application, label):
    page = get(f"{application.cluster.url}/app/?appId={application.id}")
    return re.search(rf"<strong>{label}: ?</strong>\s*(\w+)", page)[1]


def start_stock_application(cluster):
    """It asks for three executors and gets one. Giveway must not take the rest for demand."""
    conf = {"spark.dynamicAllocation.minExecutors": 3}
    conf |= {"spark.dynamicAllocation.shuffleTracking.enabled": "true"}
    stock = cluster.submit("stock", conf, giveway=False)
    stock.wait_for("its request", lambda: on_its_page(stock, "Executor Limit") == "3")
    stock.wait_for_cores(2)
    [row] = cluster.status()["applications"]
    assert (row["held"], row["wanted"]) == (1, 1)
    return stock


def test_it_bounds_an_application_without_the_lines_and_not_one_with_them(bounded):
    stock = start_stock_application(bounded)
    # With a spark.cores.max, that ratio would make Spark wait for as many cores before it starts.
    conf = {RATIO: "0.5", "spark.scheduler.maxRegisteredResourcesWaitingTime": "1h"}
    ours = bounded.submit("ours", conf)
    ours.start("busy")
    ours.wait_for_cores(4)
    assert stock.cores() == 2
    assert ours.run("setting", key="spark.cores.max") is None
    assert ours.run("setting", key=RATIO) == "0.5"
    bounded.clear()


@pytest.mark.parametrize(
    ("conf", "limit"),
    [
        ({"spark.cores.max": 4}, "4"),
        ({"spark.giveway.dryRun": "true"}, "Unlimited"),
        ({"spark.dynamicAllocation.enabled": "false"}, "Unlimited"),
    ],
    ids=["its own limit", "dry run", "no dynamic allocation"],
)
def test_the_lines_lift_nothing_else(bounded, conf, limit):
    """The page says "Unlimited" where the master's bound applies. No executor need fit."""
    application = bounded.submit("ours", conf | {"spark.executor.memory": "64g"})
    assert on_its_page(application, "Cores") == limit
    bounded.clear()


@pytest.mark.parametrize("spark_home", ["OLDEST"], indirect=True)
def test_the_bound_of_a_master_that_does_not_tell_it_comes_from_the_defaults(tmp_path, spark_home):
    with Bounded(tmp_path, workers=[6], service=None, spark_home=spark_home) as cluster:
        (cluster.folder / "conf/spark-defaults.conf").write_text(f"{BOUND} 2\n")
        start_stock_application(cluster)
        ours = cluster.submit("ours", {"spark.dynamicAllocation.minExecutors": 2})
        ours.wait_for_cores(4)
