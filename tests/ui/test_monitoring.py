"""The alert rules and the dashboard, against what is really exported."""

import getpass
import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import processes
from harness.publisher import Publisher
from harness.sidecar import Sidecar

from ui.prometheus import Prometheus
from ui.served import Scrape, admin_url

PROJECT = Path(__file__).parents[2]
ALERTS = PROJECT / "deploy/monitoring/alerts.yml"
DASHBOARD = json.loads((PROJECT / "deploy/monitoring/dashboard.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
VARIABLES = [variable["query"] for variable in DASHBOARD["templating"]["list"]]


def promtool(*words, **options):
    done = subprocess.run(["promtool", *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def trust_the_tester(stage):
    stage.config.write_text(f'{stage.config.read_text()}trust = ["{getpass.getuser()}"]\n')


def control(stage, word):
    command = [processes.installed("giveway"), word, "--master", stage.url]
    subprocess.run(map(str, [*command, "--config", stage.config]), check=True, timeout=60)


@pytest.fixture
def scrapes(tmp_path, stage, watch, attach, running):
    """Of `giveway ui`, an agent, `giveway publish` and a sidecar."""
    sidecar = running(Sidecar(tmp_path / "sidecar", [tmp_path / "local"]))
    own = stage.add("notebook", "alice", 2, 2, agent="none")
    stage.add("stock", "bob", 1, 1, agent="none")
    stage.publish()
    trust_the_tester(stage)
    control(stage, "pause")
    ui = watch(stage, "--sidecar-port", sidecar.admin_port)
    ui.wait_for_metric(1, "giveway_sidecar_up")
    paused = ui.metrics()
    control(stage, "resume")
    agent = admin_url(attach(own, "--admin-port", processes.free_port()))
    processes.wait_for("a decision", lambda: Scrape(agent)("giveway_agent_healthy"))
    service = running(Publisher(tmp_path / "log", "--config", stage.config, "--master", stage.url))
    service.wait_until(healthy=1)
    others = [Scrape(f"http://127.0.0.1:{port}") for port in [service.port, sidecar.admin_port]]
    return [paused, Scrape(agent), *others]


@pytest.mark.core
def test_every_metric_and_label_that_is_named_is_exported(scrapes):
    text = "\n".join([ALERTS.read_text(), *QUERIES, *VARIABLES])
    selectors = re.findall(r"(giveway_\w+)(?:\{(.*?)\})?", text)
    assert len(selectors) > 30
    for metric, matchers in selectors:
        labels = dict(re.findall(r'(\w+)="([^$"]+)"', matchers))
        assert any(scrape(metric, **labels) is not None for scrape in scrapes), (metric, labels)

    samples = [sample for scrape in scrapes for sample in scrape.samples]
    for target in (target for panel in DASHBOARD["panels"] for target in panel["targets"]):
        metric = re.search(r"giveway_\w+", target["expr"])[0]
        labels = next(sample.labels for sample in samples if sample.name == metric)
        assert set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", ""))) <= set(labels)


def test_the_manual_lists_every_metric(scrapes):
    manual = (PROJECT / "docs/reference/metrics.md").read_text()
    for sample in (sample for scrape in scrapes[:3] for sample in scrape.samples):
        assert re.search(f"`{re.sub('^giveway_(agent_|publish_)?', '', sample.name)}[`{{]", manual)


def test_prometheus_finds_no_fault_in_what_is_exported(scrapes):
    for scrape in scrapes:
        promtool("check", "metrics", input=scrape.text)


def test_the_alerts_fire_when_they_should():
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))


def test_a_real_prometheus_raises_the_alerts_from_a_real_ui(tmp_path, stage, watch, running):
    """With each rule's patience cut to 5 s, which still spans several turns of every page."""
    stage.add("etl", "batch", 4, 4, agent="none")
    for number in range(28):
        stage.add("stock", f"user{number}", 0, 2, agent="none")
    stage.publish()
    trust_the_tester(stage)
    ui = watch(stage, interval=0.1)
    rules = tmp_path / "alerts.yml"
    rules.write_text(re.sub(r"for: \w+", "for: 5s", ALERTS.read_text()))
    prometheus = running(Prometheus(tmp_path, ui.url, rules))
    prometheus.wait_for_alerts("GivewayStarvation", 28)
    prometheus.wait_for_alerts("GivewayNotGivingWay", 1)
    firing = {alert["alertname"] for alert in prometheus.query("ALERTS")}
    assert firing == {"GivewayStarvation", "GivewayNotGivingWay"}
    for query in QUERIES:
        query = re.sub(r"\$\w+", ".*", re.sub(r"\[\$__\w+\]", "[5m]", query))
        assert prometheus.query(query) is not None

    control(stage, "pause")
    stage.configure("[policy]\nresrve = 1")
    prometheus.wait_for_alerts("GivewayPaused", 1)
    prometheus.wait_for_alerts("GivewayBadConfiguration", 1)
    prometheus.wait_for_alerts("GivewayStarvation", 0, state="firing|pending")


def test_the_dashboards_queries_parse(tmp_path):
    rules = [
        {"record": f"query_{n}", "expr": re.sub(r"\[\$__\w+\]", "[5m]", query)}
        for n, query in enumerate(QUERIES)
    ]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")
