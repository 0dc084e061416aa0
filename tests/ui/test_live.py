"""The pages and the metrics of a real Spark cluster, through a give-way."""

import csv

from harness import processes
from harness.cluster import Cluster
from playwright.sync_api import expect

from ui.looks import PHONE_AND_DESK, button, check_legible, link, tile
from ui.served import HOSTILE_NAMES, Scrape, Ui, admin_url, shown


def test_a_give_way_shows(tmp_path, page, running, screenshots):
    cluster = running(Cluster(tmp_path / "cluster", [4]))
    port = processes.free_port()

    def submit(name, user):
        return cluster.submit(name, {"spark.giveway.user": user, "spark.giveway.adminPort": port})

    etl = submit("nightly-etl", "batch")
    notebook = submit("churn-notebook", "alice")
    # They end when they are told to, so that the notebook's wait is long enough to be recorded.
    etl.start("busy", tasks=4, seconds=600, label="long")
    etl.wait_until_settled(2)
    etl.wait_for_running(4)
    etl.start("busy", tasks=2000)
    assert notebook.id

    flags = ["--sidecar-port", cluster.sidecars[0].admin_port, "--state-dir", tmp_path / "state"]
    options = {"interval": 0.5, "port": processes.free_port()}
    ui = running(Ui(cluster.url, cluster.config, *flags, **options))
    page.goto(ui.url)
    readings = page.locator("#lanes .reading")
    expect(readings).to_have_text(["holds 4, share 4"])
    expect(page.locator("#hosts")).to_contain_text("sidecar up")
    ui.wait_for_chart(10)

    notebook.start("busy", tasks=2000)
    expect(page.locator("#waiting")).to_contain_text("is giving way to it")
    etl.hurry("long")
    expect(readings).to_have_text(["holds 2, share 2"] * 2)
    done = page.locator("#ledger tbody tr", has_text="nothing lost")
    expect(done).to_contain_text(["nightly-etlchurn-notebook"])
    ui.wait_for_chart(15)
    check_legible(page, screenshots / "live")
    ledger = page.locator("section", has=page.locator("#ledger")).bounding_box()
    top = {"x": 0, "y": 0, "width": 1280, "height": ledger["y"] + ledger["height"] + 10}
    page.screenshot(path=screenshots / "ui.png", clip=top, full_page=True, caret="initial")

    waiters_address, donors_address = follow_the_links(page, etl, notebook, screenshots)

    # Both drivers named one port.
    first, second = (admin_url(each.folder / "driver.log") for each in [etl, notebook])
    assert first != second
    agent = Scrape(first)
    assert agent("giveway_agent_cap_executors", application=etl.id, user="batch") == 1
    given = agent("giveway_agent_reclaims_total", outcome="done")
    assert given == ui.metrics()("giveway_reclaims_total", outcome="done") == len(etl.reclaims())

    page.goto(ui.url)
    etl.kill()
    name = "".join(HOSTILE_NAMES[:4]).replace("\r", "")  # as spark-class does to its arguments
    assert submit(name, "bob").id
    expect(page.locator("#applications .main .name")).to_have_text(["churn-notebook", shown(name)])
    expect(done).to_have_count(given)
    ui.wait_for_metric(0, "giveway_application_held_executors", name=shown(name))
    assert cluster.giveway("status", "--master", cluster.url).replace("\n", "").isprintable()

    notebook.kill()
    ui.wait_for_metric(1, "giveway_applications")
    page.goto(waiters_address)
    expect(page.locator("#present")).to_contain_text("It has ended.")
    ui.process.kill()
    expect(page.get_by_role("alert")).to_contain_text("giveway ui does not answer")
    running(Ui(cluster.url, cluster.config, *flags, **options))
    expect(page.get_by_role("alert")).to_be_hidden()
    page.reload()
    expect(page.locator("#subject .badge")).to_have_text("ended")
    expect(link(page.locator("#waits"), "nightly-etl")).to_be_visible()
    expect(page.locator("#chart .within")).to_be_visible()
    page.goto(donors_address)
    expect(page.locator("#gave tbody tr", has_text="nothing lost")).to_have_count(given)
    page.goto(f"{ui.url}/user?name=alice")
    expect(link(page.locator("#ended"), "churn-notebook")).to_be_visible()
    expect(page.locator("#chart .gap").first).to_be_visible()


def follow_the_links(page, etl, notebook, screenshots):
    """From the overview to each kind of page. Returns the two applications' addresses."""
    link(page.locator("#waiting"), "churn-notebook").click()
    expect(page.locator("#subject")).to_contain_text(notebook.id)
    expect(page.locator("#present")).to_contain_text("Holds 1 executor, share 1, wants ")
    expect(page.locator("#present")).to_contain_text("Why it waits: it has its share")
    expect(tile(page, "Got")).to_contain_text("1 executorno loss recorded")
    expect(page.locator("#chart .missing")).to_be_visible()
    check_legible(page, screenshots / "live-waiter", PHONE_AND_DESK)
    page.screenshot(path=screenshots / "ui-application.png", full_page=True, caret="initial")
    waiters_address = page.url

    link(page.locator("#waits"), "nightly-etl").click()
    expect(page.locator("#subject")).to_contain_text(etl.id)
    expect(link(page.locator("#gave"), "churn-notebook")).to_be_visible()
    donors_address = page.url

    link(page.locator("#subject"), "batch").click()
    expect(page.locator("#lanes .reading")).to_have_text("holds 2, share 2")
    expect(tile(page, "Gave")).to_contain_text("1 executor")
    check_legible(page, screenshots / "live-user", PHONE_AND_DESK)

    link(page, "Usage").click()
    names = page.locator("#usage td.main .name")
    expect(names).to_have_text(["batch", "alice"])
    button(page, "application").click()
    expect(page.locator("#usage td.main > a")).to_have_text(["nightly-etl", "churn-notebook"])
    with page.expect_download() as download:
        link(page, "Download CSV").click()
    donor, waiter = csv.DictReader(download.value.path().read_text().splitlines())
    assert float(donor["held_core_hours"]) > float(waiter["held_core_hours"]) > 0
    page.go_back()
    expect(names).to_have_text(["batch", "alice"])
    return waiters_address, donors_address
