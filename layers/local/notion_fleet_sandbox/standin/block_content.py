"""The kinds of block, and what each may hold."""

from copy import deepcopy
from typing import Any

from notion_fleet_sandbox.standin.appearance import TEXT_COLORS, parse_icon
from notion_fleet_sandbox.standin.context import Context
from notion_fleet_sandbox.standin.errors import invalid
from notion_fleet_sandbox.standin.fields import MAX_ITEMS, Field
from notion_fleet_sandbox.standin.model import Block, Json, Node, Page
from notion_fleet_sandbox.standin.rich_text import MAX_EQUATION, parse_rich_text, render_rich_text
from notion_fleet_sandbox.standin.workspace import Workspace

MAX_BLOCKS = 1000
MAX_NESTING = 2  # One request may have this many levels below its top blocks.

_REQUIRED = object()
_TEXT: Json = {"rich_text": _REQUIRED, "color": "default"}

# The keys of each kind's content, with their defaults.
BLOCK_TYPES: dict[str, Json] = {
    "paragraph": _TEXT,
    **{f"heading_{level}": {**_TEXT, "is_toggleable": False} for level in (1, 2, 3, 4)},
    "bulleted_list_item": _TEXT,
    "numbered_list_item": _TEXT,
    "to_do": {**_TEXT, "checked": False},
    "toggle": _TEXT,
    "quote": _TEXT,
    "callout": {**_TEXT, "icon": None},
    "code": {"rich_text": _REQUIRED, "language": _REQUIRED, "caption": ()},
    "equation": {"expression": _REQUIRED},
    "bookmark": {"url": _REQUIRED, "caption": ()},
    "divider": {},
    "table": {"table_width": _REQUIRED, "has_column_header": False, "has_row_header": False},
    "table_row": {"cells": _REQUIRED},
    "synced_block": {"synced_from": _REQUIRED},
    "tab": {},  # Each paragraph in it names one tab, and holds that tab's content.
}
_CHILDLESS_TYPES = ("code", "equation", "bookmark", "divider", "table_row")


def draft_blocks(children: Field, parent: Node, context: Context) -> list[Node]:
    """Check a request's `children` and build them, not yet attached to `parent`."""
    blocks = _draft_level(children, parent, context, depth=0)
    if _count(blocks) > MAX_BLOCKS:
        raise invalid(f"A request can hold at most {MAX_BLOCKS} blocks.")
    return blocks


def _count(blocks: list[Node]) -> int:
    return sum(1 + _count(block.children) for block in blocks)


def _draft_level(children: Field, parent: Node, context: Context, depth: int) -> list[Node]:
    if depth > MAX_NESTING:
        children.refuse("not present")
    items = children.array()
    if items and not _takes_children(parent):
        raise invalid("Block does not support children.")
    return [_draft_block(item, parent, context, depth) for item in items]


def _draft_block(item: Field, parent: Node, context: Context, depth: int) -> Block:
    kind, body = item.variant(BLOCK_TYPES, "object")
    body.only(*BLOCK_TYPES[kind], "children")
    block = Block(
        id=context.workspace.new_id(),
        parent=parent,
        created=context.stamp,
        edited=context.stamp,
        type=kind,
        content=changed_content(BLOCK_TYPES[kind], body, context.workspace),
    )
    _check_table_shape(block)
    if block.content.get("synced_from"):
        block.original = _original(body["synced_from"]["block_id"], context.workspace)
    if isinstance(parent, Block) and parent.type == "tab" and kind != "paragraph":
        raise invalid("Only paragraph blocks can be direct children of a tab block.")
    if body["children"].present or kind == "table":
        block.children = _draft_level(body["children"], block, context, depth + 1)
    return block


def _original(block_id: Field, workspace: Workspace) -> Block:
    block = workspace.find(Block, block_id)
    if block.type != "synced_block" or block.original:
        block_id.refuse("the id of an original synced block")
    return block


def _takes_children(node: Node) -> bool:
    if isinstance(node, Block):
        if node.original:
            return False
        return node.type not in _CHILDLESS_TYPES and node.content.get("is_toggleable", True)
    return isinstance(node, Page)


def _check_table_shape(block: Block) -> None:
    width = block.parent.content.get("table_width") if isinstance(block.parent, Block) else None
    cells = len(block.content["cells"]) if block.type == "table_row" else None
    if cells != width:
        raise invalid("Number of cells in table row must match the table width of the parent.")


def changed_content(content: Json, body: Field, workspace: Workspace) -> Json:
    return {
        key: _parse_entry(key, body[key], workspace)
        if body[key].present or old is _REQUIRED
        else old
        for key, old in content.items()
    }


def _parse_entry(key: str, field: Field, workspace: Workspace) -> object:
    match key:
        case "rich_text" | "caption":
            return parse_rich_text(field, workspace)
        case "cells":
            return [parse_rich_text(cell, workspace) for cell in field.array()]
        case "synced_from" if field.value is None:
            return None
        case "synced_from":
            return {"type": "block_id", "block_id": field.variant(("block_id",))[1].id()}
        case "color":
            return field.choice(TEXT_COLORS)
        case "icon":
            return parse_icon(field)
        case "url":
            return field.link()
        case "language" | "expression":
            return field.string(MAX_EQUATION)
        case "table_width":
            return field.integer(1, MAX_ITEMS)
        case _:
            return field.boolean()


def render_content(block: Block) -> Json:
    return {key: _render_entry(key, value) for key, value in block.content.items()}


def _render_entry(key: str, value: Any) -> object:
    if key in ("rich_text", "caption"):
        return render_rich_text(value)
    if key == "cells":
        return [render_rich_text(cell) for cell in value]
    return deepcopy(value)
