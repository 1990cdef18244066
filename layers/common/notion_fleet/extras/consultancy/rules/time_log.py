"""The time log's rules, and the `hours` snapshot."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import partial
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import JsonValue

from notion_fleet.base.times import day_of, minute_of
from notion_fleet.base.value import Value
from notion_fleet.extras.audits.rules.clients import (
    CLIENTS,
    PROJECTS,
    clients_of,
)
from notion_fleet.extras.audits.rules.evidence import Evidence, Need, Recent, Source
from notion_fleet.extras.audits.rules.report import (
    Hit,
    Report,
    Rule,
    SnapshotDraft,
    check,
    drafted,
    failure_of,
    gaps_in,
    name_of,
    tally,
)
from notion_fleet.extras.audits.settings import WorkingDays
from notion_fleet.extras.consultancy.rules.tasks import is_finished
from notion_fleet.extras.consultancy.settings import thresholds
from notion_fleet.notion.rows import IsSet, Row

WORKER_NAME, SNAPSHOT = "audit-time-log", "hours"

LONGEST_PERIOD = timedelta(days=366)

_TWO_MONTHS = Recent("date", 62)
ENTRIES = Source(
    "time_log", ("date", "hours", "rate", "billable", "client", "project"), _TWO_MONTHS
)
TASKS = Source("tasks", ("status", "billable"), only=IsSet("billable"))
# Only unbilled_task needs the whole log. It is read apart, and last, so that a log too long to
# read costs that rule alone.
ALL_ENTRIES = Source("time_log", ("hours", "task"), only=IsSet("task"))

SNAPSHOT_SOURCES = (CLIENTS, ENTRIES, PROJECTS)


@dataclass(frozen=True)
class Period:
    """The days that one audit covers: this week, and any that the previous audit could not see."""

    first: date
    last: date
    audited_at: datetime | None  # an entry of an earlier day counts if it was edited since

    @classmethod
    def after(cls, audited_at: datetime | None, today: date, zone: ZoneInfo) -> Self:
        monday = _monday(today)
        if audited_at is None:
            return cls(monday, today, None)
        next_day = day_of(audited_at, zone) + timedelta(days=1)
        return cls(max(min(monday, next_day), today - LONGEST_PERIOD), today, audited_at)

    @property
    def read_from(self) -> date:
        """Reading starts at the first of a month, since retainers are monthly."""
        last_month = self.last.replace(day=1) - timedelta(days=1)
        return min(self.first, last_month).replace(day=1)


class ClientHours(Value):
    id: str
    name: str
    retainer_hours: float | None
    this_week: float
    this_month: float
    last_month: float


class HoursSnapshot(Value):
    as_of: date
    clients: list[ClientHours]


def sources(period: Period) -> list[Source]:
    days = max(_TWO_MONTHS.days, (period.last - period.read_from).days)
    return [CLIENTS, replace(ENTRIES, recent=Recent("date", days)), PROJECTS, TASKS, ALL_ENTRIES]


def is_read_whole(evidence: Evidence) -> bool:
    """Says whether the whole period was read. If not, the next audit covers it again."""
    tables = (evidence.tables[each] for each in SNAPSHOT_SOURCES)
    return not any(table.gap or table.uncomputed for table in tables)


def audit(evidence: Evidence, period: Period) -> Report:
    findings, skipped = check(evidence, _rules(evidence, period))
    this_week = _dated(evidence, _monday(evidence.today), evidence.today)
    hours = round(sum(entry.number("hours") or 0 for _, entry in this_week), 2)
    read = (
        "The hours could not be"
        if evidence.obstacle(ENTRIES.some("date", "hours"))
        else f"{hours:g} hours"
    )
    return Report(
        scope=f"Time log, {period.first} to {period.last}",
        summary=f"{read} read for this week; {tally(findings)}.",
        findings=findings,
        skipped=skipped,
        doubts=gaps_in(evidence),
        failure=failure_of(evidence, ENTRIES),
        snapshot=snapshot(evidence),
    )


def snapshot(evidence: Evidence) -> SnapshotDraft:
    needs = [*_needs_of_client_hours(evidence), CLIENTS.whole()]
    # An uncomputed value would read as having no retainer.
    if "retainer_hours" in evidence.tables[CLIENTS].uncomputed:
        needs.append(CLIENTS.whole("retainer_hours"))
    return drafted(SNAPSHOT, evidence, _snapshot_data, *needs)


def percent(part: float, whole: float) -> float:
    """Rounds, so that floating point does not put 5.6 of 7 hours just under 80%."""
    return round(100 * part / whole, 6)


def _missing_days(period: Period, evidence: Evidence) -> Iterator[Hit]:
    logged = {days for entry in evidence[ENTRIES] if (days := entry.days("date", evidence.zone))}
    for day in evidence.fleet.settings(WorkingDays).between(period.first, period.last):
        if not any(first <= day <= last for first, last in logged):
            yield f"No time is logged for {day:%A} {day}", None


def _retainers_nearly_used(evidence: Evidence) -> Iterator[Hit]:
    warn_from = thresholds(evidence).retainer_warning_percent
    use = _retainer_use(evidence, evidence.today.replace(day=1), evidence[CLIENTS])
    return (hit for used, hit in use if warn_from <= used < 100)


def _retainers_used_up(period: Period, evidence: Evidence) -> Iterator[Hit]:
    """A past month is checked only for clients that have new hours in it."""
    owners, with_news = clients_of(evidence), defaultdict[date, set[str]](set)
    for day, entry in _entries_of(period, evidence):
        with_news[day.replace(day=1)].update(owners(entry))
    with_news[evidence.today.replace(day=1)].update(row.page.id for row in evidence[CLIENTS])
    for month, ids in sorted(with_news.items()):
        clients = [row for row in evidence[CLIENTS] if row.page.id in ids]
        yield from (hit for used, hit in _retainer_use(evidence, month, clients) if used >= 100)


def _unbilled_tasks(evidence: Evidence) -> Iterator[Hit]:
    worked = (entry for entry in evidence[ALL_ENTRIES] if entry.number("hours"))
    logged = {task for entry in worked for task in entry.ids("task")}
    for task in evidence[TASKS]:
        if is_finished(task) and task.checked("billable") and task.page.id not in logged:
            yield f"{name_of(task)} is billable and done, with no time logged", task


def _long_sessions(period: Period, evidence: Evidence) -> Iterator[Hit]:
    for day, entry in _entries_of(period, evidence):
        first, last = entry.days("date", evidence.zone) or (day, day)
        hours = entry.number("hours") or 0
        if hours / ((last - first).days + 1) >= thresholds(evidence).long_session_hours:
            yield f"{name_of(entry)} ({day}) is one entry of {hours:g} hours", entry


def _without_client(period: Period, evidence: Evidence) -> Iterator[Hit]:
    for day, entry in _entries_of(period, evidence):
        if entry.checked("billable") and not entry.ids("client"):
            yield f"{name_of(entry)} ({day}) is billable, with no client", entry


def _zero_rates(period: Period, evidence: Evidence) -> Iterator[Hit]:
    for day, entry in _entries_of(period, evidence):
        if entry.checked("billable") and not entry.number("rate"):
            yield f"{name_of(entry)} ({day}) is billable, at a rate of zero", entry


def _rules(evidence: Evidence, period: Period) -> list[Rule]:
    retainers = [*_needs_of_client_hours(evidence), CLIENTS.some("retainer_hours")]
    billing = [TASKS.option("status", "Done"), TASKS.some("billable")]
    return [
        Rule("missing_day", partial(_missing_days, period), [ENTRIES.whole("date")]),
        Rule("retainer_100", partial(_retainers_used_up, period), retainers),
        Rule("retainer_80", _retainers_nearly_used, retainers),
        Rule("unbilled_task", _unbilled_tasks, [*billing, ALL_ENTRIES.whole("hours", "task")]),
        Rule("long_session", partial(_long_sessions, period), [ENTRIES.some("date", "hours")]),
        Rule(
            "no_client",
            partial(_without_client, period),
            [ENTRIES.some("date", "billable", "client")],
        ),
        Rule("zero_rate", partial(_zero_rates, period), [ENTRIES.some("date", "billable", "rate")]),
    ]


def _needs_of_client_hours(evidence: Evidence) -> list[Need]:
    needs = [ENTRIES.whole("date", "hours", "client")]
    if any(entry.ids("project") and not entry.ids("client") for entry in evidence[ENTRIES]):
        # Otherwise entries that name only a project would go uncounted.
        needs.append(PROJECTS.whole("client"))
    return needs


def _retainer_use(
    evidence: Evidence, month: date, clients: Sequence[Row]
) -> Iterator[tuple[float, Hit]]:
    end = month.replace(day=monthrange(month.year, month.month)[1])
    hours = _hours_by_client(evidence, month, min(end, evidence.today))
    when = f"in {month:%B %Y}" if end < evidence.today else "this month"
    for client in clients:
        if (retainer := client.number("retainer_hours") or 0) > 0:
            logged = hours.get(client.page.id, 0)
            used = percent(logged, retainer)
            of = f"{logged:g} of {retainer:g} retainer hours {when} ({int(used)}%)"
            yield used, (f"{name_of(client)} has used {of}", client)


def _snapshot_data(evidence: Evidence) -> JsonValue:
    today, first = evidence.today, evidence.today.replace(day=1)
    month_before = first - timedelta(days=1)
    this_week = _hours_by_client(evidence, _monday(today), today)
    this_month = _hours_by_client(evidence, first, today)
    last_month = _hours_by_client(evidence, month_before.replace(day=1), month_before)
    clients = [
        ClientHours(
            id=client.page.id,
            name=name_of(client),
            retainer_hours=client.number("retainer_hours"),
            this_week=this_week.get(client.page.id, 0),
            this_month=this_month.get(client.page.id, 0),
            last_month=last_month.get(client.page.id, 0),
        )
        for client in evidence[CLIENTS]
    ]
    return HoursSnapshot(as_of=today, clients=clients).model_dump(mode="json")


def _hours_by_client(evidence: Evidence, first: date, last: date) -> dict[str, float]:
    """An entry for several clients is shared evenly among them."""
    hours: dict[str, float] = defaultdict(float)
    owners = clients_of(evidence)
    for _, entry in _dated(evidence, first, last):
        for client_id in owners(entry):
            hours[client_id] += (entry.number("hours") or 0) / len(owners(entry))
    return {client_id: round(total, 2) for client_id, total in hours.items()}


def _entries_of(period: Period, evidence: Evidence) -> Iterator[tuple[date, Row]]:
    since = period.audited_at and minute_of(period.audited_at)
    for day, entry in _dated(evidence, period.read_from, period.last):
        if day >= period.first or (since and entry.edited_at >= since):
            yield day, entry


def _dated(evidence: Evidence, first: date, last: date) -> Iterator[tuple[date, Row]]:
    for entry in evidence[ENTRIES]:
        if (day := entry.day("date", evidence.zone)) and first <= day <= last:
            yield day, entry


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())
