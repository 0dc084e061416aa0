"""The overview in states that are hard to tell truly or to lay out."""

import getpass
import re
import subprocess

from harness import processes
from playwright.sync_api import expect

from ui.looks import PHONE_AND_DESK, button, check_legible, link, tile
from ui.stage import Stage

# Where each of these words begins within the element, from the top left.
PLACES = """(element, words) => words.map((word) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (!texts.nextNode().data.includes(word));
  const [range, at] = [new Range(), texts.currentNode.data.indexOf(word)];
  range.setStart(texts.currentNode, at);
  range.setEnd(texts.currentNode, at + word.length);
  const box = range.getBoundingClientRect();
  return [Math.round((box.top + box.bottom) / 2), box.left];
})"""


def test_it_leads_to_who_waits_and_to_who_keeps_too_much(page, stage, watch):
    ui = watch(stage, "--sidecar-port", processes.free_port())
    etl = stage.add("etl", "batch", holds=4, wanted=100, fixed="dynamic allocation is off")
    notebook = stage.add("notebook", "alice", holds=0, wanted=100)
    stage.publish()
    page.goto(ui.url)

    # Its agent is live, and still it gives nothing back.
    expect(tile(page, "Applications")).to_contain_text("1 cannot give way")
    expect(tile(page, "Above share")).to_contain_text("1by 2 executors")
    expect(page.locator("#keeping li")).to_contain_text(["dynamic allocation is off"])
    expect(page.locator("#keeping")).to_be_in_viewport()
    waiter = page.locator("#waiting li").first
    expect(link(waiter, "notebook")).to_have_attribute("href", f"application?id={notebook.id}")
    expect(link(waiter, "alice")).to_have_attribute("href", "user?name=alice")
    expect(link(waiter, "etl")).to_have_attribute("href", f"application?id={etl.id}")

    etl.hosts.clear()
    stage.hosts.clear()
    stage.publish()
    expect(tile(page, "Hosts")).to_contain_text("no node is live")
    expect(tile(page, "Waiting")).to_contain_text("2 with no executor")
    expect(tile(page, "Sidecars")).to_contain_text("no host to ask")
    expect(page.locator("main")).not_to_contain_text("has its share")


def test_it_says_what_is_unknown_or_amiss(page, stage, watch):
    ui = watch(stage)
    stage.add("etl", "batch", holds=1, wanted=None)
    stage.publish()
    page.goto(ui.url)
    expect(tile(page, "Waiting")).to_contain_text("1 other of unknown demand")
    expect(page.locator("#waiting")).to_have_text("None is known to wait.")
    expect(page.locator("#applications [data-title=Wants]")).to_have_text("unknown")
    link(page.locator("#applications"), "etl").click()
    expect(tile(page, "Waited")).to_contain_text("not counted while demand is unknown")

    stage.configure("[policy]\nresrve = 1")
    expect(page.locator("#controls")).to_contain_text("giveway.toml:2")
    expect(page.locator("#pulse .badge")).to_have_text("live")


def test_an_idle_reserve_counts_in_shares_that_add_up(page, stage, watch):
    stage.configure("[policy]\nreserve = 1")
    ui = watch(stage)
    stage.add("etl", "batch", holds=3, wanted=100)
    stage.add("notebook", "alice", holds=1, wanted=0)
    stage.publish()
    page.goto(ui.url)
    expect(page.locator("#applications [data-title=Share]")).to_have_text(["3", "1"])
    # In cores, of which there are 8. Users are in the order of their names.
    expect(page.locator("#consumers [data-title=Share]")).to_have_text(["2", "6"])
    expect(page.locator("#keeping")).to_have_text("None is above its share.")
    link(page.locator("#applications"), "notebook").click()
    expect(page.locator("#present")).to_contain_text("Holds 1 executor, share 1, wants ")
    expect(page.locator("#lanes .reading")).to_have_text("holds 2, share 2")


def test_a_mean_is_not_shown_as_the_present(page, stage, watch):
    ui = watch(stage)
    etl = stage.add("etl", "batch", holds=4, wanted=4)
    stage.publish()
    # As the first release's bookmarks have it.
    page.goto(f"{ui.url}/#range=24h")
    expect(button(page, "24h")).to_have_attribute("aria-pressed", "true")
    reading = page.locator("#lanes .reading")
    expect(reading).to_have_text("holds 8, share 8")

    etl.hosts, etl.wanted = etl.hosts[:1], 1
    stage.publish()
    expect(reading).to_have_text("holds 2, share 2")
    page.locator("#chart").press("End")
    expect(page.locator("#key h3")).to_contain_text("cores on average in the ")
    expect(reading).to_contain_text("held ")
    page.keyboard.press("Escape")
    stage.away = True
    expect(reading).to_have_text("unknown")


def test_focus_and_selection_follow_their_row(page, stage, watch):
    ui = watch(stage)
    first, second, third = (stage.add(name, "alice", 1, 1) for name in ["one", "two", "three"])
    stage.publish()
    page.goto(ui.url)
    names = page.locator("#applications td.main .name")
    expect(names).to_have_text(["one", "two", "three"])
    focused = link(page.locator("#applications"), "three")
    focused.focus()
    focused.select_text()

    stage.actors.remove(first)
    stage.grow(third, 1)
    stage.publish()
    expect(names).to_have_text(["three", "two"])
    expect(focused).to_be_focused()
    stage.grow(second, 1)
    stage.publish()
    expect(names).to_have_text(["two", "three"])
    expect(focused).to_be_focused()
    assert page.evaluate("String(getSelection())") == "three"
    page.keyboard.press("Enter")
    expect(page.locator("#subject h2")).to_have_text("three")


