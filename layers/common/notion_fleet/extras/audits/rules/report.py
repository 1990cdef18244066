"""An audit's report, and the running of its rules."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import JsonValue

from notion_fleet.base.text import clip, counted, one_line
from notion_fleet.extras.audits.rules.evidence import Evidence, Need, Source
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.reports import Failure
from notion_fleet.monitor.runs.rules.status import StatusType, StatusValue
from notion_fleet.notion.content import Block
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.notion.rows import Cells, Row

_NAME_LENGTH = 100

# A hit is a description and the row that it is about.
Hit = tuple[str, Row | None]

# A client's report stands alone or is part of a run for all clients, which an overview ends.
ReportRole = Literal["alone", "part", "overview"]


class Rule(NamedTuple):
    name: str
    find: Callable[[Evidence], Iterable[Hit]]
    needs: Sequence[Need]


class Finding(NamedTuple):
    rule: str
    description: str
    page_url: str | None


class Skip(NamedTuple):
    rule: str
    reason: str


class Change(NamedTuple):
    rule: str
    description: str
    database: DatabaseName
    row: Row
    cells: Cells


class SnapshotDraft(NamedTuple):
    name: str
    status: StatusValue
    data: JsonValue = None


class Referral(NamedTuple):
    """A handoff, which only an applied audit makes."""

    to: Agent
    reason: str
    clients: Sequence[str] = ()


class Made(NamedTuple):
    """Changes that the worker made itself, before the audit."""

    id: str  # The id stays the same when the run is retried.
    first: Sequence[Finding]
    total: int


@dataclass(frozen=True, kw_only=True)
class Report:
    scope: str
    summary: str
    findings: Sequence[Finding] = ()
    skipped: Sequence[Skip] = ()
    doubts: Sequence[str] = ()  # clauses for the Data Completeness Notice
    failure: Failure | None = None
    status_type: StatusType = "report"
    when_sound: StatusValue = "complete"
    details: Sequence[Block] = ()  # for the digest, below the summary
    client: Row | None = None  # This is set if the audit covered one client only.
    # This is the caller's name for a client that could not be looked up.
    client_not_found: str | None = None
    role: ReportRole | None = None  # Only client reports have a role.
    # Links are left out of the outcome, since their pages may still be queued.
    links: Sequence[Block] = ()
    snapshot: SnapshotDraft | None = None
    changes: Sequence[Change] = ()
    made: Made | None = None
    referral: Referral | None = None
    data_time: datetime | None = None  # This is when the rows were synced, if that is known.

    @property
    def status(self) -> StatusValue:
        return self.failure or ("partial" if self.skipped else self.when_sound)

    @property
    def counts(self) -> dict[str, int]:
        return Counter(finding.rule for finding in self.findings)

    def listed_findings(self, limit: int) -> list[Finding]:
        """Takes the first few findings of every rule, so that a noisy rule hides no rare one."""
        seen: Counter[str] = Counter()
        turns = []
        for position, finding in enumerate(self.findings):
            seen[finding.rule] += 1
            turns.append((seen[finding.rule], position))
        return [self.findings[at] for at in sorted(at for _, at in sorted(turns)[:limit])]


def check(evidence: Evidence, rules: Iterable[Rule]) -> tuple[list[Finding], list[Skip]]:
    findings, skipped = [], []
    for rule in rules:
        if obstacle := evidence.obstacle(*rule.needs):
            skipped.append(Skip(rule.name, obstacle))
        else:
            for description, row in rule.find(evidence):
                findings.append(Finding(rule.name, description, row.page.url if row else None))
    return findings, skipped


def gaps_in(evidence: Evidence) -> list[str]:
    gaps = (
        gap for each in evidence.tables.values() for gap in (each.gap, *each.uncomputed.values())
    )
    return list(dict.fromkeys(filter(None, gaps)))


def failure_of(evidence: Evidence, main: Source) -> Failure | None:
    if evidence.tables[main].is_unread:
        return "failed"
    return "partial" if gaps_in(evidence) else None


def drafted(
    name: str, evidence: Evidence, data: Callable[[Evidence], JsonValue], *needs: Need
) -> SnapshotDraft:
    """A snapshot's status depends on the data that it needs, not on the audit's other rules."""
    if evidence.obstacle(*(need._replace(whole=False) for need in needs)):
        return SnapshotDraft(name, "failed")
    return SnapshotDraft(
        name, "partial" if evidence.obstacle(*needs) else "complete", data(evidence)
    )


def tally(findings: Sequence[Finding]) -> str:
    by_rule = Counter(finding.rule for finding in findings)
    parts = ", ".join(f"{number:,} {rule}" for rule, number in by_rule.items())
    return counted(len(findings), "finding") + (f" ({parts})" if parts else "")


def name_of(row: Row) -> str:
    return clip(one_line(row.title), _NAME_LENGTH) or "Untitled"


def in_order(rows: Iterable[Row]) -> list[Row]:
    """Sorts rows, since Notion's order can change between two reads and a report must not."""
    return sorted(rows, key=lambda row: (row.created_at, row.title, row.page.id))
