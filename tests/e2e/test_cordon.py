"""A host is cordoned, and then switched off. The master prefers it, because it is the larger."""

import pytest
from harness import leaving
from harness.cluster import Cluster
from harness.cordon import Cordon, assert_nothing_was_lost, park_everything

HOST = "127.0.0.2"


@pytest.fixture
def two_hosts(tmp_path, spark_home):
    with Cluster(tmp_path / "cluster", workers=[2, 5], spark_home=spark_home) as started:
        yield started


def has_had_a_task(application, executor):
    log = application.cluster.executor_folder(application, executor) / "stderr"
    return "Running task" in log.read_text(errors="replace")


@pytest.mark.parametrize("spark_home", ["NEWEST"], indirect=True)
def test_a_busy_job_leaves_with_all_of_its_data(two_hosts):
    job = two_hosts.submit("job", leaving.ONE_EXECUTOR)
    answers = {
        "parked": job.run("cache_rdd", label="parked", level="MEMORY_ONLY", partitions=4),
        "left": job.run("keep_shuffle", label="left", partitions=4),
    }
    park_everything(job)
    answers |= leaving.keep_data(job)
    work = job.start("busy", tasks=120, seconds=15)
    job.wait_for_running(2)
    assert job.executors().keys() == {"1"}

    cordon = Cordon(job, HOST)
    [left] = cordon.wait_until_safe()["applications"]
    assert min(cordon.most("cache_bytes"), cordon.most("parked_bytes")) >= 4 << 20
    assert cordon.most("shuffle_bytes") > 0
    # The first replacement filled the host, so that the master had to look elsewhere.
    assert two_hosts.hosts(job) == {"1": HOST, "2": HOST, "3": "127.0.0.1"}
    assert (left["id"], left["executors"], left["emptied"]) == (job.id, 0, 2)
    assert [has_had_a_task(job, each) for each in "12"] == [True, False]

    two_hosts.giveway("uncordon", HOST, "--master", two_hosts.url)
    job.wait_for("a task on the host", lambda: has_had_a_task(job, "2"))
    Cordon(job, HOST).wait_until_safe()
    assert job.executors().keys() == {"1", "2", "3"}
    assert not work.done()

    two_hosts.switch_off(HOST)
    job.hurry()
    assert work.result()
    assert job.recomputed("busy") == 0
    leaving.assert_no_task_runs_again(job, answers)
    assert_nothing_was_lost(job)


@pytest.mark.parametrize("spark_home", ["OLDEST"], indirect=True)
def test_two_notebooks_leave_through_the_one_executor_that_fits_elsewhere(two_hosts):
    """One is parked, and needs an executor to fetch its data. The other has its own there."""
    notebook = two_hosts.submit("notebook", leaving.ONE_EXECUTOR)
    answers = leaving.keep_data(notebook)
    answers["table"] = notebook.run("cache_table", label="table", partitions=2)
    answers["wide"] = notebook.run("drain_workloads.wide_shuffle", label="wide")
    park_everything(notebook)
    neighbour = two_hosts.submit("neighbour", leaving.ONE_EXECUTOR)
    neighbours_answers = leaving.keep_data(neighbour)
    assert list(two_hosts.hosts(neighbour).values()) == [HOST]

    cordon = Cordon(notebook, HOST)
    cordon.wait_until_safe()
    waited_for = {
        left["id"] for row in cordon.rows() for left in row["applications"] if left["obstacles"]
    }
    assert waited_for == {notebook.id, neighbour.id}
    assert cordon.most("parked_bytes") > 8 << 20
    assert cordon.most("shuffle_bytes") > 6000
    two_hosts.switch_off(HOST)
    for application, expected in [(neighbour, neighbours_answers), (notebook, answers)]:
        leaving.assert_no_task_runs_again(application, expected)
        assert_nothing_was_lost(application)
        # No reader was sent to the host first.
        assert "Failed to fetch" not in two_hosts.executor_logs(application)


@pytest.mark.parametrize("spark_home", ["NEWEST"], indirect=True)
def test_a_job_that_gets_no_other_executor_goes_on_where_it_is(two_hosts):
    """The master counts the emptied executor towards this limit, and so starts no other."""
    job = two_hosts.submit("job", {"spark.cores.max": 2})
    assert job.run("small_job") == 28
    [left] = Cordon(job, HOST).wait_until_safe()["applications"]
    assert left["emptied"] == 1
    assert job.run("small_job") == 28
    assert list(two_hosts.hosts(job).values()) == [HOST]
