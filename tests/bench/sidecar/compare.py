"""Measures giveway-shuffle beside Spark's own service. Exits with 1 if a target is missed."""

import argparse
import concurrent.futures
import contextlib
import resource
import statistics
import sys
import time

from harness.processes import cpu_seconds, peak_resident_mib, wait_for
from services import SERVICES, running, seconds_to_listen
from shuffle.executor import Executor
from shuffle.spark_client import shuffle_check
from shuffle.wire import Client

KIB = 1024
missed = []


def report(what, figures, at_least=None, at_most=None):
    """One row. Less is better. `at_least` bounds Spark / Giveway, `at_most` Giveway's figure."""
    spark, ours = figures["Spark"], figures["Giveway"]
    verdict = ""
    if at_least or at_most:
        met = spark / ours >= at_least if at_least else ours <= at_most
        target = f"{at_least}x" if at_least else f"at most {at_most}"
        verdict = f"{target}: {'met' if met else 'MISSED'}"
        if not met:
            missed.append(what)
    print(f"{what:<54}{spark:>9.2f}{ours:>9.2f}{spark / ours:>7.2f}x  {verdict}", flush=True)


def column(results, key):
    return {name: result[key] for name, result in results.items()}


def drive(service, root, sizes, *arguments):
    """Spark's client reads one block from each of many map files. Returns a row for each size."""
    arguments = ["--pid", service.process.pid, "--patterns", "spread", *arguments]
    status, output = shuffle_check(
        "bench", service, root, "--sizes", ",".join(map(str, sizes)), *arguments
    )
    if status != 0:
        raise RuntimeError(output)
    header, *rows = (line.split() for line in output.splitlines()[-1 - len(sizes) :])
    return [
        {key: float(value) for key, value in zip(header, row, strict=True) if key != "pattern"}
        for row in rows
    ]


def measure_fetches(sizes, conf=None):
    """{service: a row for each size}: medians of rounds in which the services take turns."""
    rounds = {name: [] for name in SERVICES}
    with contextlib.ExitStack() as stack:
        started = {name: stack.enter_context(running(name, conf)) for name in SERVICES}
        # Spark's service gets cheaper until its JIT compiler has finished.
        drive(*started["Spark"], [KIB], "--warmup", 15, "--seconds", 1)
        for _ in range(3):
            for name in SERVICES:
                rounds[name].append(drive(*started[name], sizes, "--warmup", 2, "--seconds", 2))
    return {name: list(map(median_row, *own)) for name, own in rounds.items()}


def median_row(*rows):
    medians = {key: statistics.median(row[key] for row in rows) for key in rows[0]}
    return medians | {"peak-MiB": rows[-1]["peak-MiB"]}


def cost():
    targets = {KIB: 4, 32 * KIB: 2, KIB * KIB: 1}
    results = measure_fetches(list(targets))
    for index, (size, target) in enumerate(targets.items()):
        rows = column(results, index)
        report(f"{size // KIB} KiB: CPU per block, us", column(rows, "srv-s/Mblk"), target)
        report(f"{size // KIB} KiB: p99 of a request, ms", column(rows, "p99-ms"))
    report("peak memory, MiB", column(column(results, -1), "peak-MiB"), at_least=8)


def caches():
    # 1000 map files, each with an index of 201 offsets. Spark adds 176 bytes to each.
    conf = {
        "spark.shuffle.service.index.cache.size": 100 * (201 * 8 + 176),
        "spark.giveway.shuffle.maxCachedFiles": 100,
    }
    rows = column(measure_fetches([KIB], conf), 0)
    report("1 KiB, 10x the caches: CPU per block, us", column(rows, "srv-s/Mblk"))
    report("1 KiB, 10x the caches: p99 of a request, ms", column(rows, "p99-ms"))


def milliseconds(action, *arguments):
    started = time.monotonic()
    action(*arguments)
    return (time.monotonic() - started) * 1000


def measure_connections(name):
    with running(name) as (service, root), contextlib.ExitStack() as stack:
        clients = [stack.enter_context(Client(service)) for _ in range(10_000)]
        executor = Executor(root)
        clients[0].register(executor)
        block = executor.write_rdd(bytes(KIB))
        for _ in range(3):
            times = sorted(milliseconds(client.fetch, executor, block) for client in clients)
        return times[len(times) * 99 // 100], peak_resident_mib(service.process.pid)


def connections():
    results = {name: measure_connections(name) for name in SERVICES}
    report("10,000 connections: p99 of a fetch on each, ms", column(results, 0))
    report("10,000 connections: peak memory, MiB", column(results, 1))


def measure_restart(name):
    with running(name) as (service, root):
        with Client(service) as client:
            for number in range(10_000):
                last = Executor(root, f"app-{number // 100}", str(number))
                client.register(last)
        service.kill()
        seconds = seconds_to_listen(service)
        with Client(service) as client:
            assert client.fetch(last, last.write_rdd(b"kept")) == b"kept"
        return seconds


def restart():
    seconds = {name: measure_restart(name) for name in SERVICES}
    report("kill -9, 10,000 registrations: time to listen, s", seconds, at_most=1)


def measure_saturated(name):
    def newcomer(number):
        with Client(service) as client:
            executor = Executor(root, "newcomer", str(number))
            client.register(executor)
            assert client.fetch(executor, executor.write_rdd(b"small")) == b"small"

    with running(name) as (service, root), concurrent.futures.ThreadPoolExecutor() as pool:
        newcomer(0)
        before = cpu_seconds(service.process.pid)
        heavy = ["--connections", 16, "--depth", 2, "--warmup", 1, "--seconds", 10]
        load = pool.submit(drive, service, root, [KIB * KIB], *heavy)
        wait_for("the load", lambda: load.done() or cpu_seconds(service.process.pid) > before + 1.5)
        times = []
        while not load.done():
            times.append(milliseconds(newcomer, len(times)))
            time.sleep(0.05)
        load.result()
        return max(times)


def saturated():
    slowest = {name: measure_saturated(name) for name in SERVICES}
    report("under bulk load: slowest register and fetch, ms", slowest, at_most=1000)


def main():
    parts = {part.__name__: part for part in (cost, caches, connections, restart, saturated)}
    parser = argparse.ArgumentParser(prog="scripts/bench shuffle", description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="default: all of them")
    chosen = parser.parse_args().part
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    print(f"{'':<54}{'Spark':>9}{'Giveway':>9}{'ratio':>8}  target")
    for part in [chosen] if chosen else parts:
        parts[part]()
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
