"""Conditions as a query's filter.

A filter only spares reading. A condition that a column's type cannot express is left out, so the
caller checks each row that comes back.
"""

from collections.abc import Sequence

from notion_fleet.base.text import bare
from notion_fleet.notion.api import Json
from notion_fleet.notion.columns import Columns
from notion_fleet.notion.rows import (
    AllOf,
    AnyOf,
    Condition,
    HasOption,
    HasText,
    IsOpen,
    IsSet,
    IsUnticked,
    TitleHasAny,
    TitleIs,
    TitleIsAny,
    When,
)

_TIMESTAMPS = {"created": "created_time", "edited": "last_edited_time"}
_WHEN_SET = {"checkbox": {"equals": True}, "relation": {"is_not_empty": True}}
_ONE_OPTION = ("select", "status")
_TEXTS = ("title", "rich_text", "url")
_MOST_IN_A_GROUP = 100


def filter_json(conditions: Sequence[Condition], columns: Columns) -> Json:
    """Builds the part of a query's body that asks for the rows that meet all the conditions."""
    whole = _all_of(conditions, columns)
    return {"filter": whole} if whole else {}


def _all_of(conditions: Sequence[Condition], columns: Columns) -> Json | None:
    return _group("and", [part for each in conditions if (part := _condition(each, columns))])


def _condition(condition: Condition, columns: Columns) -> Json | None:
    title = columns.schema.title.name
    match condition:
        case TitleIs(text):
            return {"property": title, "title": {"equals": text}}
        case TitleIsAny(texts):
            return _group("or", [{"property": title, "title": {"equals": t}} for t in texts])
        case TitleHasAny(texts):
            # Notion does not say whether its filters mind case.
            cases = {c for text in texts for c in (text, text.lower(), text.upper())}
            cases |= {c for text in texts for c in (text.title(), text.capitalize())}
            parts = [{"property": title, "title": {"contains": c}} for c in sorted(cases)]
            return _group("or", parts)
        case When(role, bound, value) if role in _TIMESTAMPS:
            stamp = _TIMESTAMPS[role]
            return {"timestamp": stamp, stamp: {bound: value.isoformat()}}
        case AnyOf(conditions):
            either = [part for each in conditions if (part := _condition(each, columns))]
            return _group("or", either) if len(either) == len(conditions) else None
        case AllOf(conditions):
            return _all_of(conditions, columns)
    return _on_a_column(condition, columns)


def _on_a_column(condition: Condition, columns: Columns) -> Json | None:
    match condition:
        case When(role, bound, value) if (c := columns.find(role)) and c.type == "date":
            return {"property": c.name, "date": {bound: value.isoformat()}}
        case IsSet(role) if (c := columns.find(role)) and c.type in _WHEN_SET:
            return {"property": c.name, c.type: _WHEN_SET[c.type]}
        case IsUnticked(role) if (c := columns.find(role)) and c.type == "checkbox":
            return {"property": c.name, "checkbox": {"equals": False}}
        # Only options in the schema are sent, since Notion refuses any other.
        case IsOpen() if (c := columns.find("status")) and c.type in _ONE_OPTION:
            done = [each for each in c.options if columns.means_done(columns.our_option(each))]
            return _group(
                "and", [{"property": c.name, c.type: {"does_not_equal": d}} for d in done]
            )
        case HasOption(role, option) if (c := columns.find(role)) and c.type in _ONE_OPTION:
            alike = [each for each in c.options if bare(columns.our_option(each)) == bare(option)]
            return _group("or", [{"property": c.name, c.type: {"equals": a}} for a in alike])
        case HasText(role, where, text) if (c := columns.find(role)) and c.type in _TEXTS:
            return {"property": c.name, c.type: {where: text} if text else {"is_empty": True}}
    return None


def _group(operator: str, parts: list[Json]) -> Json | None:
    """Flattens groups where it can, since Notion nests them only two deep."""
    flat: list[Json] = [inner for part in parts for inner in part.get(operator, [part])]
    if len(flat) == 1:
        return flat[0]
    return {operator: flat} if 1 < len(flat) <= _MOST_IN_A_GROUP else None
