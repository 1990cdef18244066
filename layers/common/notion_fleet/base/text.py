"""Comparing, shortening and recognising the text that people and models send."""

import hashlib
import json
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

import regex

from notion_fleet.base.bidi import directions_closed

EMOJI = r"\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\u200d\u20e3\ufe0e\ufe0f"
_ONE_EMOJI = regex.compile(
    r"(?=\p{Extended_Pictographic}|\p{Regional_Indicator}{2}|[\d#*]\ufe0f?\u20e3)\X"
)


def one_line(text: str) -> str:
    return " ".join(text.split())


def fold(text: str) -> str:
    """Gives the form in which texts are compared when case and spacing do not matter."""
    return one_line(unicodedata.normalize("NFC", text)).casefold()


def bare(text: str) -> str:
    """Letters and digits alone, so that `🔴 High` is `high` and `Home Docs` is `home_docs`."""
    return "".join(filter(str.isalnum, fold(text)))


def clip(text: str, limit: int) -> str:
    """Shortens the text, and closes its direction controls so that other words can follow."""
    return directions_closed(text if len(text) <= limit else text[: limit - 1] + "…")


def is_blank(text: str) -> bool:
    return all(each.isspace() or unicodedata.category(each) == "Cf" for each in text)


def quoted(text: str) -> str:
    """Makes a caller's text fit to stand inside a message."""
    return f'"{clip(one_line(text), 80)}"'


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def is_emoji(text: str) -> bool:
    return len(text) <= 16 and _ONE_EMOJI.fullmatch(text) is not None


def closest(name: str, known: Iterable[str], cutoff: float = 0.0) -> list[str]:
    by_folded = {fold(each): each for each in known}
    return [by_folded[m] for m in get_close_matches(fold(name[:200]), by_folded, cutoff=cutoff)]


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:24]


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def utf16_chunks(text: str, limit: int) -> Iterator[str]:
    """Pieces of at most `limit` UTF-16 units, the way Notion counts, with no emoji cut in half."""
    start = 0
    while start < len(text):
        units = text[start : start + limit].encode("utf-16-le")[: 2 * limit]
        chunk = units.decode("utf-16-le", errors="ignore")
        yield chunk
        start += len(chunk)
