"""Reading what an agent has done: its runs, their pages and its missed slots."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from itertools import islice

from notion_fleet.base.store.table import Store
from notion_fleet.monitor.runs.records import MissedSlots, StoredChange, StoredRun
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.runs import Run, RunKey
from notion_fleet.monitor.runs.rules.timeline import Change
from notion_fleet.notion.content import PageRef
from notion_fleet.outbox.delivery import pages_of
from notion_fleet.runtime import Invocation

Pages = Mapping[str, PageRef]  # These are by the id of their run.

_LONGEST_RUN = timedelta(days=1)  # A run is stored under the time of its first report.


def newest_runs(store: Store, health: Health, since: datetime, limit: int) -> list[Run]:
    """Gives the runs that have an outcome, newest first."""
    summary = health.summary
    runs = {run.id: run for run in summary.unstored_runs}
    running = {run.id for run in summary.running if not run.failure}
    if summary.latest or summary.incidents:
        span = StoredRun.of(health.agent.id, since - _LONGEST_RUN)
        for stored in store.query(span, newest_first=True, page_size=limit):
            run = stored.run
            if run.id in runs:
                run = run.but(timed_out_at=runs[run.id].timed_out_at)
            # Only a wrong clock can have timed out a run that is still running.
            if run.outcome and run.arrived_at >= since and run.id not in running:
                runs[run.id] = run
            is_past = run.key.at < since and run.has_ended and run.arrived_at < since
            if is_past or len(runs) >= limit + len(summary.unstored_runs):
                break
    recent = (run for run in runs.values() if run.arrived_at >= since)
    return sorted(recent, key=lambda run: run.arrived_at, reverse=True)[:limit]


def runs_at(store: Store, keys: Iterable[tuple[str, RunKey]]) -> dict[str, Run]:
    """Takes each run's agent id and key, and gives the runs by their ids."""
    wanted = [StoredRun.at(agent_id, *key) for agent_id, key in keys]
    found = store.get_many(wanted)
    return {stored.run.id: stored.run for key in wanted if (stored := found[key])}


def missed_slots(
    store: Store, health: Health, since: datetime, now: datetime, limit: int
) -> list[datetime]:
    """Gives them newest first."""
    unsaved, agent_id = health.summary.unsaved, health.agent.id
    newest = MissedSlots(agent_id=agent_id, noted_at=now, ranges=unsaved.missed if unsaved else ())
    notes = store.query(MissedSlots.of(agent_id, since), newest_first=True, page_size=limit)
    missed: set[datetime] = set()
    met: set[datetime] = set()
    for note in (each for source in ([newest], notes) for each in source):
        if note.noted_at > now + timedelta(minutes=5):
            continue  # A wrong clock wrote it.
        met |= set(note.met_after_all)
        missed |= {at for each in note.ranges for at in islice(each.backwards(), limit)} - met
        missed |= set(note.missed) - met
        if len(missed) >= limit:
            break
    return sorted((at for at in missed if at >= since), reverse=True)[:limit]


def changes_since(store: Store, health: Health, since: datetime, limit: int) -> list[Change]:
    """Gives them newest first."""
    if not health.summary.changes:
        return []
    found = store.query(StoredChange.of(health.agent.id, since), newest_first=True, page_size=limit)
    return [each.change for each in islice(found, limit)]


def pages_by_run(store: Store, runs: Iterable[Run | None]) -> Pages:
    """Gives each run's page, if Notion has it yet."""
    reports = {run.id: report for run in runs if run and (report := _with_a_page(run))}
    delivered = pages_of(store, (each.delivery_id for each in reports.values()))
    pages = {id_: each.page or delivered.get(each.delivery_id) for id_, each in reports.items()}
    return {id_: page for id_, page in pages.items() if page}


def _with_a_page(run: Run) -> Report | None:
    reports = filter(None, (run.blamed, run.main))
    return next((each for each in reports if each.page or each.delivery_id), None)


def may_read(invocation: Invocation, run: Run, report: Report | None) -> bool:
    """Says whether the caller may read that report. A job's output is for that job alone."""
    caller = invocation.caller
    if (
        report
        and report.source in ("ping", "log", "trace")
        and caller
        and caller.id != run.agent_id
    ):
        return False
    return invocation.may_read(run.agent_id, run.arrived_at, run.written_in)
