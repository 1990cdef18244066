"""Marks of how an agent stood when a person made a choice, so that none overwrites a newer one."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated

from pydantic import Field

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import fingerprint

Mark = Annotated[
    str | None, Field(max_length=100, description="For the dashboard: what its page showed.")
]


def pause_mark(since: datetime | None = None, until: datetime | None = None) -> str:
    return fingerprint(_second(since), _second(until))


def problems_mark(problems: Iterable[tuple[str, datetime]], known_until: datetime | None) -> str:
    """Changes when a problem opens, closes or is acknowledged, but not when one only recurs."""
    return fingerprint(sorted((kind, _second(at)) for kind, at in problems), _second(known_until))


def require_unchanged(subject: str, sent: str | None, current: str) -> None:
    if sent not in (None, current):
        raise InvalidRequest(f"if_unchanged: {subject} has changed since, so nothing was done.")


def _second(instant: datetime | None) -> int:
    """Replies give whole seconds."""
    return int(instant.timestamp()) if instant else 0
