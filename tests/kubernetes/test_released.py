"""Today's agents keep the Leases of the first release, and the members of its shared view."""

import pytest
from released import boards, golden, managers

pytestmark = pytest.mark.core

# The API server's port, and the times at which it made the pods.
VARYING = boards.VARYING | {"news", "written_ms", "url", "manager_urls", "submitted_ms"}


def test_agents_write_the_same_leases(scene):
    released, today = golden.load("leases"), managers.leases(scene)
    assert golden.lost_names(released, today) == []
    for name in released:
        assert golden.lost_values(released[name], today[name], VARYING) == [], name
