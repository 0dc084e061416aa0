"""What every suite relies on."""

import pytest
from harness import processes

pytestmark = pytest.mark.core


def test_a_free_port_is_given_to_nobody_else_before_its_server_starts():
    ports = [processes.free_port() for _ in range(1000)]
    assert len(set(ports)) == len(ports)
    assert max(ports) < 32768  # from where Linux picks ports by default
