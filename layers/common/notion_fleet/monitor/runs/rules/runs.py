"""One run of an agent: its start, its reports, and what they come to."""

from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from notion_fleet.base.times import minute_of
from notion_fleet.base.value import Value
from notion_fleet.monitor.runs.rules.reports import Failure, Report, Source, Work
from notion_fleet.monitor.runs.rules.status import StatusValue, severity
from notion_fleet.notion.layouts import DigestDatabase

Outcome = Literal["success", Failure, "timed_out"]
Starter = Literal["agent", "ping", "trace", "worker"]  # "agent" is a call to start-agent-run.
IdKind = Literal["rid", "session", "trace"]

_RANK = {source: rank for rank, source in enumerate(get_args(Source))}
_REPORTS_KEPT = 200


class RunKey(NamedTuple):
    """The key under which a run is stored."""

    at: datetime
    id: str


class Result(Value):
    """A run's outcome for one piece of work. Slots and problems are judged by this alone."""

    run: RunKey
    work: Work
    outcome: Outcome
    at: datetime  # This is the time by which people know the run.
    began_at: datetime
    known_at: datetime
    ran_at: datetime  # Its data is from this minute at the latest.
    started_at: datetime | None = None  # It is `began_at`, if the run had a start.
    was_overdue: bool = False
    is_spoilt: bool = False  # It went well, but another report of its run says that part did not.
    is_history: bool = False  # It is from before we watched, so it raises no alert.
    may_be_withdrawn: bool = False
    cause: str | None = None

    @property
    def is_good(self) -> bool:
        return self.outcome == "success" and not self.is_spoilt


class Evidence(Value):
    """The traces of a run's work that we found in Notion. None means unknown, never zero."""

    rows_changed: int | None = None
    missing_tasks: int | None = None  # These links lead nowhere, though the agent's others do.
    unverified_tasks: int = 0


