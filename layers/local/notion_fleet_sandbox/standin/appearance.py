"""Colours, icons, covers and page addresses."""

import re

import regex

from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Json

_HUES = ("gray", "brown", "orange", "yellow", "green", "blue", "purple", "pink", "red")
OPTION_COLORS = ("default", *_HUES)
TEXT_COLORS = (*OPTION_COLORS, *(f"{color}_background" for color in OPTION_COLORS))

# Notion's own list is unpublished. This takes any one picture, flag or keycap.
_EMOJI = regex.compile(r"(?=\p{Extended_Pictographic}|\p{Regional_Indicator}{2}|.\uFE0F?\u20E3)\X")


def parse_icon(field: Field) -> Json | None:
    return _parse_picture(field, "emoji", "external")


def parse_cover(field: Field) -> Json | None:
    return _parse_picture(field, "external")


def _parse_picture(field: Field, *kinds: str) -> Json | None:
    if not field.filled:
        return None
    kind, picture = field.variant(kinds)
    if kind == "external":
        picture.only("url")
        return {"type": kind, kind: {"url": picture["url"].link()}}
    if not _EMOJI.fullmatch(picture.string()):
        picture.refuse("an emoji")
    return {"type": kind, kind: picture.value}


def address(node_id: str, title: str = "") -> str:
    words = re.findall(r"[A-Za-z0-9]+", title[:100])
    return "https://app.notion.com/p/" + "-".join([*words, node_id.replace("-", "")])
