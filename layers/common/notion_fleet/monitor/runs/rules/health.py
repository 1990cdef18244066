"""An agent's state, read from its open problems. Everything that shows a state comes here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from notion_fleet.base.text import counted
from notion_fleet.base.times import day_of, show_short
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.rules.gaps import Gap, gap_behind
from notion_fleet.monitor.runs.rules.problems import PAUSED_IN_NOTION, Problem, ProblemKind
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Pause
from notion_fleet.monitor.runs.rules.timeline import change_before
from notion_fleet.monitor.runs.rules.tracking import Tracker

State = Literal["new", "ok", "running", "late", "suspended", ProblemKind]

_NAMED = 3
_PAST_TENSE = {
    "failed": "failed",
    "partial": "partial",
    "missing": "missed",
    "timed_out": "did not report in time",
    "suspect": "was suspect",
}


@dataclass(frozen=True)
class Health:
    agent: Agent
    summary: AgentRunSummary
    state: State
    next_due_at: datetime | None = None
    problems: Sequence[Problem] = ()  # The newest is last. They stay open through a suspension.
    is_acknowledged: bool = False
    blocked_by: tuple[str, ...] = ()
    fault: str | None = None  # This says why it could not be judged.
    forced_pause: Pause | None = None  # The operator did not ask for it, and so must be told.
    gaps: Sequence[Gap] = ()  # In these, its reports could not reach us.

    @property
    def problem_ids(self) -> tuple[str, ...]:
        pause = [f"pause#{self.forced_pause.since.isoformat()}"] if self.forced_pause else []
        return (*(problem.id for problem in self.problems), *pause)

    @property
    def has_problem(self) -> bool:
        is_watched = self.state != "suspended"
        return bool(self.fault or self.forced_pause or (self.problems and is_watched))

    @property
    def failures(self) -> int:
        """Its failed and partial runs that no good run has followed."""
        times = [
            problem.times for problem in self.problems if problem.kind in ("failed", "partial")
        ]
        return sum(times)

    @property
    def is_healthy(self) -> bool:
        return self.is_acknowledged or not self.has_problem


def assess(tracker: Tracker, summary: AgentRunSummary, now: datetime) -> Health:
    summary, agent = tracker.at(summary, now), tracker.agent
    problems, next_due_at = summary.open_problems, tracker.slots(summary).next_due_at()
    state: State
    if tracker.is_suspended(summary, now):
        state = "suspended"
    elif summary.running:
        state = "running"
    elif problems:
        state = problems[-1].kind
    elif summary.due:
        state, next_due_at = "late", summary.due[0].at
    else:
        state = "ok" if summary.latest else "new"
    pause = None if tracker.fleet.is_suspended(agent, now) else summary.pause_at(now)
    forced = pause if pause and pause.by != "operator" else None
    health = Health(agent, summary, state, next_due_at, problems, forced_pause=forced)
    said, ids = summary.acknowledgement, set(health.problem_ids)
    if ids and said and now < said.until and ids <= set(said.problem_ids):
        return replace(health, is_acknowledged=True)
    return health


def with_blockers(fleet: Fleet, healths: Sequence[Health]) -> list[Health]:
    """An acknowledgement mends no data, so it unblocks nobody."""
    broken = {health.agent.name for health in healths if health.has_problem}

    def blockers(agent: Agent) -> tuple[str, ...]:
        return tuple(up.name for up in fleet.upstream_of(agent) if up.name in broken)

    return [replace(h, blocked_by=by) if (by := blockers(h.agent)) else h for h in healths]


def what_is_wrong(health: Health, fleet: Fleet, now: datetime) -> str | None:
    if health.fault or not health.has_problem:
        return health.fault
    newest_first = describe_all(health, fleet, now)
    more = len(newest_first[_NAMED:])
    return "; ".join([*newest_first[:_NAMED], *([counted(more, "more problem")] if more else [])])


def describe_all(health: Health, fleet: Fleet, now: datetime) -> list[str]:
    """Describes each problem, newest first."""
    told = []
    for problem in reversed(health.problems):
        gap = gap_behind(problem.last, health.gaps)
        doubt = f", but {gap.describe(fleet.tz)}" if gap else ""
        told.append(describe(problem, health, fleet, now) + doubt)
    if pause := health.forced_pause:
        why = f"{pause.reason.lower()}, and " if pause.reason else ""
        until = f" until {show_short(pause.until, fleet.tz)}" if pause.until else ""
        return [f"it is {why}paused{until}", *told]
    return told


def describe(problem: Problem, health: Health, fleet: Fleet, now: datetime) -> str:
    """Says what is wrong, with the change that came just before it."""
    what = what_happened(problem, health.agent, fleet, now)
    change = change_before(health.summary.changes, problem.since)
    return f"{what}; just before, {change.public_text}" if change else what


def what_happened(problem: Problem, agent: Agent, fleet: Fleet, now: datetime) -> str:
    when, work = show_short(problem.last.at, fleet.tz), _work(problem, agent)
    cause = problem.last.cause
    if problem.kind == "suspect":
        runs = f"{problem.times:,} runs{work} since {_day(problem.since, fleet, now)}"
        where = runs if problem.times > 1 else f"its run of {when}{work}"
        return f"{cause} in {where}; {problem.last.wanted}"
    if problem.times > 1:
        runs, since = counted(problem.times, "run"), _day(problem.since, fleet, now)
        last = f", and the last {cause}" if cause else ""
        return f"{runs}{work} {_PAST_TENSE[problem.kind]} since {since}{last}"
    if cause:
        return (
            f"as of {when} {cause}"
            if problem.last.topic == PAUSED_IN_NOTION
            else f"its run of {when} {cause}"
        )
    return {
        "failed": f"its run of {when}{work} failed",
        "partial": f"its run of {when}{work} was partial",
        "missing": f"it missed its run of {when}{work}",
        "timed_out": f"it started {when}{work} and did not report in time",
    }[problem.kind]


def describe_closed(problem: Problem, agent: Agent, fleet: Fleet, now: datetime) -> str:
    what, work = _PAST_TENSE[problem.kind], _work(problem, agent)
    if problem.kind == "suspect":
        return f"{what_happened(problem, agent, fleet, now)}; normal since"
    if problem.times > 1:
        runs = counted(problem.times, "run")
        return (
            f"{runs}{work} {what}, the last {_moment(problem.last.at, fleet, now)}, has run since"
        )
    what = "missed its run" if problem.kind == "missing" else what
    return f"{what}{work} {_moment(problem.last.at, fleet, now)}, has run since"


def _work(problem: Problem, agent: Agent) -> str:
    """Names the work only if the agent has more than one piece of it."""
    client, digest_type = problem.last.client, problem.last.digest_type
    named = f" ({digest_type})" if digest_type and len(agent.digest_types) > 1 else ""
    if client is None:
        return named
    return f"{named} for {client.public_name or 'one client'}"


def _moment(instant: datetime, fleet: Fleet, now: datetime) -> str:
    is_today = day_of(instant, fleet.tz) == day_of(now, fleet.tz)
    day = "" if is_today else f"on {_day(instant, fleet, now)} "
    return f"{day}at {instant.astimezone(fleet.tz):%H:%M}"


def _day(instant: datetime, fleet: Fleet, now: datetime) -> str:
    day, today = day_of(instant, fleet.tz), day_of(now, fleet.tz)
    if day == today:
        return f"{instant.astimezone(fleet.tz):%H:%M} today"
    return f"{day:%A}" if today - day < timedelta(days=7) else f"{day:%a %Y-%m-%d}"
