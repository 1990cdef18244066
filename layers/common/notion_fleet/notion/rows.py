"""A row of a Notion database, and the conditions by which rows are asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal
from zoneinfo import ZoneInfo

from notion_fleet.base.text import bare
from notion_fleet.base.time_reading import UNTIL, read_time
from notion_fleet.base.times import day_of
from notion_fleet.notion.content import PageRef

# Options, text and ISO dates are strings; relations are lists of ids. A range is `start → end`.
Cell = str | bool | float | list[str] | None
Cells = dict[str, Cell]


@dataclass(frozen=True)
class Row:
    page: PageRef
    title: str
    created_at: datetime
    edited_at: datetime
    edited_by: str = ""
    created_by: str = ""
    in_trash: bool = False
    # This differs from being in the trash, and from a status of that name.
    is_archived: bool = False
    is_done: bool = False  # Its status is in the Complete group, or is named as such.
    cut_short: bool = False  # Notion showed only the first 25 pages of a relation.
    cells: Mapping[str, Cell] = field(default_factory=dict)
    # Notion gave up on the formulas or rollups of these roles.
    uncomputed: frozenset[str] = frozenset()

    @property
    def is_hidden(self) -> bool:
        """Says whether views and queries leave it out, so nobody sees what is written to it."""
        return self.in_trash or self.is_archived

    def holds(self, cells: Mapping[str, Cell]) -> bool:
        return all(self._holds(role, cell) for role, cell in cells.items())

    def text(self, role: str) -> str:
        cell = self.cells.get(role)
        return ", ".join(cell) if isinstance(cell, list) else cell if isinstance(cell, str) else ""

    def has(self, role: str, option: str) -> bool:
        cell = self.cells.get(role)
        return bare(option) in map(bare, cell if isinstance(cell, list) else [self.text(role)])

    def number(self, role: str) -> float | None:
        cell = self.cells.get(role)
        return cell if isinstance(cell, int | float) and not isinstance(cell, bool) else None

    def checked(self, role: str) -> bool:
        return self.cells.get(role) is True

    def ids(self, role: str) -> list[str]:
        cell = self.cells.get(role)
        return cell if isinstance(cell, list) else []

    def time(self, role: str, zone: ZoneInfo, *, end: bool = False) -> datetime | None:
        """Gives the start or the end of a date cell. A single date is both."""
        return date_in(self.text(role), zone, end=end)

    def day(self, role: str, zone: ZoneInfo, *, end: bool = False) -> date | None:
        instant = self.time(role, zone, end=end)
        return day_of(instant, zone) if instant else None

    def days(self, role: str, zone: ZoneInfo) -> tuple[date, date] | None:
        """Gives the first and last day of a date range. A range with times counts for its first
        day.
        """
        first, last = self.day(role, zone), self.day(role, zone, end=True)
        if not (first and last):
            return None
        return first, first if ":" in self.text(role) else last

    def _holds(self, role: str, cell: Cell) -> bool:
        if isinstance(cell, list):
            return set(self.ids(role)) == set(cell)
        if isinstance(cell, str):
            return self.has(role, cell)
        return self.cells.get(role) == cell


def date_in(text: str, zone: ZoneInfo, *, end: bool = False) -> datetime | None:
    """Reads a formula's text as a date only if it is unambiguous, since nobody can be warned."""
    reading = read_time(text.rpartition(UNTIL)[2] if end else text, zone)
    return None if reading.is_guess else reading.instant


@dataclass(frozen=True)
class TitleIs:
    text: str


@dataclass(frozen=True)
class TitleIsAny:
    """Selects rows with one of these titles. Notion may return others too."""

    texts: tuple[str, ...]


@dataclass(frozen=True)
class TitleHasAny:
    """Selects rows whose title contains one of these. Notion may return others too."""

    texts: tuple[str, ...]


@dataclass(frozen=True)
class When:
    """A bound on `created`, `edited`, or the date column with that role."""

    role: str
    bound: Literal["on_or_after", "before"]
    value: datetime | date


@dataclass(frozen=True)
class IsOpen:
    """Selects rows whose status does not mean done."""


@dataclass(frozen=True)
class IsSet:
    """The checkbox is ticked, or the relation is not empty."""

    role: str


@dataclass(frozen=True)
class IsUnticked:
    role: str


@dataclass(frozen=True)
class HasOption:
    role: str
    option: str


@dataclass(frozen=True)
class HasText:
    """Selects rows by the text of a title, text or URL column."""

    role: str
    where: Literal["equals", "contains", "ends_with"]
    text: str


@dataclass(frozen=True)
class AnyOf:
    conditions: tuple["Condition", ...]


@dataclass(frozen=True)
class AllOf:
    conditions: tuple["Condition", ...]


Condition = (
    TitleIs
    | TitleIsAny
    | TitleHasAny
    | When
    | IsOpen
    | IsSet
    | IsUnticked
    | HasOption
    | HasText
    | AnyOf
    | AllOf
)
