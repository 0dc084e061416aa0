"""One kernel's view of `giveway status --json`, in its user's words."""

from __future__ import annotations

import time
from typing import Any

from .driver import Driver
from .report import Report, Table

Json = dict[str, Any]

AS_GOOD_AS_UNLIMITED = 100_000
RECENT_GIFTS = 10
NOT_LOADED = (
    "its plugin is not among this session's settings; `giveway-notebook install` makes a kernel "
    "that has it, unless a cell sets spark.plugins.defaultList or spark-env.sh SPARK_SUBMIT_OPTS"
)
REASONS = {
    "first_executor": "it had no executor",
    "idle": "you were idle",
    "fair_share": "it was below its share",
    "owned": "the configuration guarantees it room",
    "over_limit": "you were beyond a limit",
    "turn": "it was its turn",
    "headroom": "room is kept for newcomers",
    "preemption": "the cluster asked for it",
}
AGENTS = {
    "none": "its agent is not running",
    "dry_run": "this is a dry run",
    "silent": "its agent has stopped answering",
    "other_plan": "its agent has another configuration",
}


def own_application(status: Json, driver: Driver | None) -> Json | None:
    wanted = driver and driver.application
    return next((each for each in status["applications"] if each["id"] == wanted), None)


def describe(status: Json, driver: Driver | None, user: str) -> Report:
    """`user` counts only while the cluster knows no application of this kernel."""
    report = Report()
    mine = own_application(status, driver)
    if mine is not None:
        user = mine["user"]
    yours = [each for each in status["applications"] if each["user"] == user]
    report.facts["Your share"] = share(status, user, yours)
    if driver is None:
        report.facts["This kernel"] = "has no Spark session"
    elif mine is None:
        report.facts["This kernel"] = f"is {driver.application}, which the cluster does not list"
    else:
        report.facts["This kernel"] = holdings(mine)
        report.facts["Waiting"] = waiting(mine) or "no"
        report.facts["Cache"] = cache(driver)
        if mine["agent"] != "live":
            report.facts["Not sharing"] = driver.off or AGENTS.get(mine["agent"]) or mine["agent"]
        if mine["note"]:
            report.facts["Note"] = mine["note"]

    others = [
        [each["name"], each["id"], str(each["held"]), waiting(each) or "no"]
        for each in yours
        if each is not mine
    ]
    if others:
        heading = ["Application", "Id", "Executors", "Waiting"]
        report.tables.append(Table("Your other applications", heading, others))
    if mine is not None:
        add_gifts(report, status, mine)
    return report


def is_waiting(application: Json) -> bool:
    return bool(application["held"] < (application["wanted"] or 0))


def share(status: Json, user: str, yours: list[Json]) -> str:
    sizes = [each["size"] for application in yours for each in application["executors"]]
    capacity = status["capacity"]
    if capacity["millicores"]:
        cores = sum(each["millicores"] for each in sizes) / 1000
        held = f"{cores:g} of {count(capacity['millicores'] / 1000, 'core')}"
    else:  # YARN may place by memory alone
        memory = sum(each["memory_mib"] for each in sizes)
        held = f"{size(memory << 20)} of {size(capacity['memory_mib'] << 20)}"
    rivals = {
        each["user"]
        for each in status["applications"]
        if each["user"] != user and (each["held"] or each["wanted"])
    }
    consumers = sorted({each["consumer"] for each in yours} - {"", user})
    return (
        f"{user} holds {held}"
        + (f" in {', '.join(consumers)}" if consumers else "")
        + (f", beside {count(len(rivals), 'other user')}" if rivals else "; nobody else wants any")
    )


def holdings(application: Json) -> str:
    each, wanted = application["executor_size"], application["wanted"]
    cores = f"{count(each['millicores'] / 1000, 'core')} and " if each["millicores"] else ""
    text = f"holds {count(application['held'], 'executor')}"
    if application["held"]:
        text += f" of {cores}{size(each['memory_mib'] << 20)}"
    if wanted is None:
        return text
    if wanted == 0:
        return f"{text}, and is idle"
    return f"{text}, and wants {'all' if wanted >= AS_GOOD_AS_UNLIMITED else wanted}"


def waiting(application: Json) -> str:
    if not is_waiting(application):
        return ""
    due = application["target"] - application["held"]
    clauses = [
        f"it is due {count(due, 'more executor')}" if due > 0 else "",
        application["waiting"],
    ]
    return ", and then ".join(filter(None, clauses)) or "executors are on their way"


def cache(driver: Driver) -> str:
    parked, total = driver.partitions_parked, driver.partitions_on_executors
    total += parked + driver.partitions_unreachable
    if total == 0:
        return "nothing is cached"
    if driver.partitions_unreachable:
        return (
            f"{driver.partitions_unreachable} of {count(total, 'partition')} parked on a node that"
            " does not answer, and computed again when needed"
        )
    if parked == 0:
        return f"not parked: {count(total, 'partition')} on this kernel's executors"
    return f"{parked} of {count(total, 'partition')} parked on disk until they are read"


def add_gifts(report: Report, status: Json, mine: Json) -> None:
    applications = {each["id"]: each for each in status["applications"]}
    gifts = [
        reclaim
        for reclaim in status["reclaims"]
        if reclaim["order"]["application"] == mine["id"]
        and reclaim["state"] in ("waiting", "saving", "done")
    ]
    rows = []
    for gift in gifts[-RECENT_GIFTS:]:
        order = gift["order"]
        taker = applications.get(order["beneficiary"], {})
        rows.append(
            [
                time.strftime("%H:%M:%S", time.localtime(gift["started_at_ms"] / 1000)),
                taker.get("user", "-"),
                taker.get("name") or order["beneficiary"] or "-",
                REASONS.get(order["reason"], order["reason"]),
                outcome(gift),
            ]
        )
    if rows:
        title = f"This kernel gave {count(len(gifts), 'executor')}"
        title += f"; the last {len(rows)}" if len(rows) < len(gifts) else ""
        report.tables.append(Table(title, ["Time", "To", "Application", "Why", "Outcome"], rows))
    else:
        report.facts["Given"] = "nothing so far"


def outcome(gift: Json) -> str:
    if gift["state"] != "done":
        return "waiting for its tasks" if gift["state"] == "waiting" else "saving its blocks"
    amounts = {verb: gift[f"{verb}_bytes"] for verb in ("moved", "parked", "lost")}
    clauses = [f"{size(amount)} {verb}" for verb, amount in amounts.items() if amount]
    if gift["killed_tasks"]:
        clauses.append(f"{count(gift['killed_tasks'], 'task')} killed")
        if lost_ms := gift.get("lost_task_ms"):
            clauses.append(f"{lost_ms / 1000:.0f} s of their work lost")
    elif not amounts["lost"]:
        clauses.append("nothing lost")
    return ", ".join(clauses)


def count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def size(amount: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if amount < 1024:
            return f"{amount:.{3 if amount < 999.5 else 4}g} {unit}"
        amount /= 1024
    return f"{amount:.4g} TiB"
