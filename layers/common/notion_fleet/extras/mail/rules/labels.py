"""Routing mail by the Label Registry's rules, and keeping that registry small."""

import hmac
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from difflib import get_close_matches
from functools import cached_property
from typing import Literal

from notion_fleet.base.text import bare, fingerprint, fold, one_line
from notion_fleet.base.value import Value
from notion_fleet.notion.content import PageRef
from notion_fleet.notion.rows import Row

Action = Literal["flag", "file", "skip"]
LabelStatus = Literal["Active", "Rejected", "Pending Review", "Expired"]

ROLES = ("status", "action", "destination")
ACTIVE: LabelStatus = "Active"
PENDING: LabelStatus = "Pending Review"
EXPIRED: LabelStatus = "Expired"

_STRONGEST_FIRST: tuple[Action, ...] = ("flag", "file", "skip")
_DECIDED_FIRST: tuple[LabelStatus, ...] = (ACTIVE, "Rejected", PENDING, EXPIRED)
_NEARLY = 0.85
_HINTS: dict[Action, tuple[str, ...]] = {
    "flag": ("urgent", "important", "action", "contract", "invoice"),
    "file": ("receipt", "statement", "order", "travel"),
    "skip": ("newsletter", "promotion", "notification", "marketing", "social"),
}


def label_key(label: str) -> str:
    return fold(label).replace(" ", "")


def names_sender(title: str) -> bool:
    return re.fullmatch(r"from:[^.]*[.@].+", label_key(title)) is not None


def _sender_key(address: str) -> bytes:
    """Only ASCII changes case, since folding would turn a look-alike letter into the real one."""
    return address.strip().removeprefix("@").encode().lower()


class LabelRow(Value):
    label: str
    page: PageRef
    created_at: datetime
    edited_at: datetime
    status: LabelStatus | None
    action: Action | None
    destination: str | None

    @classmethod
    def of(cls, row: Row) -> "LabelRow":
        return cls(
            label=one_line(row.title),
            page=row.page,
            created_at=row.created_at,
            edited_at=row.edited_at,
            status=next((each for each in _DECIDED_FIRST if row.has("status", each)), None),
            action=next((each for each in _STRONGEST_FIRST if row.has("action", each)), None),
            destination=row.text("destination") or None,
        )


@dataclass(frozen=True)
class LabelRules:
    rows: Sequence[LabelRow]
    secret: str = ""

    def private_title(self, label: str) -> str:
        """Stands for a label from personal mail. Without the secret, no guess can be checked."""
        mark = hmac.digest(self.secret.encode(), label_key(label).encode(), "sha256")
        return f"Personal label {mark.hex()[:12]}"

    def _private_keys(self, label: str) -> tuple[str, ...]:
        """Rows that an earlier release proposed have a fingerprint with no secret."""
        unkeyed = f"Personal label {fingerprint('label', label_key(label))[:12]}"
        return label_key(self.private_title(label)), label_key(unkeyed)

    def rule_for(self, labels: Iterable[str], sender: str | None = None) -> LabelRow | None:
        """Flag beats file beats skip. Between equals the sender wins, then the first label."""
        rules = [self.sender_rule(sender)]
        for label in labels:
            private = filter(None, map(self._rules.get, self._private_keys(label)))
            rules.append(self._rules.get(label_key(label)))
            rules += (each.but(label=one_line(label)) for each in private)
        return min(filter(None, rules), key=_strength, default=None)

    def sender_rule(self, address: str | None) -> LabelRow | None:
        """Finds the rule for the address, or else the rule for its exact domain."""
        keys = (address, address.rpartition("@")[2]) if address else ()
        return next(filter(None, (self._sender_rules.get(_sender_key(x)) for x in keys)), None)

    def row_for(self, label: str) -> LabelRow | None:
        """Finds the label's row. Of several, it prefers one that a person has decided on."""
        keys = (label_key(label), *self._private_keys(label))
        rows = (row for key in keys for row in self.by_key.get(key, ()))
        return min(rows, key=_decidedness, default=None)

    def nearly(self, label: str) -> LabelRow | None:
        """Finds a rule whose label is nearly this one, such as Receipts for Receipt."""
        matches = get_close_matches(bare(label), self._rules_by_bare, n=1, cutoff=_NEARLY)
        return self._rules_by_bare[matches[0]] if matches and bare(label) else None

    def suggestion(self, label: str) -> tuple[Action | None, str | None]:
        if near := self.nearly(label):
            return near.action, near.destination
        hinted = (
            action for action, words in _HINTS.items() if any(w in fold(label) for w in words)
        )
        return next(hinted, None), None

    def duplicates(self) -> list[Sequence[LabelRow]]:
        return [rows for rows in self.by_key.values() if len(rows) > 1]

    def unseen_since(
        self, status: LabelStatus, day: date, seen: Mapping[str, date]
    ) -> list[LabelRow]:
        """Rows with this status whose label was last seen, or added, on `day` or before."""
        return [
            row
            for row in self.rows
            if row.status == status
            and max(seen.get(label_key(row.label), date.min), row.created_at.date()) <= day
        ]

    @cached_property
    def by_key(self) -> dict[str, list[LabelRow]]:
        rows = defaultdict(list)
        for row in self.rows:
            if row.label:
                rows[label_key(row.label)].append(row)
        return dict(rows)

    @cached_property
    def _weakest_first(self) -> list[LabelRow]:
        active = (row for row in self.rows if row.label and row.status == ACTIVE and row.action)
        return sorted(active, key=_strength, reverse=True)

    @cached_property
    def _rules(self) -> dict[str, LabelRow]:
        return {label_key(r.label): r for r in self._weakest_first if not names_sender(r.label)}

    @cached_property
    def _sender_rules(self) -> dict[bytes, LabelRow]:
        rules = (row for row in self._weakest_first if names_sender(row.label))
        return {_sender_key(row.label.partition(":")[2]): row for row in rules}

    @cached_property
    def _rules_by_bare(self) -> dict[str, LabelRow]:
        return {bare(rule.label): rule for rule in self._rules.values()}


def _strength(rule: LabelRow) -> int:
    return _STRONGEST_FIRST.index(rule.action)


def _decidedness(row: LabelRow) -> int:
    return _DECIDED_FIRST.index(row.status or "Rejected")
