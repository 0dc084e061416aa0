import contextlib
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import fakes, processes
from playwright.sync_api import expect, sync_playwright

from ui.served import Ui
from ui.stage import Stage

# Servers run in process groups of their own, and only the fixtures' clean-up ends them.
signal.signal(signal.SIGTERM, signal.default_int_handler)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium-headless-shell")
    assert program, "install Debian's chromium-headless-shell"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """Fails its test after an exception, a dialog, or a breach of the content security policy."""
    faults = []

    def note_error(message):
        # Some tests take the server away, or ask it for what it does not have.
        refused = "/api/" in message.location["url"] and "a status of 40" in message.text
        if message.type == "error" and "net::ERR_" not in message.text and not refused:
            faults.append(message.text)

    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.on("console", note_error)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def screenshots(tmp_path):
    """A folder for pictures to look at: scripts/test makes it `screenshots` in the build."""
    folder = Path(os.environ.get("GIVEWAY_SCREENSHOTS", tmp_path))
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def running():
    """Enters a context manager, until the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def namespace(running):
    """Gives the words that run a command in mount and network namespaces of the test's own."""

    def enter(script, network=False):
        kinds = ["--user", "--mount", *(["--net"] if network else [])]
        command = ["unshare", *kinds, "--map-root-user", "sh", "-ec", f"{script}; echo; exec cat"]
        holder = running(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout.readline(), "this test needs user namespaces"
        words = ["nsenter", *kinds, "--preserve-credentials", f"--target={holder.pid}"]
        return words, Path(f"/proc/{holder.pid}/root")

    return enter


@pytest.fixture
def stage(tmp_path, running):
    return running(Stage(tmp_path))


@pytest.fixture
def watch(running):
    """Starts `giveway ui` on a stage, whose agents then follow the same configuration."""

    def start(stage, *flags, **options):
        ui = running(Ui(stage.url, stage.config, *flags, **options))
        stage.plan_hash = ui.wait_for("a reading", lambda: ui.state()["cluster"])["plan_hash"]
        return ui

    return start


@pytest.fixture
def attach(tmp_path, stage):
    """Starts a real agent, as a driver does, for an actor that has none."""
    with contextlib.ExitStack() as stack:

        def start(actor, *flags):
            plugin = stack.enter_context(fakes.Relay(None))
            plugin.answer = lambda _: json.dumps(
                {"version": 1, "application": actor.reported(), "reclaims": actor.reclaims}
            ).encode()
            control = tmp_path / f"{actor.id}.control"
            control.write_text(json.dumps({"port": plugin.server_port, "token": "only-for-tests"}))
            command = [processes.installed("giveway"), "agent", "--attached", *flags]
            command += ["--control-file", control, "--master", stage.url, "--config", stage.config]
            log = tmp_path / f"{actor.id}.log"
            # It leaves its process group by itself, and ends when its input closes.
            with open(log, "wb") as output:
                agent = subprocess.Popen(map(str, command), stdin=subprocess.PIPE, stderr=output)
            stack.enter_context(agent)
            stack.callback(agent.kill)
            return log

        yield start
