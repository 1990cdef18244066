"""From a failure or a deadline to a webhook under `serve`, and a check with nothing due."""

import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from queue import SimpleQueue
from statistics import median

from bench.jobs import NO_NOTION, jobs_in, ping_until
from bench.tables import Row, at_most, milliseconds, table
from notion_fleet.fleet.model import MOST_AGENTS
from notion_fleet.monitor.alerts.at_once import MERGED_FOR
from notion_fleet.monitor.channels.managing import add_channel
from notion_fleet_local.loopback import HttpResponse, LoopbackServer
from tests.support.served import Served

_SAMPLES = 3


def measure() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as root:
        yield table(list(_delays(Path(root, "served"))))
        yield table([_idle_check(Path(root, str(n)), n) for n in (20, MOST_AGENTS)])


def _delays(folder: Path) -> Iterator[Row]:
    arrivals: SimpleQueue[float] = SimpleQueue()
    with ExitStack() as stack:
        webhook = LoopbackServer(lambda _: arrivals.put(time.time()) or HttpResponse(200))
        stack.enter_context(webhook)
        jobs = stack.enter_context(jobs_in(folder, 30, "run_timeout_minutes = 1"))
        add_channel(jobs.runtime.begin(10), "webhook", webhook.url)
        paths = [jobs.path_of(f"job-{number}") for number in range(30)]
        served = stack.enter_context(Served(folder, NO_NOTION))
        time.sleep(2)  # It runs its schedules at the start.

        def failure() -> float:
            began = time.time()
            served.http.get(f"{paths.pop()}/fail")
            return arrivals.get(timeout=30) - began

        def after_the_window() -> float:
            time.sleep(MERGED_FOR.total_seconds())
            return failure()

        def under_load() -> float:
            time.sleep(MERGED_FOR.total_seconds() - 1)
            done = threading.Event()
            with ThreadPoolExecutor(1) as pool:
                port = int(served.url.rpartition(":")[2])
                pool.submit(ping_until, done.is_set, port, paths[:20])
                time.sleep(1)
                try:
                    return failure()
                finally:
                    done.set()

        deadline = time.time() + 60
        served.http.get(f"{paths.pop()}/start")
        yield _row("The first failure after a start", [failure()], 0.25)
        yield _row("A failure, at rest", [after_the_window() for _ in range(_SAMPLES)], 0.25)
        yield _row("A timeout, from its deadline", [arrivals.get(timeout=60) - deadline], 5)
        yield _row(
            "A failure, under a load of pings", [under_load() for _ in range(_SAMPLES)], 0.25
        )


def _row(what: str, seconds: list[float], target: float) -> Row:
    return {
        "To a webhook": what,
        "Median": at_most(target * 1000, median(seconds) * 1000, "{:,.0f} ms"),
        "Slowest": milliseconds(max(seconds)),
    }


def _idle_check(folder: Path, agents: int) -> Row:
    morning = datetime(2027, 1, 13, 14, tzinfo=UTC)
    with jobs_in(folder, agents, 'schedule = "0 22 * * *"', morning) as jobs:
        costs = []
        for number in range(5):
            jobs.clock.set(morning + timedelta(minutes=5 * number))
            costs.append(jobs.cost_of(jobs.check))
    return {
        "Agents": f"{agents:,}",
        "Items that a check with nothing due reads": f"{costs[-1][0]:,}",
        "Its CPU": milliseconds(min(seconds for _, seconds in costs[2:])),
        "CPU of the fleet's first check": milliseconds(costs[0][1]),
    }
