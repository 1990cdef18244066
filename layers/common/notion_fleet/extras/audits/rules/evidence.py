"""What an audit read, and how far a rule may rely on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple
from zoneinfo import ZoneInfo

from notion_fleet.base.times import day_of
from notion_fleet.extras.audits.rules.options import why_unknown
from notion_fleet.extras.audits.settings import ListSettings
from notion_fleet.fleet.model import Fleet
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName
from notion_fleet.notion.rows import HasOption, IsOpen, IsSet, Row

_RELATIONS_SHOWN = 25


class Recent(NamedTuple):
    """Selects at least the rows of the last `days`, by a date column, `created` or `edited`."""

    role: str
    days: int


@dataclass(frozen=True)
class Source:
    """A database, and the columns to read from it.

    `recent` and `only` each select rows; with neither, all rows are read. They only save calls:
    rules still test each row, and sources with the same database and roles are equal.
    """

    database: DatabaseName
    roles: tuple[str, ...]
    recent: Recent | None = field(default=None, compare=False)
    only: IsOpen | IsSet | HasOption | None = field(default=None, compare=False)

    def some(self, *roles: str) -> "Need":
        """Needs these columns, of any rows. It suits a rule that judges each row by itself."""
        return Need(self, roles, whole=False)

    def whole(self, *roles: str) -> "Need":
        """Needs these columns of every row. It suits a rule that uses a total or an absence."""
        return Need(self, roles, whole=True)

    def option(self, role: str, *any_of: str) -> "Need":
        """Needs the column to have one of these options, or a rule would silently find nothing."""
        return Need(self, (role,), whole=False, options=any_of)


class Need(NamedTuple):
    source: Source
    roles: tuple[str, ...]
    whole: bool
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    rows: Sequence[Row] = ()
    gap: str | None = None  # why these are not all the rows
    unusable: Mapping[str, str] = field(default_factory=dict)  # by role: why it cannot be read
    done_status: str | None = None  # the option that closes a row
    unset: str | None = None  # This message is set if the fleet has no such database.
    options: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by role, in our words
    # These are the unusable roles whose formula Notion did not compute.
    uncomputed: Mapping[str, str] = field(default_factory=dict)
    ran_out_of_time: bool = False  # If so, that is the cause of the gap.

    @property
    def is_unread(self) -> bool:
        return self.gap is not None and not self.rows


@dataclass(frozen=True)
class Evidence:
    fleet: Fleet
    now: datetime
    tables: Mapping[Source, Table]

    def __getitem__(self, source: Source) -> Sequence[Row]:
        return self.tables[source].rows

    @property
    def listed(self) -> int:
        return self.fleet.settings(ListSettings).listed

    @property
    def zone(self) -> ZoneInfo:
        return self.fleet.tz

    @cached_property
    def today(self) -> date:
        return day_of(self.now, self.zone)

    @property
    def ran_out_of_time(self) -> bool:
        return any(table.ran_out_of_time for table in self.tables.values())

    def obstacle(self, *needs: Need) -> str | None:
        """Says, as a clause, why these needs are not met. Gives None if they are."""
        return next(filter(None, map(self._obstacle, needs)), None)

    def _obstacle(self, need: Need) -> str | None:
        table, layout = self.tables[need.source], LAYOUTS[need.source.database]
        if table.unset:
            return table.unset
        if table.is_unread or (need.whole and table.gap):
            return table.gap
        for role in need.roles:
            if role in table.unusable:
                return table.unusable[role]
            offered = table.options.get(role, ())
            if why := why_unknown(layout, role, need.options, offered, table.rows):
                return why
            if need.whole and any(is_cut_short(row, role) for row in table.rows):
                return (
                    f"a row of the {layout.title} database has more than "
                    f"the {_RELATIONS_SHOWN} {role} relations that Notion shows"
                )
        return None


def is_cut_short(row: Row, role: str) -> bool:
    return row.cut_short and len(row.ids(role)) >= _RELATIONS_SHOWN
