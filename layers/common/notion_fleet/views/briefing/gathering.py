"""Gathering what a briefing tells."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from notion_fleet import wiring
from notion_fleet.base.store.table import Store
from notion_fleet.base.text import fingerprint
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.pages.recent_pages import ingest_recent
from notion_fleet.monitor.runs.absence import Absence
from notion_fleet.monitor.runs.history import missed_slots, newest_runs, pages_by_run
from notion_fleet.monitor.runs.overview import overview, own_problems
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.rules.future_times import CLOCK_SLACK
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.problems import Incident, grouped
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.notion.content import Block, paragraph
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.outbox.delivery import is_discarded
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.reviews.queue import open_reviews, source_urls
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.escalation_check import without_handoff
from notion_fleet.teamwork.handoffs.records import ListedEscalations
from notion_fleet.views.briefing.absence_summary import absence_blocks
from notion_fleet.views.briefing.records import Coverage, LastBriefing
from notion_fleet.views.briefing.rules import AgentNews, Briefing, said_after

_FIRST_PERIOD = timedelta(days=1)
_OVERLAP = timedelta(days=1)
_SECONDS_KEPT_FOR_WRITING = 8
_RUNS_OF_AN_AGENT = 500
_RUNS_REMEMBERED = 10_000


def coverage_so_far(invocation: Invocation, last: LastBriefing | None) -> Coverage:
    record = invocation.store.get(DeliveryRecord.at(last.delivery_id)) if last else None
    if last is None or last.coverage.until > invocation.now + CLOCK_SLACK:
        return Coverage(
            until=invocation.now - _FIRST_PERIOD, look_from=invocation.now - _FIRST_PERIOD
        )
    return last.coverage_before if record and is_discarded(record) else last.coverage


def gather(invocation: Invocation, author: Agent, before: Coverage) -> tuple[Briefing, Coverage]:
    store, now, covered = invocation.store, invocation.now, set(before.covered)
    found = store.get_many([HealthCheckState.at(), Absence.at()])
    last_check, absence = found[HealthCheckState.at()], found[Absence.at()]
    reading = invocation.with_notion_for(invocation.deadline.remaining - _SECONDS_KEPT_FOR_WRITING)
    unread = ingest_recent(reading, last_check.read_until if last_check else {})
    seen = overview(invocation, last_check)
    in_reach: list[Run] = []

    listed = list(store.query(ListedEscalations.since(before.look_from)))
    stranded = {each.delivery_id: len(to) for each, to in without_handoff(invocation, listed)}

    def news(health: Health) -> AgentNews:
        runs = newest_runs(store, health, before.look_from, _RUNS_OF_AN_AGENT)
        in_reach.extend(runs)
        new = [run for run in reversed(runs) if _mark(run) not in covered]
        unsent = {r.id: n for r in new if (n := sum(stranded.get(e.id, 0) for e in r.reports))}
        notable = (r for r in new if r.failure or r.flagged or r.review_count or r.id in unsent)
        pages = pages_by_run(store, notable)
        closed = [*_closed_failures(health, new), *_closed_misses(store, health, before.until, now)]
        has_more, said = len(new) == _RUNS_OF_AN_AGENT, before.said.get(health.agent.id, {})
        return AgentNews(health, new, pages, grouped(closed), has_more, said, unsent)

    agents = [news(health) for health in seen.healths if health.agent.id != author.id]
    gaps = [
        f"The {LAYOUTS[name].title} database could not be read, so digests written there may be "
        f"absent here. {error}"
        for name, error in unread.databases.items()
    ]
    gaps += [
        f"A page of {invocation.fleet.name_of(agent_id)} could not be read. {error}"
        for agent_id, error in unread.pages.items()
    ]
    own = own_problems(invocation, seen, already_said=unread.databases) if last_check else []
    offered: list[Block] = []
    sources = [partial(part.lines, invocation) for part in wiring.parts("briefing_lines")]
    sources += [partial(p.news, invocation, before.until) for p in wiring.parts("briefing_news")]
    for lines in sources:
        try:
            offered += lines()
        except Exception as error:  # The rest of the briefing is still worth having.
            gaps.append(
                f"A part of this briefing is absent. {invocation.log_fault('Lines', error)}"
            )
    notices = [*(paragraph(f"⚠️ {notice}") for notice in (*gaps, *own)), *offered]
    reviews = open_reviews(store)
    urls = source_urls(store, reviews)
    briefing = Briefing(before.until, now, notices, agents, reviews, urls, is_partial=bool(gaps))
    if absence:
        summed_up = absence_blocks(absence, briefing, invocation.fleet)
        briefing = replace(briefing, notices=[*notices, *summed_up])
    look_from = before.look_from if gaps else max(before.look_from, now - _OVERLAP)
    said = said_after(briefing, invocation.fleet)
    return briefing, _coverage(in_reach, look_from, now).but(said=said)


def _coverage(runs: list[Run], look_from: datetime, now: datetime) -> Coverage:
    runs = sorted((r for r in runs if r.arrived_at >= look_from), key=lambda r: r.arrived_at)
    if len(runs) > _RUNS_REMEMBERED:
        runs = runs[-_RUNS_REMEMBERED:]
        look_from = runs[0].arrived_at
    return Coverage(until=now, look_from=look_from, covered=tuple(map(_mark, runs)))


def _closed_failures(health: Health, new: list[Run]) -> Iterator[Incident]:
    """Finds them in the runs, so that a briefing covers each once, however late it was found."""
    for result in (each for run in new for each in run.results() if each.outcome != "success"):
        incident = Incident.of_result(result)
        problems = (each for each in health.problems if each.last.group == incident.group)
        if not any(each.since <= incident.at for each in problems):
            yield incident


def _closed_misses(store: Store, health: Health, since: datetime, now: datetime) -> list[Incident]:
    misses = [
        each
        for each in health.summary.incidents
        if each.slot and each.closed_by and each.known_at > since and not each.is_history
    ]
    if len(misses) > 1:  # The summary keeps only the last few.
        slots = missed_slots(store, health, since, now, _RUNS_OF_AN_AGENT)
        misses[0] = misses[0].but(times=1 + sum(at < misses[0].at for at in slots))
    return misses


def _mark(run: Run) -> str:
    """A page that was edited to say something else is news again."""
    return fingerprint(run.id, run.failure, run.flagged_count, run.flagged)[:12]
