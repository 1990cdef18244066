"""The operator's absence: one pause for the whole fleet, which is ended as a whole too."""

from datetime import datetime
from functools import partial

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.store.record import Record
from notion_fleet.monitor.runs.marks import pause_mark, require_unchanged
from notion_fleet.monitor.runs.pausing import end_pauses, pause
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Pause
from notion_fleet.monitor.runs.summaries import read_summaries
from notion_fleet.runtime import Invocation


class Absence(Record):
    """The latest absence, which may be over or still to begin."""

    pk = "ABSENCE"
    since: datetime
    until: datetime | None
    agent_ids: list[str]

    def is_over(self, now: datetime) -> bool:
        return self.until is not None and self.until <= now


def pause_all(invocation: Invocation, asked: Pause, mark: str | None) -> list[str]:
    """Gives the names of those that it paused. Sent again, it finishes what it had begun."""
    store, now, asked = invocation.store, invocation.now, asked.but(is_for_all=True)
    summaries, faults = read_summaries(invocation)
    absence = store.until_committed(lambda: _plan(invocation, asked, list(summaries), mark))
    paused = []
    for agent in invocation.fleet.agents:
        if agent.id in faults:
            invocation.warn(f"{agent.name} was not paused. {faults[agent.id]}")
            continue
        has = _its_part(summaries[agent.id], now)
        if not (has and (has.since, has.until) == (absence.since, absence.until)):
            store.until_committed(partial(pause, invocation, agent, asked))
        paused.append(agent.name)
    return paused


def _plan(invocation: Invocation, asked: Pause, agent_ids: list[str], mark: str | None) -> Absence:
    now, last = invocation.now, invocation.store.get(Absence.at())
    _require_unchanged(last, mark, now)
    current = last if last and last.since <= now and not last.is_over(now) else None
    if current and asked.since > now:
        raise InvalidRequest("from: the fleet is paused already. Resume it first, or leave it out.")
    absence = Absence(
        since=current.since if current else asked.since,
        until=asked.until,
        agent_ids=agent_ids,
        revision=last and last.revision,
    )
    invocation.store.commit(absence)
    return absence


def resume_all(invocation: Invocation, mark: str | None) -> list[str]:
    """Undoes `pause_all`, and gives the names of those that it resumed."""
    store, now = invocation.store, invocation.now
    _require_unchanged(store.get(Absence.at()), mark, now)
    (summaries, _), resumed, others = read_summaries(invocation), [], []
    for agent in (each for each in invocation.fleet.agents if each.id in summaries):
        summary = summaries[agent.id]
        if its_part := _its_part(summary, now):
            attempt = partial(end_pauses, invocation, agent, lambda each: each.is_for_all)
            summary = store.until_committed(attempt)
        if summary.pause_at(now):
            others.append(agent.name)
        elif its_part:
            resumed.append(agent.name)
    # The absence ends last, so that a call that breaks off can be sent again.
    store.until_committed(lambda: _end(invocation))
    if others:
        invocation.warn(f"These keep a pause of their own: {', '.join(others)}.")
    return resumed


def _its_part(summary: AgentRunSummary, now: datetime) -> Pause | None:
    return next((each for each in summary.pauses if each.is_for_all and now < each.ends_at), None)


def _end(invocation: Invocation) -> None:
    absence, now = invocation.store.get(Absence.at()), invocation.now
    if absence and absence.since > now:
        invocation.store.commit(delete=[absence])
    elif absence and not absence.is_over(now):
        absence.until = now
        invocation.store.commit(absence)


def _require_unchanged(absence: Absence | None, mark: str | None, now: datetime) -> None:
    times = (absence.since, absence.until) if absence and not absence.is_over(now) else ()
    require_unchanged("The fleet's pause", mark, pause_mark(*times))
