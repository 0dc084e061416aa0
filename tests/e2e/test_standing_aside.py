"""Where Giveway cannot work, one line says why and the job runs as if it were absent."""

import re

import pytest

CLUSTER = {"workers": [2]}


def says_once(application, why):
    assert application.agent() is None
    [line] = re.findall(r"WARN Giveway: (.*)", application.log())
    assert line.startswith("Giveway is off, and the job runs without it") and why in line


@pytest.mark.parametrize(
    ("conf", "why"),
    [
        ({"spark.master": "local[1]"}, "local mode"),
        ({"spark.giveway.agent": "/nowhere/giveway"}, "no agent program at /nowhere/giveway"),
        ({"spark.giveway.dry_run": "true"}, "spark.giveway.dry_run is not a setting"),
    ],
)
def test_one_line_says_why(cluster, conf, why):
    job = cluster.submit("job", conf)
    assert job.run("small_job", tasks=2) == 1
    says_once(job, why)


def test_a_barrier_job_is_left_alone(cluster):
    """Spark runs barrier stages only without dynamic allocation."""
    job = cluster.submit("job", {"spark.dynamicAllocation.enabled": False})
    assert job.run("small_job", tasks=2) == 1
    assert job.run("barrier", tasks=2) == 1
    says_once(job, "dynamic allocation is off")
    [listed] = cluster.status()["applications"]
    assert (listed["held"], listed["fixed"]) == (1, "it has no agent")


def test_an_unknown_spark_with_the_users_own_class_path(cluster, tmp_path):
    keys = ["branch", "revision", "user", "url", "date", "docroot"]
    version = "version=9.0.0\n" + "".join(f"{key}=x\n" for key in keys)
    (tmp_path / "spark-version-info.properties").write_text(version)
    job = cluster.submit("job", options=["--driver-class-path", tmp_path])
    assert job.run("small_job", tasks=2) == 1
    says_once(job, "Spark 9.0.0 is unknown")


def test_a_bad_configuration_file(cluster, tmp_path):
    (tmp_path / "bad.toml").write_text("[consumer.a]\nwieght = 2\n")
    job = cluster.submit("job", {"spark.giveway.config": tmp_path / "bad.toml"})
    assert job.run("small_job", tasks=2) == 1
    says_once(job, "bad.toml:2")
    says_once(job, "tried again")
