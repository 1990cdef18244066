"""An agent's slots: which are due, which run meets each, and which are missed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, product

from notion_fleet.base.times import day_of, minute_of
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.schedule import Schedule, Slot, SlotRange
from notion_fleet.monitor.runs.rules.problems import Incident, bounded, is_of_type
from notion_fleet.monitor.runs.rules.runs import Result
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Slots
from notion_fleet.monitor.runs.rules.totals import Totals

_EARLY_KEPT = 4
_MET_KEPT = 10
_DUE_KEPT = 100  # The oldest are kept, since they are the first to be missed.
_ONE_BY_ONE = 4  # A long gap has this many slots at each end, and a range between them.
_INSTANT = timedelta(microseconds=1)


@dataclass(frozen=True)
class SlotRules:
    """Each method takes a summary that has its `slots`."""

    fleet: Fleet
    agent: Agent

    def schedule(self, summary: AgentRunSummary) -> Schedule:
        last = summary.latest_scheduled if self.agent.every else None
        since = summary.slots.since if summary.slots else None
        return self.fleet.schedule_of(self.agent, last.arrived_at if last else since)

    def is_suspended(self, summary: AgentRunSummary, at: datetime) -> bool:
        return self.fleet.is_suspended(self.agent, at) or summary.pause_at(at) is not None

    def owed(self, summary: AgentRunSummary, now: datetime) -> Slot | None:
        """Gives the slot that a run would be for."""
        coming = self.schedule(summary).slot_after(now)
        return next(iter(summary.due or self._open_and_unmet(summary, coming, now) or ()), None)

    def next_due_at(self, summary: AgentRunSummary, now: datetime) -> datetime | None:
        schedule = self.schedule(summary)
        for after, until in self._answerable(summary, _slots(summary).until):
            coming = schedule.slot_after(after)
            if coming and self._open_and_unmet(summary, coming, now) == []:
                coming = schedule.slot_after(coming)
            if coming and (until is None or coming <= until):
                return coming
        return None

    def count(self, summary: AgentRunSummary, after: datetime, last: datetime) -> int:
        """Counts the slots in that period, except those of a suspension."""
        spans = ((a, min(b or last, last)) for a, b in self._unsuspended(summary, after))
        schedule = self.schedule(summary)
        return sum(sum(schedule.count_by_day(a + _INSTANT, b).values()) for a, b in spans if a < b)

    def advanced(self, summary: AgentRunSummary, now: datetime) -> AgentRunSummary:
        """Adds the slots that have come by `now`. Its cost does not depend on how many they are."""
        schedule = self.schedule(summary)
        for after, until in self._answerable(summary, _slots(summary).until):
            end = min(until or now, now)
            times = list(islice(schedule.slots(after, end), _ONE_BY_ONE))
            if len(times) == _ONE_BY_ONE:
                closed = schedule.last_closed(end)
                last = next(islice(schedule.backwards(closed), _ONE_BY_ONE, None), None)
                if last and last > times[-1]:
                    summary = self.with_gap(summary, schedule.range(times[-1], last))
                rest = schedule.slots(max(last or after, times[-1]), end)
                times += islice(rest, _DUE_KEPT)
            if times:
                summary = self._with_due(summary, schedule, times)
        return self.with_misses(summary, now)

    def with_misses(self, summary: AgentRunSummary, now: datetime) -> AgentRunSummary:
        """A slot whose run has started waits for that run to end or time out."""
        over = [slot for slot in summary.due if now > slot.deadline]
        starts = [run.began_at for run in summary.running] if over else []
        over = [slot for slot in over if not any(_holds(slot, at) for at in starts)]
        if not over:
            return summary
        missed = [slot for slot in over if not self.is_suspended(summary, slot.deadline)]
        summary = _with(summary, due=tuple(slot for slot in summary.due if slot not in over))
        for slot in missed:
            summary = self._counting(summary, slot.at, Totals(slots_missed=1))
        incidents = bounded([*summary.incidents, *map(Incident.of_slot, missed)])
        ranges = tuple(
            SlotRange(first=slot.at, last=slot.at, zone=self.fleet.zone) for slot in missed
        )
        return summary.but(incidents=incidents).to_save(missed=ranges)

    def with_gap(
        self, summary: AgentRunSummary, gap: SlotRange, *, is_history: bool = False
    ) -> AgentRunSummary:
        """Marks every slot of the range as missed, in one incident for each digest type."""
        schedule, incidents = self.schedule(summary), list(summary.incidents)
        for digest_type, part in gap.by_digest_type().items():
            by_day = part.count_by_day()
            slot = schedule.expected_at(part.last)[0].but(digest_type=digest_type)
            counted = {"times": sum(by_day.values()), "first_at": part.first}
            incidents.append(Incident.of_slot(slot).but(**counted, is_history=is_history))
        if is_history:
            return summary.but(incidents=bounded(incidents))
        totals = dict(summary.recent_totals)
        for day, count in gap.count_by_day().items():
            totals[day] = Totals(slots_missed=count) + totals.get(day)
        return summary.but(incidents=bounded(incidents), recent_totals=totals).to_save(
            missed=(gap,)
        )

    def with_results(self, summary: AgentRunSummary, results: Sequence[Result]) -> AgentRunSummary:
        """A run meets the earliest slot that it can, and those that share that slot's grace."""
        # If it has ended, what it did counts and not that it was overdue.
        results = [each for each in results if each.outcome != "timed_out"] or results
        for incident, result in product(summary.incidents, results):
            if incident.slot and incident.times == 1 and self._meets(result, incident.slot):
                rest = tuple(each for each in summary.incidents if each is not incident)
                summary = self._counting(summary, incident.at, Totals(slots_missed=-1))
                summary = summary.but(incidents=rest).to_save(met_after_all=(incident.at,))
                return self._met(summary, result, incident.slot)
        able = [slot for slot in summary.due if any(self._meets(each, slot) for each in results)]
        if not able:
            return self._early(summary, results)
        has_own_grace = self.agent.grace_minutes is not None
        met = [s for s in able if s.at < able[0].deadline] if has_own_grace else []
        due = tuple(slot for slot in summary.due if slot not in (able[0], *met))
        return self._met(_with(summary, due=due), results[0], able[0])

    def without_run(
        self, summary: AgentRunSummary, run_id: str, others: Sequence[Result]
    ) -> AgentRunSummary | None:
        """The slot that it met is due again, unless another run makes up for it.

        Gives None if the run has met a slot for good, so that it must meet no second one.
        """
        slots = _slots(summary)
        early = tuple(each for each in slots.early if each.run.id != run_id)
        met = dict(slots.met)
        if (slot := met.pop(run_id, None)) is None:
            return _with(summary, early=early) if early != slots.early else None
        summary = self._counting(_with(summary, met=met), slot.at, Totals(slots_met=-1))
        able = (e for e in others if (self._makes_up if e.is_good else self._meets)(e, slot))
        if other := next(able, None):
            return self._met(summary, other, slot)
        return _with(summary, due=(slot, *slots.due))

    def gap_before_watching(self, summary: AgentRunSummary, ran_at: datetime) -> AgentRunSummary:
        """An agent whose last run is from before we watched may have been missing since."""
        schedule = self.schedule(summary)
        rest = tuple(each for each in summary.incidents if not (each.is_history and each.slot))
        summary, last = summary.but(incidents=rest), schedule.last_closed(_slots(summary).since)
        for after, _ in islice(self._answerable(summary.but(pauses=()), ran_at), 1):
            first = schedule.owed_after(ran_at) if after == ran_at else schedule.slot_after(after)
            if first and last and first <= last:
                gap = schedule.range(first - _INSTANT, last)
                return self.with_gap(summary, gap, is_history=True)
        return summary

    def _answerable(
        self, summary: AgentRunSummary, after: datetime
    ) -> Iterator[tuple[datetime, datetime | None]]:
        """No slot from before its schedule was applied is the agent's to run."""
        return self._unsuspended(summary, max(after, self.agent.identity.scheduled_since or after))

    def _unsuspended(
        self, summary: AgentRunSummary, after: datetime
    ) -> Iterator[tuple[datetime, datetime | None]]:
        if self.agent.suspended is True:
            return
        resumes_at = self.fleet.resumes_at(self.agent)
        after = max(after, resumes_at - _INSTANT) if resumes_at else after
        for pause in summary.pauses:
            if after < pause.since:
                yield after, pause.since - _INSTANT
            if pause.until is None:
                return
            after = max(after, pause.until - _INSTANT)
        yield after, None

    def _with_due(
        self, summary: AgentRunSummary, schedule: Schedule, times: Sequence[datetime]
    ) -> AgentRunSummary:
        due, early = list(summary.due), list(_slots(summary).early)
        for slot in (slot for at in times for slot in schedule.expected_at(at)):
            if result := next((each for each in early if self._meets(each, slot)), None):
                early = [each for each in early if each.run != result.run]
                summary = self._met(summary, result, slot)
            else:
                due.append(slot)
        # A run from before the last slot is too early for any that is still to come.
        kept = tuple(each for each in early if each.known_at >= schedule.opens(times[-1]))
        return _with(summary, until=times[-1], due=tuple(due[:_DUE_KEPT]), early=kept)

    def _early(self, summary: AgentRunSummary, results: Sequence[Result]) -> AgentRunSummary:
        result = results[-1]
        if self.agent.every:  # The run puts its next slot off, and so has met it.
            return self._counting(summary, result.at, Totals(slots_met=1))
        if not self.agent.schedule:
            return summary
        kept = [
            each
            for each in _slots(summary).early
            if result.may_be_withdrawn or each.work != result.work or each.ran_at > result.ran_at
        ]
        return _with(summary, early=(*kept, *results)[-_EARLY_KEPT:])

    def _open_and_unmet(
        self, summary: AgentRunSummary, coming: datetime | None, now: datetime
    ) -> list[Slot] | None:
        """Gives what a coming slot still asks for, or None until its window opens."""
        schedule, early = self.schedule(summary), _slots(summary).early
        if coming is None or now < schedule.opens(coming):
            return None
        slots = schedule.expected_at(coming)
        return [slot for slot in slots if not any(self._meets(each, slot) for each in early)]

    def _met(self, summary: AgentRunSummary, result: Result, slot: Slot) -> AgentRunSummary:
        if result.may_be_withdrawn:
            met = {result.run.id: slot, **_slots(summary).met}
            newest = sorted(met.items(), key=lambda each: each[1].at)[-_MET_KEPT:]
            summary = _with(summary, met=dict(newest))
        return self._counting(summary, slot.at, Totals(slots_met=1))

    def _counting(self, summary: AgentRunSummary, at: datetime, more: Totals) -> AgentRunSummary:
        return summary.adding(day_of(at, self.fleet.tz), more)

    def _meets(self, result: Result, slot: Slot) -> bool:
        is_in_time = _holds(slot, result.began_at) or _holds(slot, result.at)
        return is_in_time and self._makes_up(result, slot)

    def _makes_up(self, result: Result, slot: Slot) -> bool:
        """Old good news meets no slot. Bad news always does, since it is a problem already."""
        is_news = not result.is_good or result.ran_at >= minute_of(slot.cycle_began)
        is_of_its_type = is_of_type(result.work.digest_type, slot.digest_type, self.agent)
        is_its_work = result.work.is_scheduled and is_of_its_type
        return is_news and is_its_work and result.known_at >= minute_of(slot.opens)


def _slots(summary: AgentRunSummary) -> Slots:
    assert summary.slots
    return summary.slots


def _with(summary: AgentRunSummary, **changes: object) -> AgentRunSummary:
    return summary.but(slots=_slots(summary).but(**changes))


def _holds(slot: Slot, instant: datetime) -> bool:
    return minute_of(slot.opens) <= instant <= slot.deadline
