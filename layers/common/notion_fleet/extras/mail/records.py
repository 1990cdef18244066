"""What route-emails keeps: copies of its two databases, a tally a day, and reply deadlines."""

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Range, Record, sortable
from notion_fleet.base.times import HISTORY
from notion_fleet.base.value import Value
from notion_fleet.contract.trail import KEPT
from notion_fleet.extras.mail.rules.deadlines import MailClient, ReplyDeadline
from notion_fleet.extras.mail.rules.labels import LabelRow
from notion_fleet.notion.layouts import DigestDatabase

_MAILS_REMEMBERED = 10_000
_ROUTES_A_DAY, _GROUPS_A_DAY = 5000, 300
_LABEL_BYTES = 200_000
# Overdue deadlines expire, since a caller may never record its replies.
_OVERDUE_FOR = timedelta(days=90)


class CachedRows(Record):
    """The last known rows of a database, for every container to share."""

    read_at: datetime


class CachedLabels(CachedRows):
    pk, sk = "COPIES", "labels"
    rows: list[LabelRow]


class CachedClients(CachedRows):
    pk, sk = "COPIES", "clients"
    clients: list[MailClient]
    gaps: list[str]  # the columns that could not be read


class RoutingDay(Record):
    pk, sk = "ROUTING", "{day}"
    day: date
    emails: int = 0
    by_rule: int = 0
    labels: set[str] = Field(default_factory=set)  # the registry's labels that were seen
    batches: set[str] = Field(default_factory=set)  # only in days that an earlier release stored

    @classmethod
    def since(cls, day: date) -> Range[Self]:
        return Range(cls, "ROUTING", since=day.isoformat())

    @property
    def expires_at(self) -> datetime:
        return datetime.combine(self.day, time(), UTC) + HISTORY

    def count(self, by_rule: Collection[bool], labels: Iterable[str]) -> None:
        """`by_rule` has an entry for each new mail."""
        self.emails += len(by_rule)
        self.by_rule += sum(by_rule)
        room = _LABEL_BYTES - sum(map(_size, self.labels))
        for label in labels:
            if label not in self.labels and (room := room - _size(label)) >= 0:
                self.labels.add(label)


def _size(label: str) -> int:
    return len(json.dumps(label)) + 1


class RoutedMails(Record):
    """The mails that an agent sent last, so that one that is sent again is not counted again."""

    pk, sk = "ROUTED", "{agent_id}"
    agent_id: str
    marks: list[str] = Field(default_factory=list)  # the one sent longest ago is first
    changed_at: datetime

    @property
    def expires_at(self) -> datetime:
        return self.changed_at + HISTORY

    def remember(self, marks: Collection[str], now: datetime) -> None:
        others = (each for each in self.marks if each not in marks)
        self.marks, self.changed_at = [*others, *marks][-_MAILS_REMEMBERED:], now


class Decision(Value):
    action: str
    label: str | None = None  # A personal agent's labels are not kept.
    is_by_rule: bool = False


class RoutedTogether(Value):
    at: datetime
    decision: Decision
    marks: tuple[str, ...]


class RoutesOfDay(Record):
    """How an agent's mails were routed, for trace-item. It has marks of them, and no ids."""

    pk, sk = "ROUTES", "{day}#{agent_id}"
    day: date
    agent_id: str
    routed: list[RoutedTogether] = Field(default_factory=list)

    @classmethod
    def since(cls, day: date) -> Range[Self]:
        return Range(cls, cls.pk, since=day.isoformat())

    @property
    def expires_at(self) -> datetime:
        return datetime.combine(self.day, time(), UTC) + KEPT

    def note(self, decisions: Mapping[str, Decision], known: Collection[str], at: datetime) -> bool:
        """Notes each mail that is new, or that is decided otherwise than earlier today."""
        today = {mark: each.decision for each in self.routed for mark in each.marks}
        room = _ROUTES_A_DAY - sum(len(each.marks) for each in self.routed)
        changed = [
            (mark, decision)
            for mark, decision in decisions.items()
            if today.get(mark, decision if mark in known else None) != decision
        ]
        groups: dict[Decision, list[str]] = {}
        for mark, decision in changed[:room]:
            groups.setdefault(decision, []).append(mark)
        new = [RoutedTogether(at=at, decision=d, marks=tuple(m)) for d, m in groups.items()]
        new = new[: _GROUPS_A_DAY - len(self.routed)]
        self.routed += new
        return bool(new)


class OpenDeadline(Record):
    pk, sk = "REPLIES-DUE", "{deadline.id}"
    deadline: ReplyDeadline
    has_alerted: bool = False

    @property
    def expires_at(self) -> datetime:
        return self.deadline.due_at + _OVERDUE_FOR


class ClosedDeadline(Record):
    """Marks a deadline as closed, so that routing its mail again does not reopen it."""

    pk = "REPLIED#{id}"
    id: str
    closed_at: datetime
    replied_at: datetime | None = None

    @property
    def expires_at(self) -> datetime:
        return self.closed_at + HISTORY


class ReplyOutcome(Record):
    """What the sla snapshot counts."""

    pk, sk = "REPLIES", "{due_at}#{id}"
    id: str
    agent_id: str
    written_in: DigestDatabase
    client_id: str
    client_name: str
    due_at: datetime
    is_late: bool

    @classmethod
    def of(cls, deadline: ReplyDeadline, replied_at: datetime) -> Self:
        shared = deadline.model_dump(include=set(cls.model_fields))
        return cls(id=deadline.id, is_late=replied_at > deadline.due_at, **shared)

    @classmethod
    def since(cls, instant: datetime) -> Range[Self]:
        return Range(cls, cls.pk, since=sortable(instant))

    @property
    def expires_at(self) -> datetime:
        return self.due_at + HISTORY


class LabelSecret(Record):
    """The key of the fingerprints that stand for personal labels in the Label Registry."""

    pk = "LABEL-SECRET"
    secret: str = Field(repr=False)
