"""An agent's pauses: when they hold, and adding and ending them.

The operator, a pause of the whole fleet and a budget each have their own, so none undoes another.
"""

from collections.abc import Callable, Iterator
from datetime import datetime

from notion_fleet.base.times import FOREVER, INSTANT
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Pause


def is_suspended(fleet: Fleet, agent: Agent, summary: AgentRunSummary, at: datetime) -> bool:
    return fleet.is_suspended(agent, at) or summary.pause_at(at) is not None


def unsuspended(
    fleet: Fleet, agent: Agent, summary: AgentRunSummary, after: datetime, last: datetime = FOREVER
) -> Iterator[tuple[datetime, datetime]]:
    """Gives the parts of that period in which it is not suspended. Each excludes its start."""
    resumes_at = FOREVER if agent.suspended is True else (fleet.resumes_at(agent) or after)
    breaks = [(after, resumes_at), *((each.since, each.ends_at) for each in summary.pauses)]
    for since, until in (*breaks, (FOREVER, FOREVER)):  # The last one only ends the last part.
        if after < (end := min(since - INSTANT, last)):
            yield after, end
        after = max(after, until - INSTANT)


def with_pause(summary: AgentRunSummary, asked: Pause, now: datetime) -> AgentRunSummary:
    """Keeps one pause in force and one planned for each source. `summary` must be as of `now`."""
    its_own = [p for p in summary.pauses if (p.by, p.is_for_all) == (asked.by, asked.is_for_all)]
    kept = [each for each in summary.pauses if each not in its_own]
    current = max((p for p in its_own if p.covers(now)), key=lambda p: p.ends_at, default=None)
    if asked.since > now:
        kept += [current, asked] if current else [asked]
    else:
        kept.append(asked.but(since=current.since) if current else asked)
        # The fleet has one absence at a time, so only an agent's own plan outlasts this.
        kept += [each for each in its_own if each.since > now and not each.is_for_all]
    # A pause that is over may have been dropped, so the slots that it skipped are settled now.
    if summary.slots and any(each.since <= now for each in its_own):
        summary = summary.but(slots=summary.slots.but(until=max(summary.slots.until, now)))
    return summary.but(pauses=tuple(sorted(kept, key=lambda each: each.since)))


def without_pauses(
    summary: AgentRunSummary, is_meant: Callable[[Pause], bool], now: datetime
) -> AgentRunSummary:
    """Ends those of them that are in force, and calls off those that are planned."""
    kept = (each for each in summary.pauses if each.since <= now or not is_meant(each))
    return summary.but(
        pauses=tuple(
            each.but(until=now, was_resumed=True) if each.covers(now) and is_meant(each) else each
            for each in kept
        )
    )
