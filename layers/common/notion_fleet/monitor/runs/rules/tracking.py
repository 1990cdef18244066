"""How time, starts and runs change an agent's summary.

Readers and writers both begin with `at`, so what is shown does not depend on when it was stored.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.schedule import Schedule, Slot
from notion_fleet.monitor.runs.rules import outcomes, starts
from notion_fleet.monitor.runs.rules.first_summary import first_summary
from notion_fleet.monitor.runs.rules.runs import ONE_RUN_WITHIN, Run
from notion_fleet.monitor.runs.rules.slots import Slots
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Pause


@dataclass(frozen=True)
class Tracker:
    fleet: Fleet
    agent: Agent
    watching_since: datetime | None = None

    @cached_property
    def slots(self) -> Slots:
        return Slots(self.fleet, self.agent)

    @property
    def schedule(self) -> Schedule:
        return self.slots.schedule

    def at(self, summary: AgentRunSummary, now: datetime) -> AgentRunSummary:
        """With the slots that have come by `now`, and what has run out of time."""
        if not summary.tracked_since:
            summary = first_summary(self.agent, self.schedule, summary, self.watching_since, now)
        summary = self.slots.with_slots(summary, now)
        return self.slots.with_misses(self.slots.with_timeouts(summary, now), now)

    def is_suspended(self, summary: AgentRunSummary, at: datetime) -> bool:
        return self.slots.is_suspended(summary, at)

    def slot_owed(self, summary: AgentRunSummary, now: datetime) -> Slot | None:
        """The slot that a run at this moment would be for."""
        return self.slots.owed(self.at(summary, now), now)

    def next_due_at(self, summary: AgentRunSummary, now: datetime) -> datetime | None:
        return self.slots.next_due_at(summary, now)

    def paused(self, summary: AgentRunSummary, pause: Pause) -> AgentRunSummary:
        """It takes the place of a pause that is in force."""
        summary, current = self.at(summary, pause.since), summary.pause_at(pause.since)
        return summary.but(pause=pause.but(since=current.since) if current else pause)

    def resumed(self, summary: AgentRunSummary, now: datetime) -> AgentRunSummary:
        summary, current = self.at(summary, now), summary.pause_at(now)
        return summary.but(pause=current.but(until=now, was_resumed=True)) if current else summary

    def started(
        self,
        summary: AgentRunSummary,
        now: datetime,
        start_id: str | None = None,
        *,
        by_ping: bool = False,
    ) -> AgentRunSummary:
        return starts.with_start(self.at(summary, now), now, start_id, by_ping=by_ping)

    def stood_down(self, summary: AgentRunSummary, ping: Run) -> AgentRunSummary | None:
        """If the ping is no run, but the clean exit of an agent that was told not to proceed."""
        refused_at = summary.refused_at
        if ping.failure or not refused_at or ping.arrived_at - refused_at > ONE_RUN_WITHIN:
            return None
        summary, _ = starts.ending_its_start(self.at(summary, ping.arrived_at), ping)
        return summary.but(refused_at=None)

    def ran(
        self, summary: AgentRunSummary, run: Run, *, by_schedule: bool = False
    ) -> tuple[AgentRunSummary, Run]:
        """With a new run, which may have been found late. Also gives the run, with its start."""
        summary, run = starts.ending_its_start(self.at(summary, run.arrived_at), run)
        summary = summary.but(reports_usage=True) if run.usage else summary
        summary = summary.but(refused_at=None) if summary.refused_at else summary
        before = summary.latest
        run = run.after(before) if before and run.by_ping and not summary.due else run
        is_second_part = run.is_exit or (run.by_audit and bool(before and run.concludes(before)))
        summary = self.slots.with_run(
            summary, run, is_second_part=is_second_part, by_schedule=by_schedule
        )
        summary = self.slots.with_misses(summary, run.arrived_at)  # those that its start held open
        summary = outcomes.judged(self.agent, summary, run, is_second_part=is_second_part)
        return outcomes.with_handoffs_seen(self.slots.with_gap_after(summary, run), run), run

    def rejudged(
        self, summary: AgentRunSummary, run_id: str, runs: Iterable[Run]
    ) -> AgentRunSummary:
        return outcomes.rejudged(self.agent, summary, run_id, runs)

    def withdrawn(self, summary: AgentRunSummary, run: Run, rest: Sequence[Run]) -> AgentRunSummary:
        """Without a good run: what it closed is open again, and the slot that it met is due."""
        summary = self.rejudged(summary, run.id, rest)
        summary = starts.with_start_of(summary, run, rest, self.fleet.timeout_of(self.agent))
        return self.slots.without_run(summary, run, rest)
