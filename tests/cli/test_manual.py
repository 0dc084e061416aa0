"""The manual's links lead somewhere, and lead to every page."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.core

CHECKOUT = Path(__file__).resolve().parents[2]
README = CHECKOUT / "README.md"
PAGES = [README, *sorted((CHECKOUT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)]+)\)", prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_resolves():
    broken = [
        f"{page.relative_to(CHECKOUT)}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken, "\n".join(broken)


def test_every_page_can_be_reached_from_the_readme():
    reached = [README]
    for page in reached:
        reached.extend({file for file, _ in links(page) if file in PAGES} - set(reached))
    assert set(reached) == set(PAGES)


def test_every_alert_has_its_section():
    alerts = re.findall(r"alert: (\w+)", (CHECKOUT / "deploy/monitoring/alerts.yml").read_text())
    assert alerts
    assert {alert.lower() for alert in alerts} <= anchors(CHECKOUT / "docs/alerts.md")


def test_every_cause_of_a_wait_is_explained():
    agent = CHECKOUT / "agent"
    causes = re.findall(r'return \{"(\w+)",', (agent / "policy/moves/describe.cpp").read_text())
    for header in ["policy/cause.h", "status/waits.h"]:
        causes += re.findall(r'string_view k\w+ = "(\w+)";', (agent / header).read_text())
    explained = re.findall(
        r"(?m)^\| `(\w+)` \|", (CHECKOUT / "docs/reference/causes.md").read_text()
    )
    assert set(causes) == set(explained)
