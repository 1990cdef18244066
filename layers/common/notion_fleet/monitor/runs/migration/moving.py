"""Rewriting format 1's history as runs, and adding up their totals.

Each commit is whole by itself, so this can be stopped anywhere and go on at the next check.
"""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from functools import partial
from itertools import islice, pairwise

from notion_fleet.base.store.record import Found, Range, Record
from notion_fleet.base.times import INSTANT, day_of
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.migration.shapes import Converted, OldSummary, waiting_starts
from notion_fleet.monitor.runs.months import with_totals
from notion_fleet.monitor.runs.prices import with_prices
from notion_fleet.monitor.runs.records import MissedSlots, StoredRun
from notion_fleet.monitor.runs.rules.attaching import ONE_RUN_WITHIN
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import Pause
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.monitor.runs.rules.usage import Usage
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation

_SECONDS = 60
_ITEMS_AT_ONCE = 30  # With their gaps and months, they fit a transaction's 100.
_LONGEST_DEPLOY = timedelta(minutes=15)


class Progress(Record):
    pk, sk, format = "MIGRATION", "{agent_id}", 2
    agent_id: str
    before: datetime | None = None  # Runs from before this are still to be rewritten.
    is_done: bool = False


class OldSession(Value):
    id: str
    began_at: datetime
    updated_at: datetime
    status: str
    is_over: bool
    credits: float | None


class OldMeteredRun(Record):
    pk, sk = "METER#{agent_id}", "{run.began_at}#{run.id}"
    agent_id: str
    run: OldSession


def migrate(invocation: Invocation) -> None:
    store, deadline = invocation.store, invocation.deadline.within(_SECONDS)
    known = {agent.id: agent for agent in (*invocation.fleet.retired, *invocation.fleet.agents)}
    # An agent that was removed may come back, and its history is rewritten then.
    ids = [item.sk for item in store.table.query(OldSummary.all(), False, None)]
    agents = [known[id_] for id_ in ids if id_ in known and not known[id_].identity.is_unreadable]
    steps = {agent.id: partial(_step, invocation, agent) for agent in agents}
    while steps and deadline.remaining > 0:  # Each gets a turn, so all have this month soon.
        for agent_id, step in list(steps.items()):
            try:
                has_more = store.until_committed(step)
            except ValueError:  # Its summary does not open, which the check reports.
                has_more = False
            if not has_more:
                del steps[agent_id]


def uncounted_totals(
    invocation: Invocation, agent: Agent, found: Found, since: datetime
) -> dict[date, Totals]:
    """Gives the totals of the runs since then that are still to be rewritten."""
    if found.item(OldSummary.at(agent.id)) is None:
        return {}
    progress = invocation.store.get(Progress.at(agent.id)) or Progress(agent_id=agent.id)
    if progress.is_done or (progress.before and progress.before <= since):
        return {}
    span = StoredRun.of(agent.id, since, progress.before)
    groups = _grouped(invocation.store.query(span, newest_first=True))
    return _totals(invocation, agent, (_as_one(invocation, group) for group in groups))


def _step(invocation: Invocation, agent: Agent) -> bool:
    """Says whether there is more to do now."""
    store = invocation.store
    old, log = store.get(OldSummary.at(agent.id)), RunLog.read(invocation, agent)
    progress = store.get(Progress.at(agent.id)) or Progress(agent_id=agent.id)
    if old is None:
        return False
    if not (log.stored.revision and log.stored.converted):
        # If a new function heard of the agent first, all that is in format 1 is an old one's.
        now = invocation.now
        first = Converted(at=now - _LONGEST_DEPLOY, last_run_at=None, tracked_since=now)
        log.stored.converted = log.stored.converted or first
        log.commit()
        return True
    converted = log.stored.converted
    if not progress.is_done:
        _rewrite_some(invocation, agent, converted, progress)
        return True
    if _take_over_a_run(log, converted) or _take_over_a_session(log):
        return True
    before = log.summary
    _take_over_the_rest(log, converted, old)
    if invocation.now - converted.at > _LONGEST_DEPLOY:
        log.commit(delete=[old])
    elif log.summary != before:
        log.commit()
    return False


def _rewrite_some(
    invocation: Invocation, agent: Agent, converted: Converted, progress: Progress
) -> None:
    store, saved, deleted = invocation.store, list[StoredRun](), list[StoredRun]()
    before = progress.before or (converted.last_run_at and converted.last_run_at + INSTANT)
    span = StoredRun.of(agent.id, None, before)
    items = store.query(span, newest_first=True, page_size=2 * _ITEMS_AT_ONCE) if before else ()
    earlier = None
    for group in _grouped(items):
        if len(saved) + len(deleted) >= _ITEMS_AT_ONCE:
            earlier = group[0].run
            break
        group[0].run = _as_one(invocation, group)
        saved.append(group[0])
        deleted += group[1:]
    runs = [each.run for each in saved]
    notes = list(_gaps(invocation, agent, converted, [*runs, *filter(None, [earlier])]))
    totals = _totals(invocation, agent, runs)
    if earlier:
        progress.before = earlier.key.at + INSTANT
    else:
        progress.is_done = True
        stored_notes = store.query(Range(MissedSlots, f"MISSED#{agent.id}"))
        for note in (each for each in stored_notes if each.noted_at < converted.at):
            for at, count in ((note.missed, 1), (note.met_after_all, -1)):
                for day in (day_of(each, invocation.fleet.tz) for each in at):
                    totals[day] = Totals(slots_missed=count) + totals.get(day)
    for day, count in (n for note in notes for n in note.ranges[0].count_by_day().items()):
        totals[day] = Totals(slots_missed=count) + totals.get(day)
    months = with_totals(invocation, agent.id, totals)
    store.commit(progress, *saved, *notes, *months, delete=deleted)