class Run(Value):
    id: str
    agent_id: str
    opened_at: datetime  # This is when we first heard of it.
    ids: dict[IdKind, str] = Field(default_factory=dict)  # These are what others call it.
    starts: dict[Starter, datetime] = Field(default_factory=dict)  # It has the first of each.
    briefed_at: datetime | None = None  # start-agent-run last gave it its handoffs and answers.
    version: str | None = None  # Its start gave this.
    notice: str | None = None  # start-agent-run told it this of degraded data.
    timed_out_at: datetime | None = None
    reports: tuple[Report, ...] = ()  # They are in the order of their times.
    evidence: Evidence | None = None
    slot_type: str | None = None  # This is its digest type if no report names one.
    written_in: DigestDatabase | None = None
    stored_at: datetime | None = None  # It is stored with its first report, or when it times out.
    counted_on: date | None = None  # It is in this day's totals.

    @property
    def key(self) -> RunKey:
        return RunKey(self.stored_at or self.opened_at, self.id)

    @cached_property
    def verdicts(self) -> list[Report]:
        return [each for each in self.reports if each.has_verdict]

    @property
    def started_at(self) -> datetime | None:
        """Gives None unless it was started, so that its end is awaited."""
        return min(self.starts.values(), default=None)

    @cached_property
    def began_at(self) -> datetime:
        times = (each.began_at or each.at for each in self.reports if each.source != "log")
        return min((*self.starts.values(), *times), default=self.opened_at)

    @cached_property
    def has_ended(self) -> bool:
        return any(each.ends_run for each in self.reports)

    @property
    def is_running(self) -> bool:
        return bool(self.starts) and not (self.timed_out_at or self.has_ended)

    @property
    def awaited(self) -> set[Starter]:
        """Those that have started it and sent no report of their own, such as a job's wrapper."""
        return {*self.starts} - {each.source for each in self.verdicts}

    @property
    def is_closed(self) -> bool:
        """Says whether its meter shows it to be over, though nothing says how it went."""
        return any(each.meter_status == "completed" for each in self.reports)

    @cached_property
    def arrived_at(self) -> datetime:
        """Gives the time at which we had its outcome."""
        ends = (each.at for each in self.reports if each.ends_run)
        return next(ends, self.timed_out_at or self.last_heard_at)

    @cached_property
    def last_heard_at(self) -> datetime:
        return max((self.opened_at, *self.starts.values(), *(each.at for each in self.reports)))

    @cached_property
    def seconds(self) -> float | None:
        """Says how long it took, if it has both a start and an end."""
        has_start = self.starts or any(each.began_at for each in self.reports)
        if not (has_start and self.has_ended):
            return None
        end = max(each.at for each in self.verdicts)
        return max((end - self.began_at).total_seconds(), 0)

    @cached_property
    def failure(self) -> Failure | None:
        failures = {each.failure for each in self.reports}
        return "failed" if "failed" in failures else "partial" if "partial" in failures else None

    @cached_property
    def outcome(self) -> Outcome | None:
        """Gives None while it runs, and for what only a meter or a log line knows of."""
        if self.has_ended:
            return self.failure or "success"
        return "timed_out" if self.timed_out_at else self.failure

    @property
    def status(self) -> StatusValue | None:
        statuses = (each.status for each in sorted(self.verdicts, key=_rank))
        return max(statuses, key=severity, default=None)

    @property
    def main(self) -> Report | None:
        """Gives the report that has the run's title, words and page."""
        return min(self.verdicts, key=_rank, default=None)

    @property
    def blamed(self) -> Report | None:
        """Gives the report that says best what went wrong."""
        bad = (each for each in self.reports if each.failure)
        return min(bad, key=lambda each: (each.reason is None, _rank(each)), default=None)

    @property
    def work(self) -> Work:
        works = (each.work for each in sorted(self.verdicts, key=_rank) if each.work)
        return next(works, None) or _slot_work(self.slot_type)

    @cached_property
    def is_scheduled_work(self) -> bool:
        return any(self._work_of(each).is_scheduled for each in self.verdicts)

    @property
    def data_time(self) -> datetime:
        return main.data_time if (main := self.main) else self.began_at

    @property
    def ran_at(self) -> datetime:
        return main.ran_at if (main := self.main) else self.began_at

    @property
    def output(self) -> str | None:
        """Its log lines, and then what its end sent."""
        in_order = sorted(self.reports, key=lambda each: each.source != "log")
        return "\n".join(each.output for each in in_order if each.output) or None

    @property
    def flagged(self) -> list[str]:
        return [flag for each in self.reports for flag in each.flagged]

    @property
    def flagged_count(self) -> int:
        return sum(each.flagged_count for each in self.reports)

    @property
    def review_count(self) -> int:
        return sum(each.review_count for each in self.reports)

    @property
    def tasks_created(self) -> int:
        return sum(each.tasks_created for each in self.reports)

    @property
    def task_ids(self) -> list[str]:
        return [page_id for each in self.reports for page_id in each.task_ids]

    @property
    def is_heartbeat(self) -> bool:
        return self.outcome == "success" and all(each.is_heartbeat for each in self.verdicts)

    @property
    def is_only_a_page(self) -> bool:
        """Says whether it would be no run at all if its page in Notion were deleted."""
        return self.outcome == "success" and all(r.source == "page" for r in self.verdicts)

    @property
    def brief(self) -> "Run":
        """Gives a copy without the parts that can be long, as an agent's summary keeps it."""
        reports = tuple(each.brief for each in self.reports)
        return self if reports == self.reports else self.but(reports=reports)

    def report(self, report_id: str) -> Report | None:
        return next((each for each in self.reports if each.id == report_id), None)

    def without(self, report_id: str) -> "Run":
        return self.but(reports=tuple(each for each in self.reports if each.id != report_id))

    def with_report(self, report: Report) -> "Run":
        """The report takes the place of one with the same id."""
        others = [each for each in self.reports if each.id != report.id]
        if len(others) >= _REPORTS_KEPT:
            others.remove(min(others, key=lambda each: (bool(each.failure), each.ends_run)))
        return self.but(reports=tuple(sorted([*others, report], key=lambda each: each.at)))

    def _work_of(self, report: Report) -> Work:
        """A report that cannot name its work, such as a ping, is about what was reported before."""
        if report.work:
            return report.work
        earlier = [r for r in self.reports if r.work and r.has_verdict and r.at <= report.at]
        return (earlier and min(earlier, key=_rank).work) or _slot_work(self.slot_type)

    def results(self) -> list[Result]:
        """Gives one for each piece of work. No report is better than another of the same client."""
        verdicts = self.verdicts
        if not (verdicts or self.timed_out_at):
            return []
        began_at = self.began_at
        by_work: dict[Work, list[Report]] = {}
        for report in verdicts:
            by_work.setdefault(self._work_of(report), []).append(report)
        bad = [work for work, reports in by_work.items() if any(r.failure for r in reports)]
        deadline = self.timed_out_at
        was_overdue = deadline is not None and self.arrived_at >= deadline
        results = []
        for work, reports in by_work.items():
            first = min(reports, key=lambda r: (r.failure != "failed", r.failure is None))
            is_spoilt = any(work.covers(b.client) or b.covers(work.client) for b in bad)
            result = Result(
                run=self.key,
                work=work,
                outcome=first.failure or "success",
                at=began_at if first.cause else first.at,
                began_at=began_at,
                known_at=first.known_at,
                ran_at=minute_of(began_at) if first.cause else min(reports, key=_rank).ran_at,
                started_at=began_at if self.starts else None,
                was_overdue=was_overdue,
                is_spoilt=is_spoilt and not first.failure,
                is_history=first.is_imported,
                may_be_withdrawn=self.is_only_a_page or first.source == "meter",
                cause=first.cause,
            )
            results.append(result)
        if deadline and was_overdue and not (self.has_ended and self.failure):
            timeout = Result(
                run=self.key,
                work=_slot_work(self.slot_type),
                outcome="timed_out",
                at=began_at,
                began_at=began_at,
                known_at=deadline,
                ran_at=minute_of(began_at),
                started_at=began_at,
                may_be_withdrawn=True,
            )
            return [timeout, *results]
        return results


@lru_cache(maxsize=256)  # Every ping asks for it several times.
def _slot_work(digest_type: str | None) -> Work:
    return Work(digest_type=digest_type)


def _rank(report: Report) -> tuple[int, bool]:
    return _RANK[report.source], not report.ends_run
