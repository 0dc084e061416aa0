"""`giveway publish` on a directory, and what it says of mistakes."""

import os
import subprocess

import pytest
from harness import processes
from harness.publisher import GuardedFleet, Publisher, share_through_the_service


def test_agents_without_credentials_share_on_a_directory(tmp_path):
    share_through_the_service(tmp_path / "fleet", f'url = "file://{tmp_path}/board"')


@pytest.mark.core
@pytest.mark.parametrize(("trust", "follows"), [("[]", False), ('["daemon"]', True)])
def test_its_view_counts_only_if_its_account_is_trusted(tmp_path, trust, follows):
    board = tmp_path / "board"
    with GuardedFleet(tmp_path / "fleet", 2, f'url = "file://{board}"\ntrust = {trust}') as fleet:
        driver = fleet.register(1)
        with fleet.publisher("service") as service:
            service.wait_until(leading=1, applications=1)
        files = list(board.glob("giveway@view.*"))
        for file in files:
            file.chmod(0o644)
        as_root = ["sudo"] if os.geteuid() else []
        subprocess.run([*as_root, "chown", "daemon", *files], check=True)

        def settled():
            subprocess.run([*as_root, "touch", *files], check=True)
            records = board.glob(f"giveway@{driver.id}@*.json")
            return fleet.refusals or any(str(driver.submitted_ms) in r.read_text() for r in records)

        settled()
        fleet.start_agent(driver)
        fleet.wait_for("the agent to take the view, or ask the master", settled)
        assert (fleet.refusals == 0) == follows


@pytest.mark.core
def test_it_waits_for_a_manager_that_is_away(tmp_path):
    with GuardedFleet(tmp_path / "fleet", 2, "") as fleet:
        config = tmp_path / "giveway.toml"
        config.write_text(f'[cluster]\nurl = "{fleet.url}"\n[board]\nurl = "file://{tmp_path}/b"')
        with Publisher(tmp_path / "log", "--config", config) as service:
            processes.wait_for("its complaint", lambda: "trying on" in service.log())
            status, text = service.get("/health")
            assert status == 503 and fleet.url in text
            assert not (tmp_path / "b").exists()
            fleet.guarded = False
            service.wait_until(healthy=1, leading=1, partial=0, config_ok=1)
            config.write_text(config.read_text() + "\nurll = 1")
            service.wait_until(healthy=1, leading=1, config_ok=0)
            service.end()
        assert list((tmp_path / "b").iterdir()) == []


@pytest.mark.core
@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "name the manager with --master"),
        (["--master", "spark://127.0.0.1:1"], "is not a web address"),
        (["--keytab", ""], "--keytab is empty"),
        (["--keytab", "absent"], "cannot read the keytab absent"),
        (["--keytab", "."], "--keytab must name a file"),
        (["--keytab", "public"], "every user can read the keytab public"),
    ],
)
def test_mistakes_end_it_with_the_remedy(tmp_path, flags, complaint):
    for name in ["public", "empty.toml"]:
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o644)
    command = [processes.installed("giveway"), "publish", "--config", "empty.toml", *flags]
    done = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and complaint in done.stderr