def _grouped(newest_first: Iterable[StoredRun]) -> Iterator[list[StoredRun]]:
    """Gives each uncounted run's items, newest first, as format 1 paired them."""
    group: list[StoredRun] = []
    for stored in (each for each in newest_first if each.run.counted_on is None):
        if group and (len(group) == _ITEMS_AT_ONCE or not _is_part_of(stored.run, group)):
            yield group
            group = []
        group.append(stored)
    if group:
        yield group


def _is_part_of(run: Run, group: list[StoredRun]) -> bool:
    following = group[-1].run
    if not (run.main and following.main) or following.key.at - run.key.at > ONE_RUN_WITHIN:
        return False
    if any(each.run.work.role == "overview" for each in group) and not run.is_scheduled_work:
        return True
    is_exit = following.main.source == "ping" and following.main.work is None
    sources = {run.main.source == "worker", following.main.source == "worker"}
    has_both = any(each.run.main and each.run.main.is_agents_own for each in group)
    is_pair = len(sources) == 2 and not (has_both and run.main.is_agents_own)
    return not following.starts and (is_exit or is_pair)


def _as_one(invocation: Invocation, group: list[StoredRun]) -> Run:
    """It keeps the newest item's key, by which the summary may know it."""
    run = group[0].run
    for part in (each.run for each in group[1:]):
        run = run.but(starts=run.starts | part.starts, ids=run.ids | part.ids)
        for report in part.reports:
            if report.work and run.work.role == "overview" and not report.work.is_scheduled:
                report = report.but(work=report.work.but(role="part"))
            run = run.with_report(report)
    counted_on = day_of(run.began_at, invocation.fleet.tz)
    return with_prices(run, invocation.fleet).but(counted_on=counted_on)


def _totals(invocation: Invocation, agent: Agent, runs: Iterable[Run]) -> dict[date, Totals]:
    schedule, zone = invocation.fleet.schedule_of(agent), invocation.fleet.tz
    totals: dict[date, Totals] = {}
    for run in runs:
        slot = schedule.slot_before(run.began_at + schedule.early)
        is_on_time = bool(
            slot and run.is_scheduled_work and run.began_at <= schedule.deadline(slot)
        )
        day = day_of(run.began_at, zone)
        totals[day] = Totals.of_run(run, zone).but(slots_met=int(is_on_time)) + totals.get(day)
    return totals


def _gaps(
    invocation: Invocation, agent: Agent, converted: Converted, newest_first: list[Run]
) -> Iterator[MissedSlots]:
    """Release 06df42a stored no missed slots, so the gaps between its runs stand for them."""
    schedule, applied_at = invocation.fleet.schedule_of(agent), agent.identity.scheduled_since
    for later, run in pairwise(newest_first):
        if agent.suspended or run.arrived_at >= converted.tracked_since:
            continue
        first = schedule.owed_after(max(run.arrived_at, applied_at or run.arrived_at))
        last = schedule.last_closed(min(later.began_at, converted.tracked_since))
        if first and last and (gaps := schedule.ranges(first - INSTANT, last)):
            yield MissedSlots(agent_id=agent.id, noted_at=last, ranges=tuple(gaps.values()))


def _take_over_a_run(log: RunLog, converted: Converted) -> bool:
    """Takes over a run that an old function recorded after the summary was converted."""
    since = converted.last_run_at and converted.last_run_at + INSTANT
    runs = log.invocation.store.query(StoredRun.of(log.agent.id, since))
    if (old := next((each for each in runs if each.run.counted_on is None), None)) is None:
        return False
    log.report_anew(old)
    log.commit()
    return True


def _take_over_a_session(log: RunLog) -> bool:
    """What went wrong in it is among the incidents already, so it gives only its cost."""
    span = Range(OldMeteredRun, f"METER#{log.agent.id}")
    for old in islice(log.invocation.store.query(span, newest_first=True, page_size=1), 1):
        session = old.run
        if log.run_with({"session": session.id}) is None:
            report = Report(
                id=session.id,
                source="meter",
                at=session.updated_at,
                began_at=session.began_at,
                has_verdict=False,
                meter_status=session.status,
                usage=None if session.credits is None else Usage(credits=session.credits),
            )
            log.report(report, {"session": session.id})
        log.commit(delete=[old])
        return True
    return False


def _take_over_the_rest(log: RunLog, converted: Converted, old: OldSummary) -> None:
    """Takes over an old function's starts and pause, if nothing has followed them."""
    for by, at, rid in waiting_starts(old.standing.get("start")):
        known = [*log.summary.open_runs, *filter(None, [log.summary.latest])]
        if at > converted.at and all(run.last_heard_at < at for run in known):
            log.start(by, at, {"rid": rid} if rid else {})
    if old.standing.get("pause"):
        pause = Pause.model_validate(old.standing["pause"])
        changed_at = pause.until if pause.was_resumed and pause.until else pause.since
        if changed_at > converted.at and all(p.since < changed_at for p in log.summary.pauses):
            log.summary = log.summary.but(pauses=(pause,))
