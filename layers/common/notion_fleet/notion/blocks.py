"""Blocks and rich text, to and from Notion's JSON."""

import json
import re
from collections.abc import Iterable

from notion_fleet.base.time_reading import UNTIL
from notion_fleet.notion.api import Json
from notion_fleet.notion.content import Block, BlockKind, Span, block, fitted

BLOCKS_PER_REQUEST = 100
_BYTES_PER_REQUEST = 400_000  # Notion takes 500 KB, and a page's columns need room too.

_TYPES: dict[BlockKind, str] = {
    "paragraph": "paragraph",
    "heading": "heading_2",
    "subheading": "heading_3",
    "bullet": "bulleted_list_item",
    "code": "code",
}
_KINDS: dict[str, BlockKind] = {
    **{type_: kind for kind, type_ in _TYPES.items()},
    "heading_1": "heading",
    "numbered_list_item": "bullet",
    "to_do": "bullet",
}


def first_batch(blocks: Iterable[Block]) -> list[Block]:
    """Gives as many blocks from the start as one request can carry."""
    batch: list[Block] = []
    size = 0
    for each in blocks:
        size += len(json.dumps(block_json(each), ensure_ascii=False).encode())
        if len(batch) == BLOCKS_PER_REQUEST or (batch and size > _BYTES_PER_REQUEST):
            break
        batch.append(each)
    return batch


def block_json(each: Block) -> Json:
    content: Json = {"rich_text": [_span_json(span) for span in each.spans]}
    if each.kind == "code":
        content["language"] = "json"
    return {"type": _TYPES[each.kind], _TYPES[each.kind]: content}


def text_json(text: str) -> list[Json]:
    return [_span_json(span) for span in next(fitted([block("paragraph", text)])).spans]


def read_block(answer: Json) -> Block:
    if answer["type"] == "table_row":
        return block(
            "bullet", " — ".join(filter(None, map(read_text, answer["table_row"]["cells"])))
        )
    rich_text = answer[answer["type"]].get("rich_text", [])
    is_ticked = answer["type"] == "to_do" and answer["to_do"].get("checked")
    return Block(
        "ticked" if is_ticked else _KINDS.get(answer["type"], "paragraph"),
        tuple(map(_read_span, rich_text)),
    )


def read_text(rich_text: Iterable[Json]) -> str:
    return "".join(_read_span(each).text for each in rich_text)


def read_date(value: Json) -> str:
    """A time with no offset is in the date's own `time_zone`."""
    zone = f" ({value['time_zone']})" if value.get("time_zone") else ""
    ends = filter(None, (value["start"], value.get("end")))
    return UNTIL.join(each + zone if re.search(r"T[\d:.]+$", each) else each for each in ends)


def _span_json(span: Span) -> Json:
    if span.user:
        return {"type": "mention", "mention": {"type": "user", "user": {"id": span.user}}}
    link = {"link": {"url": span.link}} if span.link else {}
    return {"type": "text", "text": {"content": span.text, **link}}


def _read_span(answer: Json) -> Span:
    mention = answer.get("mention", {})
    text = answer["plain_text"]
    if "date" in mention:  # People type a date, and Notion turns it into a mention.
        text = read_date(mention["date"])
    return Span(text, answer.get("href"), mention.get("user", {}).get("id"))
