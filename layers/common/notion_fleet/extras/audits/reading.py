"""Reading an audit's databases, as far as Notion and the time allow."""

from collections.abc import Sequence
from datetime import timedelta

from notion_fleet.base.text import bare, quoted
from notion_fleet.extras.audits.rules.evidence import Evidence, Source, Table
from notion_fleet.extras.audits.rules.report import in_order
from notion_fleet.notion.columns import Columns
from notion_fleet.notion.errors import NotionError, OutOfTime
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName
from notion_fleet.notion.rows import AnyOf, Condition, Row, When
from notion_fleet.notion.schema import Column
from notion_fleet.runtime import Invocation

_SHARE_FOR_READING = 0.75  # the rest is for the snapshot, the changes and the digest

_DONE_WORDS = ("done", "complete", "completed", "closed")
_WITH_OPTIONS = ("select", "status", "multi_select")


def gather(invocation: Invocation, sources: Sequence[Source], main: DatabaseName) -> Evidence:
    """Reads the sources in order. An unset database is an error only if it is the main one."""
    invocation.notion.database(main)
    reader = with_share(invocation, _SHARE_FOR_READING)
    schemas: dict[DatabaseName, Columns] = {}
    return Evidence(
        invocation.fleet, invocation.now, {each: _read(reader, each, schemas) for each in sources}
    )


def with_share(invocation: Invocation, share: float) -> Invocation:
    """The same invocation, with only a share of the time that it has left for Notion."""
    return invocation.with_notion_for(invocation.notion.api.deadline.remaining * share)


def _read(invocation: Invocation, source: Source, schemas: dict[DatabaseName, Columns]) -> Table:
    name, title = source.database, LAYOUTS[source.database].title
    if not invocation.notion.has(name):
        return Table(unset=f"the {title} database is not set")
    rows: dict[str, Row] = {}
    gap, is_late = None, False
    try:
        database = invocation.notion.database(name)
        if name not in schemas:
            schemas[name] = database.fresh_columns()
        # The newest rows come first, so that a read that is cut short has those that matter most.
        for row in database.rows(
            _wanted(invocation, source), roles=source.roles, newest_first=True
        ):
            rows[row.page.id] = row
    except NotionError as error:
        extent = "was only partly read" if rows else "could not be read"
        gap = f"the {title} database {extent} ({str(error).rstrip('.')})"
        is_late = isinstance(error, OutOfTime)
    if name not in schemas:
        return Table(gap=gap, ran_out_of_time=is_late)
    columns = schemas[name]
    read = in_order(rows.values())
    unusable = {role: why for role in source.roles if (why := _why_unusable(columns, role, read))}
    done, options = _done_status(columns), _options(columns, source.roles)
    if done and "status" in options:  # Rules may ask for Done, whatever this workspace calls it.
        options["status"].append("Done")
    uncomputed = _uncomputed(columns, read)
    return Table(
        read,
        gap,
        unusable | uncomputed,
        done,
        options=options,
        uncomputed=uncomputed,
        ran_out_of_time=is_late,
    )


def _wanted(invocation: Invocation, source: Source) -> AnyOf:
    either: list[Condition] = [source.only] if source.only else []
    if source.recent:
        # The query takes one day more, since Notion compares days in UTC.
        first = invocation.today - timedelta(days=source.recent.days + 1)
        either.append(When(source.recent.role, "on_or_after", first))
    return AnyOf(tuple(either))


def _uncomputed(columns: Columns, rows: Sequence[Row]) -> dict[str, str]:
    return {
        role: f"Notion did not compute {_named(columns, column)} for {row.page.url}"
        for row in rows
        for role in sorted(row.uncomputed)
        if (column := columns.find(role))
    }


def _named(columns: Columns, column: Column) -> str:
    return f"the {quoted(column.name)} column of the {columns.layout.title} database"


def _why_unusable(columns: Columns, role: str, rows: Sequence[Row]) -> str | None:
    column, layout = columns.find(role), columns.layout
    if column is None:
        return f"the {columns.lacks(role).removeprefix('The ')}"
    named = _named(columns, column)
    expected = layout.columns[role].type
    if not columns.is_readable(role):
        return f"{named} is of type {column.type}, not {expected}"
    if row := columns.misfit(role, rows):
        return f"{named} is a {column.type} that gives no single {expected} for {row.page.url}"
    return None


def _options(columns: Columns, roles: Sequence[str]) -> dict[str, list[str]]:
    return {
        role: list(map(columns.our_option, column.options))
        for role in roles
        if (column := columns.find(role)) and column.type in _WITH_OPTIONS
    }


def _done_status(columns: Columns) -> str | None:
    """Picks the status that closes a row, preferring Done to Cancelled."""
    column = columns.find("status")
    if column is None:
        return None
    options = (*column.complete, *column.options)
    done = (
        each for word in _DONE_WORDS for each in options if bare(columns.our_option(each)) == word
    )
    return next(done, column.complete[0] if column.complete else None)
