"""An agent's slots: which are due, which run meets each, and which are missed or timed out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice

from notion_fleet.base.times import minute_of
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.schedule import Schedule, Slot
from notion_fleet.monitor.runs.rules.problems import Incident, bounded, is_of_type
from notion_fleet.monitor.runs.rules.runs import Run, Start
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Pause, UnclaimedRun

_UNCLAIMED_KEPT = 4
_MET_KEPT = 10
_DUE_KEPT = 100  # beyond this many at once, a grace is cut short
_GAP_COUNTED = 100
_INSTANT = timedelta(microseconds=1)


@dataclass(frozen=True)
class Slots:
    fleet: Fleet
    agent: Agent

    @cached_property
    def schedule(self) -> Schedule:
        return self.fleet.schedule_of(self.agent)

    def is_suspended(self, summary: AgentRunSummary, at: datetime) -> bool:
        """By fleet.toml, or by a pause."""
        return self.fleet.is_suspended(self.agent, at) or summary.pause_at(at) is not None

    def owed(self, summary: AgentRunSummary, now: datetime) -> Slot | None:
        """The slot that a run would be for. Of a summary that is at `now`."""
        coming = self.schedule.slot_after(now)
        is_near = coming is not None and self.schedule.opens(coming) <= now
        slots = self.schedule.expected_at(coming) if coming and is_near else []
        unmet = (s for s in slots if not any(self._meets(run, s) for run in summary.unclaimed))
        return next(iter((*summary.due, *unmet)), None)

    def next_due_at(self, summary: AgentRunSummary, now: datetime) -> datetime | None:
        """Of a summary that is at `now`."""
        after = self._answerable_after(summary.slots_until or now, summary.pause)
        coming = after and self.schedule.slot_after(after)
        is_near = coming is not None and self.schedule.opens(coming) <= now
        slots = self.schedule.expected_at(coming) if coming and is_near else []
        is_met = slots and all(any(self._meets(r, s) for r in summary.unclaimed) for s in slots)
        return self.schedule.slot_after(coming) if coming and is_met else coming

    def with_slots(self, summary: AgentRunSummary, now: datetime) -> AgentRunSummary:
        assert summary.slots_until
        after = self._answerable_after(summary.slots_until, summary.pause)
        times = [*self.schedule.slots(after, now)] if after else []
        if not times:
            return summary
        due, unclaimed = list(summary.due), list(summary.unclaimed)
        for slot in (slot for at in times for slot in self.schedule.expected_at(at)):
            if early := next((run for run in unclaimed if self._meets(run, slot)), None):
                unclaimed.remove(early)
                summary = _noting(summary, early, slot)
            else:
                due.append(slot)
        return summary.but(slots_until=times[-1], due=tuple(due), unclaimed=tuple(unclaimed))

    def with_timeouts(self, summary: AgentRunSummary, now: datetime) -> AgentRunSummary:
        start, limit = summary.start, self.fleet.timeout_of(self.agent)
        overdue = [at for at in start.times[start.timed_out :] if now > at + limit] if start else []
        if not (start and overdue):
            return summary
        incidents = [
            Incident(
                kind="timed_out",
                digest_type=next((s.digest_type for s in summary.due if _holds(s, at)), None),
                at=at,
                known_at=at + limit,
                ran_at=at - self.schedule.early,
            )
            for at in overdue
        ]
        start = start.but(timed_out=start.timed_out + len(overdue))
        return summary.but(start=start, incidents=bounded([*summary.incidents, *incidents]))

    def with_misses(self, summary: AgentRunSummary, now: datetime) -> AgentRunSummary:
        """A slot whose run has started is left to that start, which can only time out."""
        if not summary.due:
            return summary
        start, due, missed = summary.start or Start(times=()), [], []
        for number, slot in enumerate(summary.due, -len(summary.due)):
            is_running = any(_holds(slot, at) for at in start.times[start.timed_out :])
            has_hung = any(_holds(slot, at) for at in start.times[: start.timed_out])
            if (now <= slot.deadline or is_running) and number >= -_DUE_KEPT:
                due.append(slot)
            elif not (has_hung or self.is_suspended(summary, slot.deadline)):
                missed.append(slot)
        if len(due) == len(summary.due):
            return summary
        return summary.but(
            due=tuple(due),
            incidents=bounded([*summary.incidents, *map(Incident.of_slot, missed)]),
            newly_missed=(*summary.newly_missed, *(slot.at for slot in missed)),
        )

    def with_run(
        self, summary: AgentRunSummary, run: Run, *, is_second_part: bool, by_schedule: bool
    ) -> AgentRunSummary:
        """The two parts of one run count once. Of a summary that is at the run's arrival."""
        if not run.is_scheduled_work:
            return summary
        before = summary.latest
        is_counted = before is not None and before.is_scheduled_work and is_second_part
        if before and is_counted and any(each.id == before.id for each in summary.unclaimed):
            # The first part has met no slot, and may be too old or of the wrong type to.
            owed = self.owed(self.with_misses(summary, run.arrived_at), run.arrived_at)
            is_counted = not (owed and self._meets(run, owed))
        return summary if is_counted and not by_schedule else self._meeting_a_slot(summary, run)

    def without_run(
        self, summary: AgentRunSummary, run: Run, rest: Sequence[Run]
    ) -> AgentRunSummary:
        """The slot that it met is due again, unless one of the `rest` makes up for it."""
        unclaimed = tuple(each for each in summary.unclaimed if each.id != run.id)
        met = dict(summary.met_by_pages)
        slot = met.pop(run.id, None)
        summary = summary.but(unclaimed=unclaimed, met_by_pages=met)
        if slot is None:
            return summary
        other = next((r for r in rest if r.is_scheduled_work and self._makes_up(r, slot)), None)
        return _noting(summary, other, slot) if other else summary.but(due=(slot, *summary.due))

    def with_gap_after(self, summary: AgentRunSummary, run: Run) -> AgentRunSummary:
        """An agent whose last digest is from before we watched may have been missing since."""
        since, latest = summary.tracked_since, summary.latest
        if not (since and latest and latest.id == run.id and run.arrived_at < since):
            return summary
        after = self._answerable_after(run.arrived_at)
        times = self.schedule.slots(after, since) if after else []
        slots = (
            slot for at in islice(times, _GAP_COUNTED) for slot in self.schedule.expected_at(at)
        )
        missed = (s for s in slots if run.arrived_at < s.opens and s.deadline < since)
        gap = (Incident.of_slot(slot).but(is_history=True) for slot in missed)
        rest = (each for each in summary.incidents if not (each.is_history and each.slot))
        return summary.but(incidents=bounded([*rest, *gap]))

    def _answerable_after(self, instant: datetime, pause: Pause | None = None) -> datetime | None:
        """No slot from before its schedule, or from a suspension, is the agent's to run.

        None if the suspension has no end. The slots from before a pause were stored as it began.
        """
        if self.agent.suspended is True or (pause and pause.until is None):
            return None
        ends = filter(None, (self.fleet.resumes_at(self.agent), pause.until if pause else None))
        bounds = (instant, self.agent.identity.scheduled_since, *(end - _INSTANT for end in ends))
        return max(filter(None, bounds))

    def _meeting_a_slot(self, summary: AgentRunSummary, run: Run) -> AgentRunSummary:
        """One run counts for one slot: the earliest that it can."""
        for incident in summary.incidents:
            if incident.slot and incident.times == 1 and self._meets(run, incident.slot):
                rest = tuple(each for each in summary.incidents if each is not incident)
                return _noting(summary, run, incident.slot).but(
                    incidents=rest, met_after_all=(*summary.met_after_all, incident.at)
                )
        if slot := next((each for each in summary.due if self._meets(run, each)), None):
            due = tuple(each for each in summary.due if each is not slot)
            return _noting(summary, run, slot).but(due=due)
        return summary.but(unclaimed=(*summary.unclaimed, UnclaimedRun.of(run))[-_UNCLAIMED_KEPT:])

    def _meets(self, run: Run | UnclaimedRun, slot: Slot) -> bool:
        is_in_time = _holds(slot, run.began_at) or _holds(slot, run.arrived_at)
        return is_in_time and self._makes_up(run, slot)

    def _makes_up(self, run: Run | UnclaimedRun, slot: Slot) -> bool:
        is_news = run.failure is not None or run.ran_at >= minute_of(slot.cycle_began)
        is_its_work = is_of_type(run.digest_type, slot.digest_type, self.agent)
        return is_news and is_its_work and run.arrived_at >= minute_of(slot.opens)


def _holds(slot: Slot, instant: datetime) -> bool:
    return minute_of(slot.opens) <= instant <= slot.deadline


def _noting(summary: AgentRunSummary, run: Run | UnclaimedRun, slot: Slot) -> AgentRunSummary:
    """A page can be withdrawn, and by then the schedule may no longer have its slot."""
    if run.origin == "worker":
        return summary
    met = {run.id: slot, **summary.met_by_pages}
    newest = sorted(met.items(), key=lambda each: each[1].at)[-_MET_KEPT:]
    return summary.but(met_by_pages=dict(newest))
