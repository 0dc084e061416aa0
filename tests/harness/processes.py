"""Processes, ports and conditions for tests, benchmarks and the demo."""

import contextlib
import functools
import itertools
import os
import random
import signal
import socket
import subprocess
import time
from pathlib import Path


def installed(program):
    """The path of one of Giveway's programs, as scripts/test installed it."""
    return str(Path(os.environ["GIVEWAY_PREFIX"], "bin", program))


@functools.cache
def _ports(pid):
    """Each process has its own order, even after a fork, since several may test at once."""
    # Below the range from which Linux picks, or it could give one away before its server starts.
    return itertools.cycle(random.SystemRandom().sample(range(20_000, 30_000), 10_000))


def free_port():
    for port in itertools.islice(_ports(os.getpid()), 10_000):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("no port from 20000 to 29999 can be bound on 127.0.0.1")


def wait_for(what, condition, timeout=240):
    """Returns the condition's first true value. A server that is not up yet counts as false."""
    deadline = time.monotonic() + timeout
    while True:
        began = time.thread_time()
        try:
            if last := condition():
                return last
        except OSError as error:
            last = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}; last saw {last!r}")
        # A dear condition must not take the processor from what it waits for.
        time.sleep(max(0.1, 20 * (time.thread_time() - began)))


def start(command, log, **options):
    """Starts a command in a process group of its own, with its output appended to `log`."""
    with open(log, "ab") as output:
        defaults = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        return subprocess.Popen(
            [str(word) for word in command], start_new_session=True, **(defaults | options)
        )


def stop(process):
    """Ends a process from `start`, and whatever is left in its group."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_resident_mib(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def children(pid):
    """{process id: command line} of the processes that `pid` started."""
    found = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent = status.read_text().rpartition(")")[2].split()[:2]
            if int(parent) == pid and state != "Z":
                words = status.with_name("cmdline").read_bytes().decode(errors="replace")
                found[int(status.parent.name)] = words.split("\0")
    return found


def executors_among(command_lines):
    """{(application id, executor id): process id}, from {process id: command line}."""
    found = {}
    for pid, words in command_lines.items():
        if "--executor-id" in words:
            after = dict(zip(words, words[1:], strict=False))
            found[after["--app-id"], after["--executor-id"]] = pid
    return found


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
