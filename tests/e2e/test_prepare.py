"""`giveway prepare` on a Spark whose conf folder has files."""

import shutil
from pathlib import Path

from harness.cluster import Cluster


def test_executors_use_the_folder_and_do_without_it(tmp_path):
    loaded = tmp_path / "classes.log"

    def start():
        """Whether the archive is used, and where PySpark comes from."""
        cluster.clear()
        log = {"spark.executor.extraJavaOptions": f"-Xlog:class+load:file={loaded}"}
        job = cluster.submit("job", log)
        pyspark = Path(job.run("notebook_workloads.where_pyspark_is"))
        job.wait_until_settled(1)
        return "spark.executor.Executor source: shared" in loaded.read_text(), pyspark

    with Cluster(tmp_path / "cluster", [2]) as cluster:
        (cluster.folder / "conf/metrics.properties").touch()
        folder = cluster.prepare()
        archived, pyspark = start()
        assert archived and pyspark.is_relative_to(folder)
        assert not cluster.applications[-1].run("notebook_workloads.archives_read_before_each_task")

        cluster.giveway("prepare", "--into", folder)
        assert Path(cluster.applications[-1].run("notebook_workloads.import_more")).exists()
        assert f"spark.giveway.prepared={folder}" in cluster.giveway(
            "run", "--prepared", folder, "--", "echo"
        )

        (folder / "executor.jsa").unlink()
        (folder / "executor.jsa").write_text("for another Java")
        pyspark.with_name("worker.py").unlink()
        archived, pyspark = start()
        assert not archived and pyspark.is_relative_to(cluster.spark_home)

        shutil.rmtree(folder)
        assert start() == (False, pyspark)
