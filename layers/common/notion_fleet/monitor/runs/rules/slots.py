"""An agent's slots: which are due, which run meets each, and which are missed."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from notion_fleet.base.times import INSTANT, day_of, minute_of
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.schedule import Schedule, Slot, SlotRange
from notion_fleet.monitor.runs.rules.pauses import is_suspended, unsuspended
from notion_fleet.monitor.runs.rules.problems import Incident, bounded, is_of_type
from notion_fleet.monitor.runs.rules.runs import Result
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.totals import Totals

_EARLY_KEPT = 4
_MET_KEPT = 10
_DUE_KEPT = 100  # Later slots are added when these have been met or missed.
_ONE_BY_ONE = 4  # A long gap has this many slots at each end, and a range between them.


class SlotKeeper:
    """Takes a summary that has its `slots`. After each change, `summary` is the result."""

    def __init__(
        self, fleet: Fleet, agent: Agent, schedule: Schedule, summary: AgentRunSummary
    ) -> None:
        assert summary.slots
        self._fleet, self._agent, self._slots, self.summary = fleet, agent, summary.slots, summary
        self.schedule = schedule

    def owed(self, now: datetime) -> Slot | None:
        """Gives the slot that a run would be for."""
        coming = self.schedule.slot_after(now)
        soon = self._unmet(coming) if coming and self.schedule.opens(coming) <= now else []
        return next(iter((*self._slots.due, *soon)), None)

    def next_due_at(self) -> datetime | None:
        times = (at for span in self._spans(self._slots.until) for at in self.schedule.slots(*span))
        first = next(times, None)
        return next(times, None) if first and not self._unmet(first) else first

    def advance(self, now: datetime) -> None:
        """Adds the slots that have come by `now`. Its cost does not depend on how many they are."""
        for after, until in self._spans(self._slots.until, now):
            has_more = self._add_due(after, until, _ONE_BY_ONE)
            if has_more:  # The middle of a long gap is missed as one range.
                closed = self.schedule.backwards(self.schedule.last_closed(until))
                last = next(islice(closed, _ONE_BY_ONE, None), after)
                self._miss_between(self._slots.until, last)
                self._set(until=max(last, self._slots.until))
                self._add_due(self._slots.until, until, _DUE_KEPT)
        self.miss_overdue(now)

    def miss_overdue(self, now: datetime) -> None:
        """A slot whose run has started waits for that run to end or time out."""
        for slot in (each for each in self._slots.due if now > each.deadline):
            if not any(slot.holds(run.began_at) for run in self.summary.running):
                self._set(due=tuple(each for each in self._slots.due if each is not slot))
                if not is_suspended(self._fleet, self._agent, self.summary, slot.deadline):
                    self._miss(slot, SlotRange(first=slot.at, last=slot.at, zone=self._fleet.zone))

    def miss_since(self, ran_at: datetime) -> None:
        """An agent whose last run is from before we watched may have been missing since."""
        rest = (each for each in self.summary.incidents if not (each.is_history and each.slot))
        self.summary = self.summary.but(incidents=tuple(rest))
        owed = self.schedule.owed_after(ran_at)
        last = self.schedule.last_closed(self._slots.since)
        for span in self._spans(owed - INSTANT, last) if owed and last else ():
            self._miss_between(*span, is_history=True)

    def meet(self, results: Sequence[Result]) -> None:
        """A run meets the earliest slot that it can, and those that share that slot's own grace."""
        # If it has ended, what it did counts and not that it was overdue.
        results = [each for each in results if each.outcome != "timed_out"] or results
        missed = {each.slot: each for each in self.summary.incidents if each.times == 1}
        able = [s for s in (*missed, *self._slots.due) if s and self._meeting(results, s)]
        if not able:
            self._keep_for_the_next(results)
            return
        met = able[:1]
        if self._agent.grace_minutes:
            met = [each for each in able if each.at < able[0].deadline]
            self._set(until=max(self._slots.until, results[0].at))  # `due` may have been full.
        for slot in (each for each in met if each in missed):
            self._unmiss(missed[slot])
        self._set(due=tuple(each for each in self._slots.due if each not in met))
        self._note_met(results[0], *met)

    def take_back(self, run_id: str, others: Sequence[Result]) -> bool:
        """Its slots are due again, unless another run makes up for them. False if they stay met."""
        early, met = self._slots.early, dict(self._slots.met)
        freed = met.pop(run_id, ())
        self._set(met=met, early=tuple(each for each in early if each.run.id != run_id))
        for slot in reversed(freed):
            self._count(slot.at, slots_met=-1)
            if other := self._meeting(others, slot, good_may_be_late=True):
                self._note_met(other, slot)
            else:
                self._set(due=(slot, *self._slots.due))
        return bool(freed) or early != self._slots.early

    def _spans(self, after: datetime, *until: datetime) -> Iterator[tuple[datetime, datetime]]:
        """No slot from before its schedule was applied is the agent's to run."""
        after = max(after, self._agent.identity.scheduled_since or after)
        return unsuspended(self._fleet, self._agent, self.summary, after, *until)

    def _add_due(self, after: datetime, until: datetime, most: int) -> bool:
        """Says whether it stopped at `most` slots, or for want of room."""
        most = min(most, max(_DUE_KEPT - len(self._slots.due), 0))
        times = list(islice(self.schedule.slots(after, until), most))
        for slot in (slot for at in times for slot in self.schedule.expected_at(at)):
            due, early = self._slots.due, self._slots.early
            if result := self._meeting(early, slot):
                self._note_met(result, slot)
                early = tuple(each for each in early if each.run != result.run)
            early = tuple(each for each in early if each.known_at >= minute_of(slot.opens))
            self._set(until=slot.at, due=due if result else (*due, slot), early=early)
        return len(times) == most

    def _miss_between(self, after: datetime, last: datetime, *, is_history: bool = False) -> None:
        for digest_type, part in self.schedule.ranges(after, last).items():
            slot = self.schedule.expected_at(part.last)[0].but(digest_type=digest_type)
            self._miss(slot, part, is_history=is_history)

    def _miss(self, last: Slot, slots: SlotRange, *, is_history: bool = False) -> None:
        if not (by_day := slots.count_by_day()):
            return
        new = Incident.of_slot(last).but(times=sum(by_day.values()), first_at=slots.first)
        incidents = bounded([*self.summary.incidents, new.but(is_history=is_history)])
        self.summary = self.summary.but(incidents=incidents)
        if not is_history:
            for day, count in by_day.items():
                self.summary = self.summary.adding(day, Totals(slots_missed=count))
            self.summary = self.summary.to_save(missed=(slots,))

    def _unmiss(self, miss: Incident) -> None:
        rest = tuple(each for each in self.summary.incidents if each is not miss)
        self.summary = self.summary.but(incidents=rest)
        self._count(miss.at, slots_missed=0 if miss.is_history else -1)
        if not any(each.slot and each.at == miss.at for each in rest):  # History has only times.
            self.summary = self.summary.to_save(met_after_all=(miss.at,))

    def _keep_for_the_next(self, results: Sequence[Result]) -> None:
        last, early = results[-1], self._slots.early
        if self._agent.every:  # The run puts its next slot off, and so has met it.
            self._count(last.at, slots_met=1)
        elif self._agent.schedule:
            kept = (each for each in early if each.work != last.work or each.ran_at > last.ran_at)
            self._set(early=(*(early if last.may_be_withdrawn else kept), *results)[-_EARLY_KEPT:])

    def _note_met(self, result: Result, *slots: Slot) -> None:
        if result.may_be_withdrawn:
            met = self._slots.met | {result.run.id: self._slots.met.get(result.run.id, ()) + slots}
            self._set(met=dict(sorted(met.items(), key=lambda each: each[1][0].at)[-_MET_KEPT:]))
        for slot in slots:
            self._count(slot.at, slots_met=1)

    def _unmet(self, at: datetime) -> list[Slot]:
        return [s for s in self.schedule.expected_at(at) if not self._meeting(self._slots.early, s)]

    def _meeting(
        self, results: Sequence[Result], slot: Slot, *, good_may_be_late: bool = False
    ) -> Result | None:
        """Old good news meets no slot. Bad news always does, since it is a problem already."""
        for each in (each for each in results if each.work.is_scheduled):
            is_in_time = slot.holds(each.began_at) or slot.holds(each.at)
            is_stale = each.is_good and each.ran_at < minute_of(slot.cycle_began)
            counts = not is_stale and (is_in_time or (good_may_be_late and each.is_good))
            is_its_work = is_of_type(each.work.digest_type, slot.digest_type, self._agent)
            if counts and is_its_work and each.known_at >= minute_of(slot.opens):
                return each
        return None

    def _set(self, **changes: object) -> None:
        self._slots = self._slots.but(**changes)
        self.summary = self.summary.but(slots=self._slots)

    def _count(self, at: datetime, **figures: int) -> None:
        self.summary = self.summary.adding(day_of(at, self._fleet.tz), Totals(**figures))
