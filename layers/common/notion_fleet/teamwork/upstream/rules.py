"""Whether an upstream agent's data can be trusted, and the notice that says so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from notion_fleet.base.times import hours_between, show_time
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.rules.health import what_happened
from notion_fleet.monitor.runs.rules.problems import Problem, ProblemKind
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.status import StatusValue
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.notion.content import PageRef

UpstreamStatus = Literal[StatusValue, "not_found", "stale", "unknown"]

CURRENT = "Data is current"

_MEANS: dict[ProblemKind, tuple[UpstreamStatus | None, str]] = {  # The worst is first.
    "failed": ("failed", "incomplete"),
    "partial": ("partial", "incomplete"),
    "missing": ("stale", "out of date"),
    "timed_out": (None, "half updated"),
    "suspect": (None, "incomplete"),
}


@dataclass(frozen=True)
class Verdict:
    status: UpstreamStatus
    doubt: str | None  # This is a clause for the notice, or none if the data can be trusted.
    run: Run | None = None
    age_hours: float | None = None
    page: PageRef | None = None  # This is the run's, if Notion has it yet.


def notice(doubts: Sequence[str | None]) -> str:
    if not any(doubts):
        return CURRENT
    return f"⚠️ Data Completeness Notice: {'; '.join(filter(None, doubts))}."


@dataclass(frozen=True)
class Question:
    """A caller's question about an agent's data."""

    fleet: Fleet
    agent: Agent
    now: datetime
    max_age_hours: float | None = None
    by_cycle: bool = False

    @property
    def age_limit(self) -> float | None:
        if self.max_age_hours is None and not (self.by_cycle and self.agent.is_scheduled):
            return self.agent.max_age_hours or self.fleet.limits.max_age_hours
        return self.max_age_hours

    @property
    def period_began(self) -> datetime:
        """Runs since then made the data that is asked about."""
        schedule = self.fleet.schedule_of(self.agent)
        slot = schedule.last_closed(self.now) if self.by_cycle else None
        by_age = self.now - timedelta(hours=self.age_limit or 0)
        return min(by_age, schedule.opens(slot)) if slot else by_age


def judge(question: Question, run: Run, dated_by: Run | None = None) -> Verdict:
    """Judges one run. Its data is as old as `dated_by`, if that did the agent's whole work."""
    fleet, agent, now = question.fleet, question.agent, question.now
    dated_by = dated_by or run
    age, ran = hours_between(dated_by.data_time, now), show_time(dated_by.data_time, fleet.tz)

    stale = None
    schedule = fleet.schedule_of(agent)
    # Suspension is no excuse here: a paused agent's data ages like any other.
    owed = schedule.owed_after(dated_by.ran_at) if question.by_cycle else None
    if owed and schedule.is_missed(owed, now):
        stale = f"{agent.name} last ran {ran} and missed its run of {show_time(owed, fleet.tz)}"
    elif question.age_limit is not None and age > question.age_limit:
        stale = f"{agent.name} last ran {ran}, {age:.1f} hours ago"
    elif not dated_by.is_scheduled_work:
        stale = f"{agent.name} has run only for single clients"
    if stale:
        return Verdict("stale", f"{stale}, so its data may be out of date", run, age)

    flaw, ran = _flaw(run), show_time(run.data_time, fleet.tz)
    doubt = flaw and f"the {agent.name} run of {ran} {flaw}, so its data may be incomplete"
    return Verdict(run.status or "unknown", doubt, run, age)


def judge_agent(question: Question, summary: AgentRunSummary, latest: Run) -> Verdict:
    """Its latest run, and the problems that a later good run of other work has left open."""
    verdict = judge(question, latest, summary.latest_scheduled)
    bearing = [each for each in summary.open_problems if _bears_on(question, each, latest)]
    if verdict.doubt or not bearing:
        return verdict
    problem = min(bearing, key=lambda each: list(_MEANS).index(each.kind))
    status, meaning = _MEANS[problem.kind]
    how = what_happened(problem, question.agent, question.fleet, question.now)
    state = "has timed out" if problem.kind == "timed_out" else "has an open problem"
    doubt = f"{question.agent.name} {state} ({how}), so its data may be {meaning}"
    return replace(verdict, status=status or verdict.status, doubt=doubt)


def _bears_on(question: Question, problem: Problem, latest: Run) -> bool:
    if problem.kind == "missing":
        return question.by_cycle
    if problem.kind == "suspect":
        return True
    return problem.last.known_at >= min(question.period_began, latest.arrived_at)


def _flaw(run: Run) -> str | None:
    match run.status:
        case "failed":
            return "failed"
        case "partial":
            return "was partial"
        case None:
            return "has no readable status line"
    return "is titled as an error" if run.failure else None
