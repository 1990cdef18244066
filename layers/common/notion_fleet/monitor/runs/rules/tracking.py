"""How time and runs change an agent's summary.

Readers and writers both begin with `at`, so what is shown does not depend on when it was stored.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from notion_fleet.base.times import day_of
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.schedule import Schedule, Slot
from notion_fleet.monitor.runs.rules.attaching import ONE_RUN_WITHIN, Attacher
from notion_fleet.monitor.runs.rules.pauses import is_suspended
from notion_fleet.monitor.runs.rules.problems import judged
from notion_fleet.monitor.runs.rules.runs import Result, Run
from notion_fleet.monitor.runs.rules.slots import SlotKeeper
from notion_fleet.monitor.runs.rules.spending import measure_of
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, CostlyRun, Slots
from notion_fleet.monitor.runs.rules.suspicion import doubting_again
from notion_fleet.monitor.runs.rules.totals import Totals

OPEN_RUNS_KEPT = 200  # With more, the oldest times out at once.
_MEASURED_KEPT = 25
_PAGE_RUNS_KEPT = 20

Others = Callable[[], Sequence[Run]]  # It reads the agent's other recent runs, if they are needed.


@dataclass(frozen=True)
class Tracker:
    fleet: Fleet
    agent: Agent
    watching_since: datetime | None = None

    def slots(self, summary: AgentRunSummary) -> SlotKeeper:
        return SlotKeeper(self.fleet, self.agent, self._schedule(summary), summary)

    def attacher(self, summary: AgentRunSummary) -> Attacher:
        timeout = self.fleet.timeout_of(self.agent)
        return Attacher(self._schedule(summary), summary.due, timeout)

    def at(self, summary: AgentRunSummary, now: datetime) -> AgentRunSummary:
        """Adds the slots that have come by `now`, and what has run out of time."""
        if summary.slots is None:
            bounds = (self.watching_since, self.agent.identity.scheduled_since)
            since = max(filter(None, bounds), default=now)
            summary = summary.but(slots=Slots(since=since, until=since))
        elif (ran_until := summary.slots.ran_until) and summary.slots.until < ran_until <= now:
            summary = summary.but(slots=summary.slots.but(until=ran_until, ran_until=None))
        timeout = self.fleet.timeout_of(self.agent)
        for run in summary.running:
            if now > (deadline := run.began_at + timeout):
                summary = self.timed_out(self._advanced(summary, deadline), run, deadline)
        return self._advanced(summary, now)

    def timed_out(self, summary: AgentRunSummary, run: Run, at: datetime) -> AgentRunSummary:
        after = run.but(timed_out_at=at, stored_at=run.stored_at or at)
        summary = self.changed(summary, run, after, at)
        return summary.but(unstored_runs=(*summary.unstored_runs, after)[-2 * OPEN_RUNS_KEPT :])

    def is_suspended(self, summary: AgentRunSummary, at: datetime) -> bool:
        return is_suspended(self.fleet, self.agent, summary, at)

    def slot_owed(self, summary: AgentRunSummary, now: datetime) -> Slot | None:
        """Gives the slot that a run at this moment would be for."""
        return self.slots(self.at(summary, now)).owed(now)

    def changed(
        self,
        summary: AgentRunSummary,
        before: Run | None,
        after: Run | None,
        now: datetime,
        others: Others = tuple,
    ) -> AgentRunSummary:
        """Takes in a run that is new, has changed or is withdrawn. Every run is judged here."""
        run = after or before
        assert run
        summary = self._with_open(
            self._with_totals(summary, before, after, now), run.id, after, now
        )
        was, results = before.results() if before else [], after.results() if after else []
        latest = summary.latest
        is_late = bool(latest and latest.id != run.id and run.last_heard_at < latest.last_heard_at)
        is_undone = any(each.outcome == "success" for each in was) and was != results
        is_gone = bool(before and before.verdicts and not (after and after.verdicts))
        rest = others() if is_undone or is_gone or (is_late and was != results) else ()
        if was != results:
            summary = self._judged(summary, run.id, was, results, rest)
        if is_gone and latest and latest.id == run.id:
            summary = summary.but(incidents=doubting_again(summary.incidents, run.id))
        if is_undone or is_gone:
            summary = _without_latest(summary, run.id)
        for each in (*rest, *([after] if after else [])):
            summary = _with_latest(summary, each)
        if not (after and after.has_ended):
            return summary
        assert summary.slots
        is_last_known = after.arrived_at < summary.slots.since and summary.latest == after.brief
        slots = self.slots(summary)
        if is_last_known:
            slots.miss_since(after.arrived_at)
        slots.miss_overdue(after.arrived_at)  # The run may have kept other slots from being missed.
        return _with_handoffs_seen(slots.summary, after)

    def _schedule(self, summary: AgentRunSummary) -> Schedule:
        if not (self.agent.every and summary.slots):
            return self._fixed_schedule
        last = summary.latest_scheduled
        return self.fleet.schedule_of(self.agent, last.arrived_at if last else summary.slots.since)

    @cached_property
    def _fixed_schedule(self) -> Schedule:
        return self.fleet.schedule_of(self.agent)

    def _advanced(self, summary: AgentRunSummary, now: datetime) -> AgentRunSummary:
        slots = self.slots(summary)
        slots.advance(now)
        return slots.summary

    def _judged(
        self,
        summary: AgentRunSummary,
        run_id: str,
        was: Sequence[Result],
        results: Sequence[Result],
        rest: Iterable[Run],
    ) -> AgentRunSummary:
        slots, others = self.slots(summary), [result for run in rest for result in run.results()]
        has_counted = any(each.work.is_scheduled for each in was)
        is_free = not has_counted or slots.take_back(run_id, others)
        if is_free and (scheduled := [each for each in results if each.work.is_scheduled]):
            slots.meet(scheduled)
        incidents = judged(slots.summary.incidents, run_id, [*others, *results], self.agent)
        return slots.summary.but(incidents=incidents)

    def _with_open(
        self, summary: AgentRunSummary, run_id: str, run: Run | None, now: datetime
    ) -> AgentRunSummary:
        """A run that is overdue is kept for as long as a report with no id could be its end."""
        if not summary.open_runs and (run is None or run.has_ended):
            return summary
        waits = max(self.fleet.timeout_of(self.agent), ONE_RUN_WITHIN)
        runs = [each for each in summary.open_runs if each.id != run_id]
        runs += [run.brief] if run and not run.has_ended else []
        running = [each for each in runs if each.is_running]
        rest = [r for r in runs if not r.is_running and now - r.arrived_at <= waits]
        kept = sorted([*rest[-OPEN_RUNS_KEPT:], *running], key=lambda each: each.began_at)
        return summary.but(open_runs=tuple(kept))

    def _with_totals(
        self, summary: AgentRunSummary, before: Run | None, after: Run | None, now: datetime
    ) -> AgentRunSummary:
        zone = self.fleet.tz
        if before and before.counted_on:
            summary = summary.adding(before.counted_on, Totals() - Totals.of_run(before, zone))
        if after and after.counted_on:
            summary = summary.adding(after.counted_on, Totals.of_run(after, zone))
        if not (after and any(each.usage for each in after.reports)):
            return summary
        summary, measure = summary.but(reports_usage=True), measure_of(after)
        if measure is None or (before and measure_of(before) == measure):
            return summary
        dollars, credits, _ = measure
        new = CostlyRun(
            id=after.id, at=after.began_at, noted_at=now, dollars=dollars, credits=credits
        )
        kept = [each for each in summary.measured_runs if each.id != after.id]
        return summary.but(measured_runs=(*kept, new)[-_MEASURED_KEPT:])

    def new_run(self, summary: AgentRunSummary, run_id: str, at: datetime) -> Run:
        names_types = any(line.digest_type for line in self.agent.schedule)
        owed = self.slots(summary).owed(at) if names_types else None
        return Run(
            id=run_id,
            agent_id=self.agent.id,
            opened_at=at,
            slot_type=owed.digest_type if owed else None,
            written_in=self.agent.database,
            counted_on=day_of(at, self.fleet.tz),
        )


def _with_handoffs_seen(summary: AgentRunSummary, run: Run) -> AgentRunSummary:
    """A run has dealt with what it was shown at its start, unless it failed."""
    shown_at = summary.handoffs_shown_at(run)
    if not shown_at or run.failure == "failed":
        return summary
    return summary.but(handoffs_seen_until=max(shown_at, summary.handoffs_seen_until or shown_at))


def _without_latest(summary: AgentRunSummary, run_id: str) -> AgentRunSummary:
    return summary.but(
        latest=None,
        last_scheduled=None,
        last_success_at=None,
        page_runs=tuple(each for each in summary.page_runs if each.id != run_id),
    )


def _with_latest(summary: AgentRunSummary, run: Run) -> AgentRunSummary:
    if not run.verdicts:
        return summary
    brief, at = run.brief, run.arrived_at
    if run.outcome == "success" and at >= (summary.last_success_at or at):
        summary = summary.but(last_success_at=at)
        if (summary.page_runs or run.is_only_a_page) and run.work.client is None:
            kind = run.work.digest_type
            kept = [
                each
                for each in summary.page_runs
                if kind != each.work.digest_type or each.ran_at > run.ran_at
            ]
            kept += [brief] if run.is_only_a_page else []
            summary = summary.but(page_runs=tuple(kept[-_PAGE_RUNS_KEPT:]))
    latest, scheduled = summary.latest, summary.latest_scheduled
    is_newest = _is_newer(run, latest)
    if (is_newest or _is_newer(run, scheduled)) and run.is_scheduled_work:
        scheduled = brief
    latest = brief if is_newest else latest
    return summary.but(latest=latest, last_scheduled=None if scheduled is latest else scheduled)


def _is_newer(run: Run, than: Run | None) -> bool:
    def order(each: Run) -> tuple[datetime, bool]:
        return max(report.known_at for report in each.verdicts), each.failure is not None

    return than is None or than.id == run.id or order(run) >= order(than)
