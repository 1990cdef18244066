"""Cells by role, to and from the properties of one workspace's database."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from notion_fleet.base.text import bare, fold, one_line, quoted, utf16_chunks
from notion_fleet.notion.api import Json
from notion_fleet.notion.blocks import read_date, read_text, text_json
from notion_fleet.notion.content import PageRef
from notion_fleet.notion.layouts import Layout
from notion_fleet.notion.rows import Cell, Cells, Row, date_in
from notion_fleet.notion.schema import Column, Schema

TITLE = "title"

_DONE = ("done", "closed", "complete", "completed", "archived")
_OPTION_LENGTH = 100
_RELATIONS = 100
_WORDS = {"select", "status", "multi_select", "rich_text", "url", "formula"}
_READABLE = {  # The keys are the types that databases.toml expects.
    "relation": {"relation"},
    "checkbox": {"checkbox", "formula"},
    "number": {"number", "formula", "rollup"},
    "date": {"date", "created_time", "last_edited_time", "formula", "rollup"},
}
_NOT_COMPUTED = ("unsupported", "incomplete")


class _Unwritable(Exception):
    pass


@dataclass(frozen=True)
class Columns:
    schema: Schema
    layout: Layout
    own_names: Mapping[str, str]  # fleet.toml maps a role to its column's name.
    own_options: Mapping[str, str]  # fleet.toml maps our option to the workspace's.

    def find(self, role: str) -> Column | None:
        return self._by_role.get(role)

    def names_for(self, role: str) -> Sequence[str]:
        return [self.own_names[role]] if role in self.own_names else self.layout.columns[role].names

    def lacks(self, role: str) -> str:
        names = " or ".join(map(quoted, self.names_for(role)))
        return f"The {self.layout.title} database has no {names} column"

    def is_readable(self, role: str) -> bool:
        """Says whether the role's column exists, with a type whose values we can read."""
        column = self.find(role)
        # A last-edited column will not do: an audit's own edits would move it and look like a sync.
        if column is None or (role, column.type) == ("updated", "last_edited_time"):
            return False
        return column.type in _READABLE.get(self.layout.columns[role].type, _WORDS)

    def misfit(self, role: str, rows: Sequence[Row]) -> Row | None:
        """Finds a row whose formula or rollup gives a type that we would misread as empty."""
        column = self.find(role)
        if column is None or column.type not in ("formula", "rollup"):
            return None
        expected = self.layout.columns[role].type
        return next((row for row in rows if not _fits(row.cells.get(role), expected)), None)

    def our_option(self, name: str) -> str:
        theirs = (ours for ours, theirs in self.own_options.items() if fold(theirs) == fold(name))
        return next(theirs, name)

    def means_done(self, status: str) -> bool:
        """The name counts too, since people leave "Done" outside the Complete group."""
        column = self.find("status")
        complete = map(self.our_option, column.complete if column else ())
        return bare(status) in _DONE or status in complete

    def properties(self, cells: Cells) -> tuple[Json, list[str]]:
        """Gives the properties to write, and a warning for each cell that does not fit."""
        properties: Json = {}
        warnings: list[str] = []
        for role, cell in cells.items():
            column = self.find(role)
            if column is None:
                warnings += [f"{self.lacks(role)}, so it was left out."] if cell else []
                continue
            try:
                properties[column.name] = {column.type: self._value(column, cell, warnings)}
            except _Unwritable as why:
                warnings.append(f"The {quoted(column.name)} column {why}, so it was left out.")
        return properties, warnings

    def problems(self, cells: Cells) -> list[str]:
        """Gives a warning for each cell that cannot be written whole."""
        return self.properties(cells)[1]

    def row(self, answer: Json) -> Row:
        properties = answer["properties"]
        found = {
            role: properties[column.name]
            for role, column in self._by_role.items()
            if column.name in properties
        }
        title = [part for each in properties.values() for part in each.get(TITLE, [])]
        cells = {role: self._cell(each) for role, each in found.items() if role != TITLE}
        return Row(
            page=page_ref(answer),
            title=read_text(title),
            created_at=datetime.fromisoformat(answer["created_time"]),
            edited_at=datetime.fromisoformat(answer["last_edited_time"]),
            created_by=answer.get("created_by", {}).get("id", ""),
            edited_by=answer.get("last_edited_by", {}).get("id", ""),
            in_trash=answer.get("in_trash", False),
            is_archived=answer.get("is_archived", False),
            is_done=isinstance(status := cells.get("status"), str) and self.means_done(status),
            cut_short=any(each.get("has_more") for each in found.values()),
            cells=cells,
            uncomputed=frozenset(role for role, each in found.items() if _is_uncomputed(each)),
        )

    @cached_property
    def _by_role(self) -> dict[str, Column]:
        by_name = {fold(c.name): c for c in self.schema.columns if c.type != TITLE}
        found = {TITLE: self.schema.title}
        for role in self.layout.columns:
            if matches := [by_name[n] for n in map(fold, self.names_for(role)) if n in by_name]:
                found[role] = matches[0]
        return found

    def _value(self, column: Column, cell: Cell, warnings: list[str]) -> object:
        match column.type, cell:
            case "title" | "rich_text", str() | None:
                return text_json(cell or "")
            case "select" | "status", str(name):
                return {"name": self._option(column, name, warnings)}
            case "multi_select", str(name):
                return [{"name": self._option(column, name, warnings)}]
            case "relation", list(pages):
                if len(pages) > _RELATIONS:
                    warnings.append(f"{quoted(column.name)} got the first {_RELATIONS} pages only.")
                return [{"id": page} for page in pages[:_RELATIONS]]
            case "date", str(start):
                return {"start": start}
            case ("checkbox", bool()) | ("number", int() | float()) | ("url", str()):
                return cell
            case "select" | "date" | "number" | "url", None:
                return None
        raise _Unwritable(f"is of type {column.type}")

    def _option(self, column: Column, name: str, warnings: list[str]) -> str:
        name = their_option(name, self.own_options)
        allowed = next(utf16_chunks(one_line(name.replace(",", " ")), _OPTION_LENGTH), "").strip()
        if allowed != one_line(name):
            warnings.append(
                f"An option has no commas and at most {_OPTION_LENGTH} characters, "
                f"so {quoted(column.name)} was set to {quoted(allowed)}."
            )
        for same in (fold, bare):
            for option in column.options:
                if same(option) == same(allowed) != "":
                    return option
        # Notion adds a select's new option by itself, but refuses a status that it lacks.
        if column.type == "status" or not allowed:
            raise _Unwritable(f"has no option {quoted(name)}")
        return allowed

    def _cell(self, answer: Json) -> Cell:
        value = answer.get(answer["type"])
        if value is None:
            return None
        match answer["type"]:
            case "rich_text":
                return read_text(value)
            case "select" | "status":
                return self.our_option(value["name"])
            case "multi_select":
                return [self.our_option(option["name"]) for option in value]
            case "relation":
                return [page["id"].replace("-", "") for page in value]
            case "date":
                return read_date(value)
            case "formula" | "rollup":
                return self._cell(value)
            case "array":  # This is a rollup that shows the original values.
                cells = [cell for cell in map(self._cell, value) if cell is not None]
                are_alike = all(cell == cells[0] for cell in cells)
                return next(iter(cells), None) if are_alike else list(map(str, cells))
        return value if isinstance(value, str | int | float) else None


def their_option(name: str, own_options: Mapping[str, str]) -> str:
    return next((theirs for ours, theirs in own_options.items() if bare(ours) == bare(name)), name)


def page_ref(answer: Json) -> PageRef:
    return PageRef(id=answer["id"].replace("-", ""), url=answer["url"])


def _is_uncomputed(answer: Json) -> bool:
    kind = answer["type"]
    if kind in ("formula", "rollup"):
        return _is_uncomputed(answer[kind])
    return any(map(_is_uncomputed, answer[kind])) if kind == "array" else kind in _NOT_COMPUTED


def _fits(cell: Cell, expected: str) -> bool:
    match expected, cell:
        case _, None | "":
            return True
        case "checkbox", bool():
            return True
        case "number", int() | float():
            return not isinstance(cell, bool)
        case "date", str(text):
            return date_in(text, ZoneInfo("UTC")) is not None
    return expected in _WORDS and isinstance(cell, str)
