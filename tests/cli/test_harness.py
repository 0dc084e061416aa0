"""What every suite relies on."""

import multiprocessing

import pytest
from harness import processes

pytestmark = pytest.mark.core


def test_a_free_port_is_given_to_nobody_else_before_its_server_starts():
    ports = [processes.free_port() for _ in range(1000)]
    assert len(set(ports)) == len(ports)
    assert max(ports) < 32768  # from where Linux picks ports by default


def test_forked_processes_are_given_different_ports():
    def ports_of_a_child():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            return [pool.apply(processes.free_port) for _ in range(5)]

    processes.free_port()
    assert ports_of_a_child() != ports_of_a_child()
