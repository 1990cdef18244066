"""Querying a data source."""

from itertools import islice

from notion_fleet_sandbox.standin.context import Context, Version
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.filters import RowTest, compile_filter
from notion_fleet_sandbox.standin.model import Column, DataSource, Json, Page
from notion_fleet_sandbox.standin.paging import Place
from notion_fleet_sandbox.standin.render import (
    cut_off,
    marked_incomplete,
    render_data_source,
    render_list,
    render_page,
)
from notion_fleet_sandbox.standin.schema import chosen_columns
from notion_fleet_sandbox.standin.sorts import in_order, parse_sorts

_ARCHIVE_STATES = {"active": (False,), "archived": (True,), "all": (False, True)}


def query(context: Context, source_id: Field) -> Json:
    body, workspace = context.body, context.workspace
    body.only("filter", "sorts", "page_size", "start_cursor", "result_type", "archive_status")
    result_type = body["result_type"].choice(("page", "data_source"), "any")
    source = workspace.find(DataSource, source_id)
    if source.trashed:
        raise workspace.not_found(DataSource, source.id)
    columns = source.visible_columns()
    shown = _shown_columns(context, columns)
    matches = _row_test(context, columns)
    sorts = parse_sorts(body["sorts"], columns)
    nested: list[Json] = []
    if body["start_cursor"].present:
        place = workspace.cursors.resume(body["start_cursor"].string(), source)
    else:
        rows = [row for row in source.rows if result_type != "data_source" and matches(row)]
        place = Place(source, in_order(rows, sorts))
        if result_type != "page":
            nested = [render_data_source(each, context.version) for each in source.nested]

    allowance = max(0, context.switches.result_limit - place.delivered)
    size = min(context.page_size(body["page_size"]), allowance)
    # Rows are tested again because they may have changed since the order was fixed.
    ahead = (index for index in range(place.offset, len(place.rows)) if matches(place.rows[index]))
    results = nested + [
        render_page(place.rows[index], shown, context.version) for index in islice(ahead, size)
    ]
    next_offset = next(ahead, None)
    if next_offset is None:
        return render_list("page_or_data_source", results)
    if size == allowance:
        return cut_off(render_list("page_or_data_source", results))
    cursor = workspace.new_id()
    workspace.cursors.keep(cursor, Place(source, place.rows, next_offset, place.delivered + size))
    answer = render_list("page_or_data_source", results, cursor)
    is_capped = len(place.rows) > context.switches.result_limit
    says_so = is_capped and context.switches.incomplete_on_every_page
    return marked_incomplete(answer) if says_so else answer


def _shown_columns(context: Context, columns: list[Column]) -> list[Column]:
    if keys := context.query.get("filter_properties"):
        return chosen_columns(columns, keys)
    if context.version >= Version.LEAN_QUERIES:
        return [column for column in columns if column.type == "title"]
    return columns


def _row_test(context: Context, columns: list[Column]) -> RowTest:
    body, lag = context.body, context.query_lag
    archive_states = _ARCHIVE_STATES[body["archive_status"].choice(_ARCHIVE_STATES, "active")]
    passes = compile_filter(body["filter"], columns, context) if body["filter"].present else None
    indexed_until = context.stamp.at - lag

    def matches(row: Page) -> bool:
        if row.in_trash or row.is_archived not in archive_states:
            return False
        if lag and row.created.at > indexed_until:
            return False
        return passes is None or passes(row)

    return matches
