"""How soon a pause lifts every cap, with real agents beside a modelled master and drivers.

The time is from the start of the command, and is also given in parts of the 2 s that are promised.
"""

import argparse
import contextlib
import getpass
import statistics
import tempfile
import threading
import time
from pathlib import Path

from bench.fleet.measure import Run
from harness.controls import Operator
from harness.etcd import Etcd
from harness.fleet import Fleet

PROMISED_SECONDS = 2
REPEATS = 5


def seconds_until(fleet, command, capped):
    thread = threading.Thread(target=Operator(fleet).run, args=[command])
    started = time.monotonic()
    thread.start()
    while any((driver.cap is not None) != capped for driver in fleet.drivers.values()):
        assert time.monotonic() - started < 120, f"not all obeyed `giveway {command}`"
        time.sleep(0.01)
    seconds = time.monotonic() - started
    thread.join()
    return seconds


def measure(folder, kind, agents):
    with contextlib.ExitStack() as stack:
        etcd = stack.enter_context(Etcd(folder / "etcd"))
        url = etcd.board_url if kind == "etcd" else f"file://{folder}/board"
        board = f'url = "{url}"\ntrust = ["{getpass.getuser()}"]'
        fleet = stack.enter_context(Fleet(folder / "fleet", 2 * agents, board))
        Run(etcd, fleet, agents).start(at_once=10)
        times = {"pause": [], "resume": []}
        for _ in range(REPEATS):
            for command, taken in times.items():
                taken.append(seconds_until(fleet, command, capped=command == "resume"))
        return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    cases = ["directory:30", "etcd:50", "etcd:150", "etcd:250"]
    parser.add_argument("cases", nargs="*", default=cases)
    for case in parser.parse_args().cases:
        kind, agents = case.split(":")
        with tempfile.TemporaryDirectory(prefix="giveway-") as folder:
            for command, taken in measure(Path(folder), kind, int(agents)).items():
                print(
                    f"{kind:10}{agents:>4} agents  {command:7}"
                    f"median {statistics.median(taken):.2f} s, worst {max(taken):.2f} s, "
                    f"{max(taken) / PROMISED_SECONDS:.2f} of the promise",
                    flush=True,
                )


if __name__ == "__main__":
    main()
