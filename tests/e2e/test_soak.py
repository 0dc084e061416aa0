"""A short form of `scripts/bench soak`."""

from bench.spark.soak import soak

CLUSTER = {"workers": [4]}


def test_sql_iterative_and_streaming_work_survive_reclaims_and_our_crashes(cluster):
    figures = soak(cluster, reclaims=4, seed=1)
    assert figures["reclaims"] >= 4
    assert (figures["wrong results"], figures["failed tasks"]) == (0, 0)
    assert figures["recomputed partitions"] == 0
