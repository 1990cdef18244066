"""Recording starts and reports. Every way in comes here, and so shares one idea of a run."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import Self

from notion_fleet.base.store.record import Found, Key, Record
from notion_fleet.base.times import INSTANT, day_of
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.prices import priced
from notion_fleet.monitor.runs.records import (
    HealthCheckState,
    MissedSlots,
    RunPointer,
    StoredChange,
    StoredRun,
    StoredRunSummary,
    Wake,
)
from notion_fleet.monitor.runs.rules.attaching import (
    ONE_RUN_WITHIN,
    ONE_START_WITHIN,
    Ids,
    continues,
)
from notion_fleet.monitor.runs.rules.changes import changes_problems
from notion_fleet.monitor.runs.rules.observing import observed, with_change, without_its_exit
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.runs import Run, RunKey, Starter
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.timeline import Change, ChangeKind
from notion_fleet.monitor.runs.rules.tracking import OPEN_RUNS_KEPT, Tracker
from notion_fleet.monitor.runs.summaries import stored_summary, summary_keys
from notion_fleet.runtime import Invocation

_NO_IDS: Ids = {}
_NEIGHBOURS = 8  # A late report is compared with this many runs on each side.
_RUNS_REJUDGED = 200
_TIMEOUTS_AT_ONCE = 15  # Each takes a few of a transaction's 100 items.


@dataclass
class RunLog:
    """One agent's runs, for one attempt at a change. Read it, change it, and commit it."""

    invocation: Invocation
    tracker: Tracker
    stored: StoredRunSummary
    _runs: dict[str, StoredRun] = field(default_factory=dict)  # These have been read or made.
    _pointers: dict[str, RunPointer | None] = field(default_factory=dict)
    _changed: dict[str, Record] = field(default_factory=dict)  # The key is a run's id or a pointer.
    _deleted: list[Record] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._as_stored = self.summary

    @classmethod
    def read(
        cls,
        invocation: Invocation,
        agent: Agent,
        found: Found | None = None,
        watching_since: datetime | None = None,
    ) -> Self:
        """`found` has the `summary_keys`, if the caller has read them with its own."""
        if found is None:
            found = invocation.store.get_many(summary_keys(agent))
        tracker = Tracker(invocation.fleet, agent, watching_since)
        return cls(invocation, tracker, stored_summary(invocation, agent, found))

    @classmethod
    def as_of_now(cls, invocation: Invocation, agent: Agent) -> Self:
        """Reads the log for a change that is not a run, with the slots that are missed by now."""
        found = invocation.store.get_many([HealthCheckState.at(), *summary_keys(agent)])
        last_check = found[HealthCheckState.at()]
        log = cls.read(invocation, agent, found, last_check.watching_since if last_check else None)
        log.advance(invocation.now)
        return log

    @property
    def agent(self) -> Agent:
        return self.tracker.agent

    @property
    def summary(self) -> AgentRunSummary:
        return self.stored.summary

    @summary.setter
    def summary(self, summary: AgentRunSummary) -> None:
        self.stored.summary = summary

    def advance(self, to: datetime) -> None:
        self.summary = self.tracker.at(self.summary, to)

    def run_of_start(self, by: Starter, at: datetime, ids: Ids = _NO_IDS) -> Run | None:
        """Gives the run that a start belongs to, or None if it opens a new one."""
        self.advance(at)
        if known := self.run_with(ids):
            # It was sent again, or it was overtaken by its own end.
            since = known.starts.get(by, known.arrived_at)
            is_again = by in known.starts and known.has_ended
            return known if at - since < ONE_START_WITHIN and not is_again else None
        run = self.tracker.attacher(self.summary).run_of_start(self.summary.open_runs, by, ids, at)
        return run and self.whole(run)

    def start(self, by: Starter, at: datetime, ids: Ids = _NO_IDS) -> Run:
        before = self.run_of_start(by, at, ids)
        if before and before.has_ended:
            return before
        if before is None and len(running := self.summary.running) >= OPEN_RUNS_KEPT:
            self.summary = self.tracker.timed_out(self.summary, running[0], at)
        if before is None:
            self._stop_awaiting_exit(at)
        run = before or self.tracker.new_run(self.summary, secrets.token_hex(16), at)
        run = run.but(starts={by: at} | run.starts, ids=run.ids | dict(ids))
        self.summary = self.summary.but(refused_at=None)
        return self.replace(before, run)

    def run_of_report(self, report: Report, ids: Ids = _NO_IDS) -> Run | None:
        """Gives the run that a report belongs to, or None if it is a new one."""
        self.advance(report.at)
        known = self.run_with(ids)
        if known and "rid" in ids:
            return known if continues(known, report) else None
        if known and (known.starts or known.without(report.id).reports):
            return known
        runs = {run.id: run for run in self._candidates(report) if not known or run.id != known.id}
        run = self.tracker.attacher(self.summary).run_of_report(runs.values(), report, ids)
        return self.whole(run) if run else known

    def report(self, report: Report, ids: Ids = _NO_IDS) -> Run:
        before, known = self.run_of_report(report, ids), self.run_with(ids)
        if before and known and before.id != known.id:
            self.replace(known, None)  # It was a meter's count alone, which has now found its run.
        run_id = report.id if report.delivery_id or report.page else secrets.token_hex(16)
        run = before or self.tracker.new_run(self.summary, run_id, report.began_at or report.at)
        run = run.but(ids=run.ids | dict(ids), stored_at=run.stored_at or report.at)
        run = run.with_report(priced(report, self.invocation.fleet))
        if report.has_verdict and self.summary.refused_at:
            self.summary = self.summary.but(refused_at=None)
        if report.delivery_id or report.page:
            if report.source != "page":  # Its id is new, so there is no pointer to look for.
                self._pointers.setdefault(f"page:{report.id}", None)
            self._point(f"page:{report.id}", run.key)
        return self.replace(before, run.but(notice=None) if run.has_ended else run)

    def count(self, metric: str, number: float) -> None:
        """Adds to a metric of the run that is going, for what one of our workers saw of it."""
        report = Report(id="counts", source="log", at=self.invocation.now, has_verdict=False)
        run = self.run_of_report(report)
        so_far = earlier.metrics if run and (earlier := run.report(report.id)) else {}
        self.report(report.but(metrics=so_far | {metric: so_far.get(metric, 0) + number}))

    def report_anew(self, stored: StoredRun) -> None:
        """Takes a run that was stored but never judged as if its report had just arrived."""
        self._deleted.append(stored)
        run = self.report(stored.run.reports[0], stored.run.ids)
        if run.key == stored.run.key:
            self._deleted.remove(stored)
            self._runs[run.id].revision = stored.revision

    def run_with(self, ids: Ids) -> Run | None:
        for kind, value in ids.items():
            known = reversed((*self.summary.unstored_runs, *self.summary.open_runs))
            runs = (run for run in known if run.ids.get(kind) == value)
            run = next(runs, None) or self._pointed_at(f"{kind}:{value}")
            if run:
                return self.whole(run)
        return None

    def run_with_page(self, report_id: str, at: datetime) -> Run | None:
        runs = [self._pointed_at(f"page:{report_id}")]
        if not any(runs):  # No pointer leads to a run from an earlier release.
            runs += self._around(at, at)
        return next((self.whole(run) for run in runs if run and run.report(report_id)), None)

    def withdraw(self, run: Run, report_id: str) -> None:
        rest, now = run.without(report_id), self.invocation.now
        self.advance(now)
        deadline = rest.began_at + self.invocation.fleet.timeout_of(self.agent)
        if rest.is_running and now > deadline:
            rest = rest.but(timed_out_at=deadline)
        self.replace(run, rest if rest.starts or rest.reports else None)

    def replace(self, before: Run | None, after: Run | None) -> Run:
        """Puts a run in the place of what it was, and judges the agent anew."""
        run, now = after or before, self.invocation.now
        assert run
        if after and after.counted_on is None:
            run = after = after.but(counted_on=day_of(after.began_at, self.invocation.fleet.tz))
        summary = self.tracker.changed(self.summary, before, after, now, partial(self._others, run))
        if after and after.has_ended:
            summary = observed(Rates.of(self.invocation.fleet, self.agent), summary, after)
        if summary.unstored_runs:
            rest = tuple(each for each in summary.unstored_runs if each.id != run.id)
            summary = summary.but(unstored_runs=rest)
        self.summary = summary
        if after and after.stored_at:
            self._store(after)
        elif (stored := self._runs.pop(run.id, None)) and stored.revision:
            self._changed.pop(run.id, None)
            self._deleted.append(stored)
        return run

    def note_change(self, kind: ChangeKind, text: str, at: datetime | None = None) -> None:
        is_personal = kind == "note" and self.agent.is_personal
        change = Change(at=at or self.invocation.now, kind=kind, text=text, is_personal=is_personal)
        self.summary = with_change(self.summary, change)

    def commit(
        self, *also: Record, delete: Sequence[Record] = (), absent: Sequence[Key[Record]] = ()
    ) -> None:
        """Saves the changes, and starts the alert that they call for. May raise Conflict."""
        deleted = [*self._deleted, *delete]
        self.invocation.store.commit(*self._records(), *also, delete=deleted, absent=absent)
        if changes_problems(self._as_stored, self.summary, self.agent):
            self.invocation.start_alerts(self.agent.id)

    def _stop_awaiting_exit(self, now: datetime) -> None:
        """The last run's wrapper may never send the metric that fleet.toml expects of it."""
        last, fleet = self.summary.latest, self.invocation.fleet
        is_overdue = last and now > last.began_at + fleet.timeout_of(self.agent)
        if last and is_overdue and self.agent.expect and "ping" in last.awaited:
            rates = Rates.of(fleet, self.agent)
            self.summary = without_its_exit(rates, self.summary, self.whole(last))

    def _records(self) -> list[Record]:
        notes: list[Record] = []
        if timed_out := self.summary.unstored_runs:
            for run in timed_out[:_TIMEOUTS_AT_ONCE]:
                self._store(self.whole(run))
            self.summary = self.summary.but(unstored_runs=timed_out[_TIMEOUTS_AT_ONCE:])
        if unsaved := self.summary.unsaved:
            self.summary = self.summary.but(unsaved=None)
            note = MissedSlots(
                agent_id=self.agent.id,
                noted_at=self.invocation.now,
                ranges=unsaved.missed,
                met_after_all=unsaved.met_after_all,
            )
            notes += [note] if unsaved.missed or unsaved.met_after_all else []
            notes += (StoredChange(agent_id=self.agent.id, change=c) for c in unsaved.changes)
        if self.stored.is_resting:
            self.stored.is_resting = False
            notes.append(Wake(agent_id=self.agent.id))
        return [self.stored, *self._changed.values(), *notes]

    def _store(self, run: Run) -> None:
        stored = self._runs.setdefault(run.id, StoredRun(run=run))
        stored.run = run
        self._changed[run.id] = stored
        for kind, value in run.ids.items():
            self._point(f"{kind}:{value}", run.key)

    def _point(self, name: str, key: RunKey) -> None:
        pointer = self._pointer(name)
        if pointer is None or pointer.run != key:
            revision = pointer.revision if pointer else None
            pointer = RunPointer(agent_id=self.agent.id, name=name, run=key, revision=revision)
            self._pointers[name] = self._changed[name] = pointer

    def _pointer(self, name: str) -> RunPointer | None:
        if name not in self._pointers:
            self._pointers[name] = self.invocation.store.get(RunPointer.at(self.agent.id, name))
        return self._pointers[name]

    def _pointed_at(self, name: str) -> Run | None:
        pointer = self._pointer(name)
        stored = self._load(pointer.run) if pointer else None
        return stored.run if stored else None

    def _load(self, key: RunKey) -> StoredRun | None:
        if key.id not in self._runs and (
            stored := self.invocation.store.get(StoredRun.at(self.agent.id, *key))
        ):
            self._runs[key.id] = stored
        return self._runs.get(key.id)

    def whole(self, run: Run) -> Run:
        """The history has a run's long parts, and the summary knows best how it stands."""
        stored = self._load(run.key) if run.stored_at else None
        if stored is None:
            return run
        known = (*self.summary.open_runs, *self.summary.unstored_runs)
        newer = next((each for each in known if each.id == run.id), None)
        return stored.run.but(timed_out_at=newer.timed_out_at) if newer else stored.run

    def _candidates(self, report: Report) -> Iterator[Run]:
        summary, first = self.summary, report.began_at or report.at
        known = [*summary.open_runs, *filter(None, [summary.latest])]
        may_be_late = (
            report.began_at
            or report.source == "page"
            or report.at < self.invocation.now - ONE_START_WITHIN
        )
        if may_be_late and any(run.last_heard_at >= first - ONE_RUN_WITHIN for run in known):
            yield from self._around(first, report.at)
        yield from known

    def _around(self, first: datetime, last: datetime) -> list[Run]:
        store, after = self.invocation.store, last + INSTANT
        earlier = StoredRun.of(self.agent.id, first - ONE_RUN_WITHIN, after)
        later = StoredRun.of(self.agent.id, after, after + ONE_RUN_WITHIN)
        found = (
            *islice(store.query(earlier, newest_first=True, page_size=_NEIGHBOURS), _NEIGHBOURS),
            *islice(store.query(later, page_size=_NEIGHBOURS), _NEIGHBOURS),
        )
        gone = {each.key for each in self._deleted}
        return [self._runs.setdefault(s.run.id, s).run for s in found if s.key not in gone]

    def _others(self, run: Run) -> list[Run]:
        """Gives the runs that the summary needs: all since this one, and back to a good one."""
        summary, store = self.summary, self.invocation.store
        lasting = (summary.latest, summary.last_scheduled, *summary.page_runs)
        runs = {each.id: each for each in lasting if each}
        history = store.query(StoredRun.of(self.agent.id), newest_first=True, page_size=10)
        for other in (each.run for each in islice(history, _RUNS_REJUDGED)):
            runs[other.id] = other
            is_earlier = run.key.at - other.arrived_at >= timedelta(minutes=1)
            is_same_work = other.work.digest_type in (None, run.work.digest_type)
            if is_earlier and is_same_work and other.outcome == "success":
                break
        runs |= {id_: stored.run for id_, stored in self._runs.items() if id_ in runs}
        return [each for each in runs.values() if each.id != run.id]
