"""Which run a start or a report belongs to, if its id does not say."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from notion_fleet.base.times import minute_of
from notion_fleet.fleet.schedule import Schedule, Slot
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.runs import IdKind, Run, Starter

Ids = Mapping[IdKind, str]

ONE_START_WITHIN = timedelta(minutes=3)  # curl's five retries take half of this.
ONE_RUN_WITHIN = timedelta(hours=1)
_CLOCK_SLACK = timedelta(minutes=2)


@dataclass(frozen=True)
class Attacher:
    schedule: Schedule
    due: Sequence[Slot]
    timeout: timedelta

    def run_of_start(self, runs: Iterable[Run], by: Starter, ids: Ids, at: datetime) -> Run | None:
        """A start is sent again, or a wrapper and the agent inside it each send one."""

        def takes(run: Run) -> bool:
            if run.has_ended or run.timed_out_at or _is_anothers(run, ids):
                return False
            if by in run.starts:
                return not ids and at - run.starts[by] <= ONE_START_WITHIN
            return run.is_running or at <= _reach(run)

        return max(filter(takes, runs), key=lambda run: run.began_at, default=None)

    def run_of_report(self, runs: Iterable[Run], report: Report, ids: Ids) -> Run | None:
        """Gives the newest run that it can belong to. A page found late may precede them all."""
        runs = sorted(runs, key=lambda run: run.began_at)
        earlier = [run for run in runs if _began_by(run, report)]
        for run in reversed(earlier):
            if self._takes(run, report, ids, is_newest=run is earlier[-1]):
                return run
        after = next(iter(runs[len(earlier) :]), None)
        return after if after and not after.starts and self._takes(after, report, ids) else None

    def _takes(self, run: Run, report: Report, ids: Ids, *, is_newest: bool = True) -> bool:
        if _is_anothers(run, ids):
            return False
        if report.began_at:  # It gives its own span of time, in which the run must have happened.
            first, last = minute_of(report.began_at) - _CLOCK_SLACK, report.at + _CLOCK_SLACK
            times = (*run.starts.values(), *(each.at for each in run.verdicts))
            return bool(times) and first <= min(times) <= last
        if not run.has_ended:
            if run.timed_out_at and report.at > run.timed_out_at:
                is_soon = report.at <= run.timed_out_at + self.timeout
                return is_newest and is_soon and not self._has_next_opened(run, report.at)
            return bool(run.starts) or report.at <= _reach(run)
        if report.source == "log" or not _lacks(run, report):
            return False
        if report.source == "ping" and "ping" in run.starts:  # The wrapper's end is awaited.
            return is_newest and report.at - run.arrived_at <= ONE_RUN_WITHIN
        first, last = sorted((run.arrived_at, report.at))
        return is_newest and last - first <= ONE_RUN_WITHIN and not self._has_slot(first, last)

    def _has_slot(self, first: datetime, last: datetime) -> bool:
        """Says whether the schedule asked for another run between these times."""
        owed = self.schedule.owed_after(first)
        return bool(owed and owed <= last) or any(first < slot.at <= last for slot in self.due)

    def _has_next_opened(self, run: Run, at: datetime) -> bool:
        owed = self.schedule.owed_after(run.began_at)
        return owed is not None and owed - min(self.schedule.early, self.timeout) <= at


def continues(run: Run, report: Report) -> bool:
    """Says whether a ping is of the run with its `rid`. A job may use one `rid` for every run."""
    ends = [each.at for each in run.verdicts if each.source == "ping"]
    return not ends or report.at - ends[0] < ONE_START_WITHIN


def _is_anothers(run: Run, ids: Ids) -> bool:
    return any(run.ids.get(kind, value) != value for kind, value in ids.items())


def _began_by(run: Run, report: Report) -> bool:
    return (minute_of(run.began_at) if report.source == "page" else run.began_at) <= report.at


def _reach(run: Run) -> datetime:
    """Says how long a run that only a meter or a log line knows of waits for more."""
    return run.last_heard_at + (_CLOCK_SLACK if run.is_closed else ONE_RUN_WITHIN)


def _lacks(run: Run, report: Report) -> bool:
    """A run has one digest of the agent's own and one exit. A digest may have several audits."""
    if report.is_agents_own:
        return not any(each.is_agents_own for each in run.verdicts)
    has_digest = any(each.is_agents_own for each in run.verdicts)
    if report.source == "worker" and has_digest:
        return True
    return all(each.source != report.source for each in run.verdicts)
