"""The history under the .deb's unit, beside a file that stands in for a standalone master."""

import json

from harness.processes import wait_for


def test_the_unit_keeps_a_history_that_every_user_can_read_until_a_purge(machine):
    machine.run("sudo dpkg -i giveway_*.deb", "olga")
    machine.write(
        "/srv/master/json/index.html", '{"status": "ALIVE", "workers": [], "activeapps": []}'
    )
    machine.run("systemd-run python3 -m http.server --bind 127.0.0.1 -d /srv/master 8080")

    def restart(flags=""):
        machine.write(
            "/etc/default/giveway-ui", f"GIVEWAY_UI_FLAGS=--master 127.0.0.1:8080 {flags}\n"
        )
        machine.run("systemctl restart giveway-ui")
        wait_for("a reading", lambda: machine.get("http://127.0.0.1:7339/health"), 60)

    def began(flags=""):
        return json.loads(machine.run(f"giveway usage --json {flags}", "olga"))["history"][
            "since_ms"
        ]

    restart()
    first = began()
    restart("--retention 30d")
    assert first is not None and began("--url 127.0.0.1:7339") == first
    restart("--state-dir /var/lib/giveway-ui/another")
    assert began("--url 127.0.0.1:7339") > first
    machine.run("systemctl stop giveway-ui")
    assert began() == first

    machine.run("dpkg --remove giveway; test -s /var/lib/giveway-ui/history.db")
    machine.run("dpkg --purge giveway; test ! -e /var/lib/giveway-ui")
