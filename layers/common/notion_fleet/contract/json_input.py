"""Reading a caller's JSON: checking its limits, and removing what Notion cannot store."""

import json
import math
import re
from contextlib import suppress
from typing import Any

from notion_fleet.base.errors import InvalidRequest, TooLarge
from notion_fleet.base.syntax import json_cause

MAX_BODY_BYTES = 256 * 1024
MAX_DEPTH = 32

_HALF_A_PAIR = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep; flatten it."


def check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise TooLarge(
            f"The body is {size:,} bytes and the limit is {MAX_BODY_BYTES:,} (256 KiB). "
            "Shorten it, or link to the long parts."
        )


def read_json(text: str | bytes, warnings: list[str]) -> Any:
    """Raises ValueError, with the cause, if it is not JSON."""
    try:
        # Not strict, since models put real line breaks inside strings.
        return cleaned(json.loads(text, strict=False), warnings)
    except json.JSONDecodeError as error:
        cause = json_cause(error.doc, error.pos) or error.msg.removesuffix(" at")
        raise ValueError(f"{cause} (line {error.lineno}, column {error.colno})") from None
    except RecursionError:
        raise InvalidRequest(_TOO_DEEP) from None


def unquoted(sent: Any, warnings: list[str]) -> Any:
    """Parses a list or an object that was sent as a JSON string, and leaves anything else."""
    if isinstance(sent, str) and sent.lstrip().startswith(("[", "{", "null")):
        with suppress(ValueError):
            return read_json(sent, warnings)
    return sent


def why_not_json(sent: object) -> str | None:
    """Says why a string that looks like a list or an object is not valid JSON."""
    if isinstance(sent, str) and sent.lstrip().startswith(("[", "{", "```")):
        try:
            read_json(sent, [])
        except ValueError as error:
            return str(error)
    return None


def cleaned(value: Any, warnings: list[str], depth: int = 1) -> Any:
    match value:
        case dict() | list() if depth > MAX_DEPTH:
            raise InvalidRequest(_TOO_DEEP)
        case dict():
            return {cleaned(k, warnings): cleaned(v, warnings, depth + 1) for k, v in value.items()}
        case list():
            return [cleaned(each, warnings, depth + 1) for each in value]
        case str() if _HALF_A_PAIR.search(value):
            warnings.append("Half of an emoji (a lone surrogate) was left out of the text.")
            return _HALF_A_PAIR.sub("", value)
        case float() if not math.isfinite(value):
            raise InvalidRequest("A number is NaN or too large for JSON; send null or a string.")
    return value
