"""Each audit, applied on request, on 500 and on 5,000 rows in every large database.

Time is simulated: Notion takes 300 ms a call and allows 180 a minute.
"""

import json
import time
from collections.abc import Iterator
from datetime import datetime, timedelta

from bench.tables import Row, table
from notion_fleet.extras.consultancy.records import TimeLogAudited
from notion_fleet_sandbox.rows import RowMaker
from notion_fleet_sandbox.standin.rate_limit import RateLimit
from tests.simulation.steady import steady_world
from tests.simulation.world import World
from tests.support import bodies

_SIZES = (500, 5000)
_CLIENTS = 20
_HISTORY = timedelta(days=730)
_UNAUDITED = _HISTORY / 2  # of the time log; about the most that one audit answers for
_BODIES: dict[str, dict[str, object]] = {
    "audit-time-log": {},
    "audit-docs": {},
    "audit-tasks": {},
    "write-client-report": {"client": "Client 0"},
    "score-client-health": {"refresh_snapshots": True},
    "audit-github-items": {},  # last, since it leaves changes waiting
}


def measure() -> Iterator[str]:
    rows: list[Row] = []
    for size in _SIZES:
        with steady_world() as world:
            _fill(RowMaker(world.sandbox), world.clock.now(), size)
            sync = bodies.digest(world.fleet.find("GitHub Insyncerator"), world.clock.now())
            world.post("write-agent-digest", sync)
            _leave_unaudited(world)
            world.notion.rate_limit = RateLimit()
            rows += [
                {"Worker": w, "Rows": f"{size:,}", **_applied(world, w, size)} for w in _BODIES
            ]
    yield table(sorted(rows, key=lambda row: str(row["Worker"])))


def _leave_unaudited(world: World) -> None:
    """A first audit of the time log answers only for this week, which holds few of its faults."""
    auditor, until = world.fleet.find("Time Log Auditor"), world.clock.now() - _UNAUDITED
    world.sandbox.operator.store(10).commit(
        TimeLogAudited(agent_id=auditor.id, until=until, since=None)
    )


def _applied(world: World, worker: str, size: int) -> Row:
    world.clock.jump(60)
    world.notion.calls.clear()
    world.job_replies.clear()
    began, cpu_began = world.clock.monotonic(), time.process_time()
    reply = world.post(worker, {**_BODIES[worker], "apply": True})
    answered = world.clock.monotonic() - began
    world.clock.run_until_idle()
    last = world.job_replies[0] if world.job_replies else reply
    if last["status_value"] not in ("complete", "full_report") or not last["page_url"]:
        raise RuntimeError(f"{worker} did not end complete: {last['data_completeness_notice']}")
    planted = size // 10 * _UNAUDITED // _HISTORY
    if worker == "audit-time-log" and last["finding_counts"].get("no_client") != planted:
        raise RuntimeError(f"{worker} found {last['finding_counts']}, of {planted} with no client")
    return {
        "Request": f"{reply.status} in {answered:.0f} s",
        "Job": f"{world.clock.monotonic() - began - answered:.0f} s" if world.job_replies else "",
        "Ends": last["status_value"],
        "Notion calls": len(world.notion.calls),
        "Processor time": f"{time.process_time() - cpu_began:.1f} s",
        "Findings": f"{sum(last['finding_counts'].values()):,}",
        "Reply": f"{len(json.dumps(last, ensure_ascii=False).encode()) / 1000:.0f} KB",
    }


def _fill(add: RowMaker, now: datetime, size: int) -> None:
    """Two years of work, in which a tenth of the rows have a fault."""
    owners = []
    for number in range(_CLIENTS):
        client = add("clients", f"Client {number}", status="Active", retainer_hours=40)
        project = add("projects", f"Project {number}", status="Active", client=client)
        add("github_items", f"org/repo{number}", type="Repo", client=client, project=project)
        owners.append(client)
    for number in range(size):
        at, is_faulty = now - _HISTORY * number / size, number % 10 == 9
        day, client = str(at.date()), None if is_faulty else owners[number % _CLIENTS]
        status = "In progress" if is_faulty else "Done"
        task = add("tasks", f"Task {number}", at, status=status, due=day, client=client)
        entry = {"date": day, "hours": 2, "rate": 150, "billable": True}
        add("time_log", f"Entry {number}", at, client=client, task=task, **entry)
        add("docs", f"Doc {number}", at, client=client)
        item = {"type": "PR", "repo": f"org/repo{number % _CLIENTS}", "updated": day}
        add("github_items", f"PR {number}", at, status="Open" if is_faulty else "Merged", **item)
