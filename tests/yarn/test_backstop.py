"""The doctor's backstop, on a real ResourceManager. It needs no node."""

from xml.etree import ElementTree

import pytest
from doctor.backstop import backstop, paste
from harness.yarn import YarnCluster

QUEUES = {
    "root.queues": "greedy,fenced,modest",
    "root.greedy.capacity": 40,
    "root.greedy.user-limit-factor": 2,
    "root.greedy.disable_preemption": True,
    "root.fenced.capacity": 30,
    "root.fenced.maximum-capacity": 30,
    "root.modest.capacity": 30,
}


def restart_with_the_edited_files(cluster):
    properties = ElementTree.parse(cluster.hadoop_conf / "yarn-site.xml").getroot()
    cluster.yarn_site = {each.findtext("name"): each.findtext("value") for each in properties}
    [manager] = cluster.resource_managers
    manager.kill()
    manager.launch()
    cluster.wait_for(
        "its return", lambda: cluster.rest("info")["clusterInfo"]["state"] == "STARTED"
    )


@pytest.mark.parametrize(
    ("scheduler", "says"),
    [
        ("capacity", "room in root.greedy, and shut other users out of root.fenced"),
        (
            "fair",
            "preempts nothing, so an application without Giveway keeps all it takes",
        ),
    ],
    ids=["capacity", "fair"],
)
def test_the_printed_fix_switches_preemption_on(tmp_path, scheduler, says):
    with YarnCluster(tmp_path, [], None, scheduler=scheduler, capacity=QUEUES) as cluster:
        defaults = cluster.folder / "conf/spark-defaults.conf"
        defaults.write_text("spark.master yarn\nspark.shuffle.service.enabled false\n")
        environment = cluster.environment()
        finding = backstop(cluster.url, environment)
        assert finding["message"].endswith(says)
        paste(finding, environment)

        finding = backstop(cluster.url, environment)
        assert (finding["state"], finding["commands"]) == ("warning", []), "it needs a restart"
        restart_with_the_edited_files(cluster)
        finding = backstop(cluster.url, environment)
        assert finding["state"] == "ok", finding
