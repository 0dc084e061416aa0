"""A driver's own web UI, as its users read it."""

import html
import json
import re

from harness.cluster import get

WITH_UI = {"spark.ui.enabled": True}


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def table(page, name):
    """The cells' texts, row by row; empty if the page has no such table."""
    found = re.search(rf'<table id="{name}".*?<tbody>(.*?)</tbody>', page, re.DOTALL)
    rows = re.findall(r"<tr>(.*?)</tr>", found[1]) if found else []
    return [[text_of(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", row)] for row in rows]


def remove_reasons(application, url=None):
    """{executor id: why it was removed}, from the REST API."""
    api = f"{url or application.ui_url}/api/v1/applications/{application.id}"
    executors = json.loads(get(f"{api}/allexecutors"))
    return {each["id"]: each["removeReason"] for each in executors if "removeReason" in each}


def assert_removals_name(beneficiary, donor, url=None):
    """Each of the donor's reclaims so far was for the beneficiary, and Spark's UI says so."""
    given = {row["executor"] for row in donor.reclaims()}
    donor.wait_for("the removals", lambda: given and given <= remove_reasons(donor, url).keys())
    for executor in given:
        reason = remove_reasons(donor, url)[executor]
        assert reason.startswith("Giveway gave it back for ") and f"id {beneficiary.id})" in reason
    rows = table(get(f"{url or donor.ui_url}/giveway/"), "giveway-given")
    assert given <= {row[1] for row in rows if beneficiary.id in row[3]}
