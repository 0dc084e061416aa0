"""A standalone cluster whose workers come and go in answer to the demand that its master shows."""

import os

import pytest
from harness.autoscaler import Workers, grow_and_shrink
from harness.cluster import Cluster


@pytest.mark.parametrize("spark", ["SPARK_HOME", "SPARK_HOME_OLDEST"])
def test_the_demand_of_capped_applications_brings_a_worker_that_both_share(tmp_path, spark):
    home = os.environ[spark]
    with Cluster(tmp_path / "cluster", workers=[2], spark_home=home) as cluster:
        grow_and_shrink(cluster, Workers(cluster))
