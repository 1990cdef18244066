"""Twenty costed every-minute jobs: with a month of runs, and after a month with none."""

import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from bench.jobs import NO_NOTION, Jobs, jobs_in, peak_megabytes
from bench.tables import Row, at_most, table
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet_local.setup.keys import create_key
from tests.support.runs import a_run
from tests.support.served import Served

_JOBS, _DAYS, _A_DAY = 20, 30, 24 * 60
_ENTRY = 'schedule = "* * * * *"\ncredits_per_run = 1'
_COPY = """
INSERT INTO items SELECT 'RUNS#' || :id, sk, format, revision, ttl, replace(data, 'job-0', :id)
FROM items WHERE pk = 'RUNS#job-0'
"""


def measure() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as root:
        yield table([_with_a_month_of_runs(Path(root, "month"))])
        yield table([_after_downtime(Path(root, "down"))])


def _with_a_month_of_runs(folder: Path) -> Row:
    with jobs_in(folder, _JOBS, _ENTRY) as jobs:
        _add_history(jobs)
        paths, key = _all_ping(jobs), create_key(jobs.runtime, None)[1]
        jobs.check()
        form = {"content-type": "application/x-www-form-urlencoded"}
        signed_in = jobs.request("POST", "/dashboard/sign-in", f"key={key}".encode(), **form)
        cookie = signed_in.cookies[0].partition(";")[0]
        load = partial(jobs.request, "GET", "/dashboard", cookie=cookie)
        # The first load is the one that counts, since the dashboard then keeps recent runs.
        (by_check, _), (by_load, _) = jobs.cost_of(jobs.check), jobs.cost_of(load)
        assert b"job-19" in load().body
    with Served(folder, NO_NOTION) as served:
        served.http.post("/dashboard/sign-in", data={"key": key})
        for path in (*paths, *["/dashboard"] * 3):
            served.http.get(path).raise_for_status()
        time.sleep(2)  # It runs a check at the start.
        megabytes = peak_megabytes(served.process.pid)
    return {
        "Runs": f"{_JOBS * _DAYS * _A_DAY:,}",
        "Items that a check reads (< 1,000)": at_most(999, by_check, "{:,}"),
        "Items that a dashboard load reads (< 1,000)": at_most(999, by_load, "{:,}"),
        "Peak memory of serve (< 120 MB)": at_most(120, megabytes, "{:.0f} MB"),
    }


def _add_history(jobs: Jobs) -> None:
    """Straight into the table, since so many pings would take a quarter of an hour."""
    invocation = jobs.runtime.begin(600)
    times = (invocation.now - timedelta(minutes=back + 1) for back in range(_DAYS * _A_DAY))
    runs = [a_run("job-0", at, f"{at:%j%H%M}", source="ping", title="Ping") for at in times]
    jobs.table.load(StoredRun(run=run).to_item("1") for run in runs)
    with closing(sqlite3.connect(jobs.table.path)) as database, database:
        database.executemany(_COPY, ({"id": f"job-{number}"} for number in range(1, _JOBS)))
    a_day = sum((Totals.of_run(run, invocation.fleet.tz) for run in runs[:_A_DAY]), Totals())
    for agent in invocation.fleet.agents:
        log = RunLog.read(invocation, agent)
        for back in range(_DAYS):
            log.summary = log.summary.adding(invocation.today - timedelta(days=back), a_day)
        log.commit()


def _all_ping(jobs: Jobs) -> list[str]:
    paths = [jobs.path_of(f"job-{number}") for number in range(_JOBS)]
    for path in paths:
        jobs.request("GET", path)
    return paths


def _after_downtime(folder: Path) -> Row:
    """Half of the jobs ping after each wait, in turn, so that both meet the same noise."""
    start = datetime(2027, 1, 13, 14, tzinfo=UTC)
    seconds: dict[timedelta, list[float]] = {timedelta(hours=1): [], timedelta(days=30): []}
    with jobs_in(folder, _JOBS, _ENTRY, start) as jobs:
        for number, path in enumerate(_all_ping(jobs)):
            wait = list(seconds)[number % 2]
            jobs.clock.set(start + wait)
            seconds[wait].append(jobs.cost_of(partial(jobs.request, "GET", path))[1])
    hour, month = map(median, seconds.values())
    return {
        "CPU of the first ping after an hour down": f"{hour * 1000:.1f} ms",
        "After a month": f"{month * 1000:.1f} ms",
        "Ratio (≤ 2)": at_most(2, month / hour),
    }
