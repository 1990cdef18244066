"""The operator's absence: one pause for the whole fleet, which is ended as a whole too."""

from datetime import datetime
from functools import partial

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.store.record import Record
from notion_fleet.monitor.runs.marks import pause_mark, require_unchanged
from notion_fleet.monitor.runs.pausing import pause, pause_ahead, resume
from notion_fleet.monitor.runs.rules.summary import Pause
from notion_fleet.monitor.runs.summaries import read_summaries
from notion_fleet.runtime import Invocation


class Absence(Record):
    """The latest one, which may be over or still to begin."""

    pk = "ABSENCE"
    since: datetime
    until: datetime | None
    agent_ids: list[str]  # An agent that has a pause of its own is not among these.

    def is_over(self, now: datetime) -> bool:
        return self.until is not None and self.until <= now


def pause_all(invocation: Invocation, asked: Pause, mark: str | None) -> list[str]:
    """Gives the names of those that it paused. Sent again, it finishes what it had begun."""
    store, fleet = invocation.store, invocation.fleet
    absence = store.until_committed(lambda: _plan(invocation, asked, mark))
    agents = list(filter(None, map(fleet.by_id, absence.agent_ids)))
    summaries, _ = read_summaries(invocation, agents)
    for agent in agents:
        ahead = pause_ahead(summaries[agent.id], invocation.now)
        if not (ahead and (ahead.since, ahead.until) == (absence.since, absence.until)):
            store.until_committed(partial(pause, invocation, agent, asked))
    return [agent.name for agent in agents]


def _plan(invocation: Invocation, asked: Pause, mark: str | None) -> Absence:
    now, last = invocation.now, invocation.store.get(Absence.at())
    current = last if last and not last.is_over(now) else None
    _require_unchanged(last, mark, now)
    has_begun = current is not None and current.since <= now
    if has_begun and asked.since > now:
        raise InvalidRequest("from: the fleet is paused already. Resume it first, or leave it out.")
    summaries, faults = read_summaries(invocation)
    ids, ours = [], set(current.agent_ids if current else ())
    for agent in invocation.fleet.agents:
        if agent.id in faults:
            invocation.warn(f"{agent.name} was not paused. {faults[agent.id]}")
            continue
        own = pause_ahead(summaries[agent.id], now)
        is_ours = own and agent.id in ours and _is_part_of(own, current)
        if own is None or is_ours or _runs_into(own, asked, now):
            ids.append(agent.id)
        elif not _covers(own, asked):
            invocation.warn(
                f"{agent.name} keeps the pause that it has, which covers other days. "
                "Pause it by name to change that."
            )
    absence = Absence(
        since=current.since if current and has_begun else asked.since,
        until=asked.until,
        agent_ids=ids,
        revision=last and last.revision,
    )
    invocation.store.commit(absence)
    return absence


def resume_all(invocation: Invocation, mark: str | None) -> list[str]:
    """Undoes `pause_all`, and gives the names of those that it resumed."""
    store, now = invocation.store, invocation.now
    absence, (summaries, _) = store.get(Absence.at()), read_summaries(invocation)
    _require_unchanged(absence, mark, now)
    ours, resumed, others = set(absence.agent_ids if absence else ()), [], []
    for agent in (each for each in invocation.fleet.agents if each.id in summaries):
        own = pause_ahead(summaries[agent.id], now)
        if own and agent.id in ours and _is_part_of(own, absence):
            store.until_committed(partial(resume, invocation, agent))
            resumed.append(agent.name)
        elif own:
            others.append(agent.name)
    # The absence ends last, so that a call that breaks off can be sent again.
    store.until_committed(lambda: _end(invocation))
    if others:
        invocation.warn(f"These keep a pause of their own: {', '.join(others)}.")
    return resumed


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


def _is_part_of(own: Pause, absence: Absence | None) -> bool:
    return absence is not None and own.by == "operator" and own.until == absence.until


def _covers(own: Pause, asked: Pause) -> bool:
    lasts = own.until is None or (asked.until is not None and asked.until <= own.until)
    return own.since <= asked.since and lasts


def _runs_into(own: Pause, asked: Pause, now: datetime) -> bool:
    """Whether the operator's earlier pause ends within the absence, which then continues it."""
    ends_within = own.until is not None and asked.covers(own.until)
    keeps_its_start = own.covers(now) or asked.since <= own.since
    return ends_within and keeps_its_start and own.by == "operator"
