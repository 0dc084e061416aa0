"""Controls on real etcd, where agents hear of most keys only through their leader."""

import getpass

from harness.controls import Operator, capped_pair, pause_and_resume

from etcd.scene import CHEAP_PASSWORDS
from etcd.test_accounts import Site


def test_a_pause_reaches_followers_and_outlasts_a_restart_of_etcd(scene):
    made = scene()
    fleet = made.fleet
    operator = Operator(fleet, f'{fleet.board}\ntrust = ["{getpass.getuser()}"]')
    pause_and_resume(fleet, operator, capped_pair(fleet))

    operator("pause")
    made.etcd.kill()
    made.etcd.start()
    fleet.wait_for("etcd", lambda: operator.run("status").returncode == 0)
    assert [each["kind"] for each in operator.controls()] == ["pause"]


def test_with_an_account_for_each_user_only_the_operators_role_may(scene):
    site = Site(scene(flags=CHEAP_PASSWORDS))
    user, operator = (Operator(site.fleet, site.board(name)) for name in ["bob", "alice"])
    refused = user.run("pause")
    assert refused.returncode == 2
    assert "needs write on the prefix /giveway/set-" in refused.stderr

    assert "The one live agent has confirmed" in operator("pause")
    assert user.run("resume").returncode == 2
    assert len(user.controls()) == 1
    operator("resume")
    site.serve_bob()
