"""What a workspace holds. Times are exact here; `render` blurs them as Notion does."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

Json = dict[str, Any]


class User(NamedTuple):
    id: str
    name: str
    type: str


class Stamp(NamedTuple):
    by: User
    at: datetime


class DateRange(NamedTuple):
    start: str
    end: str | None
    time_zone: str | None
    instant: datetime  # Filters and sorts use this, which is its start.


class Span(NamedTuple):
    """One item of rich text."""

    type: str  # This is text, equation, or what is mentioned: user, page, database or date.
    text: str
    href: str | None = None
    target: User | DateRange | str | None = None
    annotations: tuple[tuple[str, bool | str], ...] = ()


RichText = tuple[Span, ...]


def plain(text: RichText) -> str:
    return "".join([span.text for span in text])


class Option(NamedTuple):
    id: str
    name: str
    color: str
    group: str  # This matters only in a status column.


@dataclass
class Column:
    id: str
    name: str
    type: str
    description: str | None = None
    options: dict[str, Option] = field(default_factory=dict)  # These are by id, and in order.
    number_format: str = "number"
    target: "DataSource | None" = None  # Only a relation has one.
    definition: Json = field(default_factory=dict)  # Only a formula or a rollup has one.

    @property
    def slot(self) -> tuple[str, str]:
        """This keys a row's value. Changing the column's type hides it, and changing back restores
        it.
        """
        return self.id, self.type

    def option_named(self, name: str) -> Option | None:
        return next((option for option in self.options.values() if option.name == name), None)


TITLE_SLOT = ("title", "title")


@dataclass(eq=False, kw_only=True)
class Node:
    id: str
    parent: "Node | None"
    created: Stamp
    edited: Stamp
    # This includes the trashed ones.
    children: list["Node"] = field(default_factory=list, repr=False)
    icon: Json | None = None
    in_trash: bool = False
    shared: bool = True

    @property
    def reachable(self) -> bool:
        return self.shared and (self.parent is None or self.parent.reachable)

    @property
    def trashed(self) -> bool:
        return self.in_trash or (self.parent is not None and self.parent.trashed)

    @property
    def listed(self) -> bool:
        """Says whether it shows among its parent's children."""
        return self.shared and not self.in_trash

    def visible_children(self) -> list["Node"]:
        return [child for child in self.children if child.listed]

    def touch(self, stamp: Stamp) -> None:
        """Record an edit. Editing a block also edits the page that it is on."""
        self.edited = stamp
        if isinstance(self, Block) and self.parent:
            self.parent.touch(stamp)


@dataclass(eq=False, kw_only=True)
class Block(Node):
    type: str
    content: Json
    original: "Block | None" = None  # Only the copy of a synced block has one.

    def visible_children(self) -> list[Node]:
        return self.original.visible_children() if self.original else super().visible_children()


@dataclass(eq=False, kw_only=True)
class Page(Node):
    tiebreak: float  # This is its place among rows that sort alike.
    values: dict[tuple[str, str], Any] = field(default_factory=dict)  # These are by Column.slot.
    cover: Json | None = None
    is_archived: bool = False
    is_locked: bool = False
    # These are the ids of formula and rollup columns.
    uncomputed: set[str] = field(default_factory=set)
    comments: list[Json] = field(default_factory=list)

    @property
    def title(self) -> RichText:
        title: RichText = self.values.get(TITLE_SLOT, ())
        return title

    @property
    def columns(self) -> list[Column]:
        if isinstance(self.parent, DataSource):
            return self.parent.visible_columns()
        return [Column("title", "title", "title")]


@dataclass(eq=False, kw_only=True)
class DataSource(Node):
    parent: "Database"
    title: RichText
    columns: list[Column]
    rows: list[Page] = field(default_factory=list, repr=False)
    nested: list["DataSource"] = field(default_factory=list, repr=False)  # Only a wiki has any.

    def visible_columns(self) -> list[Column]:
        """Notion leaves out a relation whose target the connection cannot see."""
        return [column for column in self.columns if not column.target or column.target.reachable]


@dataclass(eq=False, kw_only=True)
class Database(Node):
    title: RichText
    description: RichText
    is_inline: bool
    cover: Json | None
    sources: list[DataSource] = field(default_factory=list, repr=False)

    def live_sources(self) -> list[DataSource]:
        return [source for source in self.sources if not source.in_trash]

    def rows(self) -> list[Page]:
        """Gives the rows that are not in the trash, oldest first."""
        rows = (row for source in self.live_sources() for row in source.rows if not row.in_trash)
        return sorted(rows, key=lambda row: row.created.at)
