"""A newcomer that only the master knows of, because its driver waits for room too."""

import subprocess

from harness.processes import wait_for

CLUSTER = {"workers": [6]}
PROGRAM = """
import org.apache.spark.api.java.JavaSparkContext;
public class Count {
  public static void main(String[] arguments) {
    try (JavaSparkContext spark = new JavaSparkContext()) {
      System.out.println("counted " + spark.parallelize(java.util.List.of(1, 2, 3), 2).count());
    }
  }
}
"""


def test_room_is_made_for_a_driver_and_its_first_executor(cluster):
    donor = cluster.submit("donor")
    work = donor.start("busy", tasks=900)
    jar = cluster.compile("Count", PROGRAM)
    properties = cluster.folder / "count.conf"
    properties.write_text(cluster.properties({"spark.master.rest.enabled": False}))
    donor.wait_until_settled(3)

    command = [cluster.spark_home / "bin/spark-submit", "--deploy-mode", "cluster"]
    command += ["--properties-file", properties, "--class", "Count", jar]
    subprocess.run(command, env=cluster.environment(), check=True, capture_output=True)
    [driver] = wait_for("the driver to end", lambda: cluster.state()["completeddrivers"])

    logs = cluster.folder / "127.0.0.1/work" / driver["id"]
    assert "counted 3" in (logs / "stdout").read_text()
    assert "Giveway: sharing for" in (logs / "stderr").read_text()
    assert donor.reclaims()[0]["beneficiary"] == driver["id"]
    assert not work.done() and donor.recomputed("busy") == 0