def test_long_repeated_and_right_to_left_names(page, tmp_path, running, watch, screenshots):
    stage = running(Stage(tmp_path, cores=12))
    ui = watch(stage)
    persian, arabic, user = "گزارش\u200cهای ماهانه", "تقرير", "علي"
    stem = "com.example.warehouse.pipelines.nightly.ReconcileLedgerEntries-region-"
    stage.add(arabic, user, holds=6, wanted=6, agent="none")
    for name, owner in [(persian, "رضا"), (f"{stem}east", "batch"), (f"{stem}west", "batch")]:
        stage.add(name, owner, holds=0, wanted=9)
    kernels = [stage.add("pyspark-shell", owner, 0, 0) for owner in ["alice", "bob"]]
    stage.publish()
    page.goto(ui.url)

    waiter = page.locator("#waiting li", has=page.get_by_role("link", name=persian)).first
    assert link(waiter, persian).text_content() == persian
    expect(waiter.locator("p")).to_contain_text(f"{arabic} (user {user}, id ")
    words = ["Holds", arabic, "(user", user, ", id", "gives"]
    places = waiter.locator("p").evaluate(PLACES, words)
    for (line, left), (next_line, next_left) in zip(places, places[1:], strict=False):
        assert next_line > line + 8 or next_left > left, places
    for kernel in kernels:
        expect(page.locator("#applications")).to_contain_text(
            f"pyspark-shell {kernel.user} · {kernel.id}"
        )

    page.set_viewport_size({"width": 360, "height": 900})
    row = page.locator("#applications tbody tr", has=page.get_by_role("link", name=f"{stem}west"))
    [(_, left)] = row.evaluate(PLACES, ["west"])
    assert left < 340
    expect(link(row, "batch")).to_be_visible()
    check_legible(page, screenshots / "scripts", PHONE_AND_DESK)


def test_a_name_cannot_link_to_another_application(page, stage, watch):
    ui = watch(stage)
    notebook = stage.add("notebook", "alice", holds=0, wanted=2)
    holder = stage.add(f"notebook (id {notebook.id})", "bob", holds=4, wanted=4, agent="none")
    stage.publish()
    page.goto(ui.url)
    expect(page.locator("#waiting li p")).to_contain_text(f"{holder.name} (user bob, id ")
    links = page.locator("#waiting li p a")
    expect(links).to_have_text([holder.name])
    expect(links).to_have_attribute("href", f"application?id={holder.id}")


def test_every_page_shows_the_controls(page, stage, watch, screenshots):
    ui = watch(stage)
    etl = stage.add("etl", "batch", holds=4, wanted=100)
    stage.publish()
    ui.wait_for_metric(1, "giveway_applications", agent="live")

    def control(*words):
        # Its status is 1, since a staged agent never confirms anything.
        command = [processes.installed("giveway"), *words, "--master", stage.url]
        subprocess.run(map(str, [*command, "--config", stage.config]), check=False, timeout=60)

    control("protect", etl.id)
    page.goto(ui.url)
    expect(tile(page, "Applications")).to_contain_text("1 cannot give way")
    expect(page.locator("#applications .main .badge")).to_have_text("protected")
    control("pause", "--reason", "<b>an incident</b>")
    expect(tile(page, "Applications")).to_contain_text("sharing is paused")
    for path in ["usage", "find", "user?name=batch", f"application?id={etl.id}"]:
        page.goto(f"{ui.url}/{path}")
        expect(page.locator("#controls .badge")).to_have_text(["paused", "protected"])
        expect(page.locator("#controls")).to_contain_text("<b>an incident</b>")
    expect(page.locator("#subject")).to_contain_text("protected")
    expect(page.locator("#controls li").last).to_contain_text(f"{getpass.getuser()} set this at ")
    until = page.locator("#events [data-title=Until]")
    expect(until).to_have_text(["still in force"] * 2)

    control("resume")
    expect(page.locator("#controls .badge")).to_have_text(["protected"])
    expect(page.locator("#events tbody tr").first).to_contain_text("an incident")
    expect(until).to_have_text([re.compile(r"\d$"), "still in force"])
    control("cordon", stage.hosts[0], "--no-wait")
    page.goto(ui.url)
    expect(page.locator("#controls p")).to_contain_text("The agent of etl (user batch")
    expect(page.locator("#hosts")).to_contain_text("cordoned8 cores in use")
    check_legible(page, screenshots / "controls", PHONE_AND_DESK)


def test_500_applications_and_back(page, tmp_path, running, watch):
    stage = running(Stage(tmp_path, hosts=32, cores=32))
    ui = watch(stage, interval=2)
    for n in range(500):
        stage.add(f"job-{n}", f"user-{n % 50}", holds=1, wanted=1)
    stage.publish()
    page.goto(ui.url)
    rows = page.locator("#applications tbody tr")
    page.locator("#applications .more", has_text="Show 488 more").click()
    expect(rows).to_have_count(500)

    far_down = page.locator("#applications a", has_text="job-400")
    far_down.click()
    expect(page.locator("#subject h2")).to_have_text("job-400")
    page.go_back()
    expect(far_down).to_be_in_viewport()

    page.locator("#filter").press_sequentially("job-49")
    expect(rows).to_have_count(11)
    page.reload()
    expect(page.locator("#filter")).to_have_value("job-49")
    expect(rows).to_have_count(11)
    page.go_back()
    expect(rows).to_have_count(500)
    expect(page.locator("#filter")).to_have_value("")
