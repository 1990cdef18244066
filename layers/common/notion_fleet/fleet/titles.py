"""Digest titles, written and read."""

from datetime import date
from functools import lru_cache

import regex

from notion_fleet.base.text import EMOJI, one_line

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = (
    r"\d{4}[\p{Dash}/.]\d\d?[\p{Dash}/.]\d\d?"
    r"|\d\d?[/.]\d\d?[/.]\d{4}"
    rf"|{_MONTH} \d\d?,? \d{{4}}"
    rf"|\d\d?\.? {_MONTH} \d{{4}}"
)
_TITLE = regex.compile(
    rf"(?:[\d#*]\ufe0f?\u20e3)?[{EMOJI}\U000e0020-\U000e007f ]*+(?P<type>.+?)"
    rf"(?P<error>(?: ?\p{{Dash}})? ERROR)? ?\p{{Dash}}+ ?(?P<date>{_DATE})",
    regex.IGNORECASE,
)
_LONGEST_TITLE = 200
_REPORT = "📈 Fleet report, week to "


def digest_title(emoji: str, digest_type: str, day: date, *, is_error: bool) -> str:
    return f"{digest_type} ERROR — {day}" if is_error else f"{emoji} {digest_type} — {day}"


def report_title(last_day: date) -> str:
    return f"{_REPORT}{last_day}"


def is_report_title(title: str) -> bool:
    return title.startswith(_REPORT)


def digest_type_in(title: str) -> str | None:
    """Gives the digest type that a title names, if the title has a digest's form."""
    match = _match(title)
    return match["type"] if match else None


def date_in(title: str) -> str | None:
    match = _match(title)
    return match["date"] if match else None


@lru_cache(maxsize=1024)  # Each rule that looks at a run asks again.
def is_error_titled(title: str) -> bool:
    match = _match(title)
    return is_alarm(title) or bool(match and match["error"])


def is_alarm(text: str) -> bool:
    return text.lstrip().startswith(("⚠", "❌"))


def _match(title: str) -> regex.Match[str] | None:
    title = one_line(title)
    return _TITLE.fullmatch(title) if len(title) <= _LONGEST_TITLE else None
