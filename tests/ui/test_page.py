"""The page in Chromium, on made-up clusters."""

import socket

import pytest
from harness.sidecar import Sidecar
from playwright.sync_api import expect

from ui import crowd
from ui.looks import PHONE_AND_DESK, check_legible
from ui.served import HOSTILE_NAMES, Ui, shown
from ui.stage import Stage

pytestmark = pytest.mark.core


def test_it_follows_a_give_way_and_remembers_it(page, stage, watch):
    ui = watch(stage)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(ui.url)
    expect(page.locator("#applications")).to_have_text("The manager lists no application.")

    etl = stage.add("etl", "batch", holds=4, wanted=100, agent="none")
    notebook = stage.add("notebook", "alice", holds=0, wanted=100)
    stage.publish()
    waiter = page.locator("#waiting li").first
    reason = f"etl (user batch, id {etl.id}) gives nothing back"
    expect(waiter).to_contain_text(f"Holds 0 executors, share 2, wants 100: {reason}")
    expect(waiter.locator(".badge")).to_contain_text("no executor, waiting at least ")
    readings = page.locator("#lanes .reading")
    expect(readings).to_have_text(["holds 8, share 4", "holds 0, share 4"])

    etl.agent = "live"
    stage.give(etl, notebook, "first_executor", parked_bytes=3 << 20)
    stage.give(etl, notebook, lost_bytes=1 << 20)
    stage.publish()
    expect(readings).to_have_text(["holds 4, share 4", "holds 4, share 4"])
    expect(page.locator("#tiles")).to_contain_text("2 executors1 MiB lost")

    stage.actors.remove(etl)
    stage.publish()
    ui.wait_for_metric(1, "giveway_applications")
    page.reload()
    expect(page.locator("#lanes .name")).to_have_text(["etl", "notebook"])
    expect(page.locator("#ledger tbody tr")).to_contain_text(["1 MiB lost", "3 MiB parked"])
    expect(page.locator("#ledger tbody tr").first).to_contain_text("etlnotebook")

    page.get_by_role("button", name="user", exact=True).click()
    page.get_by_role("button", name="memory").click()
    page.reload()
    expect(page.locator("#lanes .name")).to_have_text(["alice", "batch"], use_inner_text=True)
    expect(readings.first).to_have_text("holds 8, share 16")
    page.locator("#chart").hover(position={"x": 50, "y": 100})
    expect(page.locator("#key h3")).to_contain_text("GiB on average in the 1.0 s from ")
    assert all(url.startswith(f"{ui.url}/") for url in asked)


def test_200_applications_stay_legible(page, tmp_path, running, watch, screenshots):
    stage = running(Stage(tmp_path, crowd.HOSTS, crowd.CORES))
    stage.configure(crowd.CONFIGURATION)
    ui = watch(stage, interval=0.5)
    backfill, urgent = crowd.populate(stage)
    for _ in range(12):
        stage.give(backfill, urgent)
    stage.publish()
    page.goto(ui.url)

    expect(page.locator("#waiting li").first).to_contain_text("Holds 12 executors, share 40")
    expect(page.get_by_role("button", name="consumer", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )
    expect(page.locator("#consumers")).to_contain_text("weight 3, owns 256 cores")
    check_legible(page, screenshots / "200")

    page.get_by_role("button", name="application", exact=True).click()
    expect(page.locator("#lanes .name")).to_have_count(9)
    page.locator("#consumers button", has_text="backfill").click()
    expect(page.locator("#consumers")).to_contain_text("batch")
    page.locator("#ledger .more").click()
    expect(page.locator("#ledger tbody tr")).to_have_count(12)
    page.locator("#applications .more").click()
    expect(page.locator("#applications tbody tr")).to_have_count(200)
    page.locator("#filter").fill(" Month-END")
    expect(page.locator("#applications tbody tr")).to_contain_text(["month-end-close"])
    expect(page.locator("#applications tbody tr")).to_have_count(1)


def test_names_stay_text(page, tmp_path, running, watch, screenshots):
    stage = running(Stage(tmp_path, cores=32))
    ui = watch(stage)
    actors = [stage.add(name, name, 2, 9, consumer=name) for name in HOSTILE_NAMES]
    long = stage.add("W" * 100_000, "W" * 100_000, 2, 99)
    for actor in actors:
        stage.give(actor, long, note=actor.name)
    stage.publish()
    page.goto(ui.url)

    expect(page.locator("#ledger tbody tr")).to_have_count(len(actors))
    expect(page.locator("#lanes .name")).to_have_count(len(actors) + 1)
    page.locator("#waiting .more").click()
    for panel in ["lanes", "waiting", "consumers", "ledger", "applications"]:
        names = set(page.locator(f"#{panel} .name").all_text_contents())
        assert {*map(shown, HOSTILE_NAMES), "W" * 200 + "..."} <= names, panel
    assert page.locator("main script, main img").count() == 0
    expect(page.locator("#waiting li p").first).to_contain_text(f"W... (id {long.id})")
    page.locator("#waiting .more").click()
    check_legible(page, screenshots / "names", PHONE_AND_DESK)


def test_it_says_when_what_it_shows_is_old(page, stage, running):
    problem = page.get_by_role("alert")
    stage.away = True
    ui = running(Ui(stage.url, stage.config))
    page.goto(ui.url)
    expect(problem).to_contain_text(f"The cluster cannot be seen: cannot reach {stage.url}")
    expect(page.locator("main")).to_be_hidden()

    stage.away = False
    expect(page.locator("#pulse .badge")).to_have_text("live")
    expect(problem).to_be_hidden()

    stage.board.rmdir()
    stage.board.touch()
    expect(problem).to_contain_text("cannot read the board")
    expect(problem).to_contain_text("The cluster was last seen at")
    expect(page.locator("#tiles")).to_be_visible()
    ui.wait_for("a whole step unseen", lambda: ui.state()["chart"]["capacity"][-2:] == [None] * 2)
    stage.board.unlink()
    expect(problem).to_be_hidden()
    expect(page.locator("#chart .gap").first).to_be_visible()

    ui.process.terminate()
    assert ui.process.wait(timeout=60) == 0
    expect(problem).to_contain_text("giveway ui does not answer")
    expect(page.locator("#pulse")).to_have_text("not live")


def test_it_shows_which_sidecar_is_down(page, tmp_path, running, watch):
    stage = running(Stage(tmp_path, hosts=2))
    sidecar = running(Sidecar(tmp_path / "sidecar", [tmp_path / "local"]))
    # Ours, and not listening.
    running(socket.socket()).bind((stage.hosts[1], sidecar.admin_port))
    ui = watch(stage, "--sidecar-port", sidecar.admin_port)
    page.goto(ui.url)
    expect(page.locator("#hosts li > div:first-child")).to_have_text(
        ["127.0.0.2sidecar down", "127.0.0.1sidecar up"]
    )
    assert ui.metrics()("giveway_sidecar_up", host="127.0.0.2") == 0

    stage.hosts.pop()
    stage.publish()
    expect(page.locator("#tiles")).to_contain_text("1 of 1on the live hosts")
    assert ui.metrics()("giveway_sidecar_up", host="127.0.0.2") is None
    sidecar.kill()
    expect(page.locator("#tiles")).to_contain_text("0 of 11 down")
