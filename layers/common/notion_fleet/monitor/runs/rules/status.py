"""Status lines. One table drives both writing and reading them."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import regex

from notion_fleet.base.text import EMOJI, fold

StatusType = Literal["sync", "snapshot", "report", "heartbeat"]
StatusValue = Literal["complete", "partial", "failed", "full_report", "stub"]

HEARTBEAT_LINE = "Heartbeat: no actionable items"


class _Wording(NamedTuple):
    emoji: str
    word: str
    severity: int
    also_typed_as: tuple[str, ...] = ()


_LABELS: dict[StatusType, str] = {
    "sync": "Sync",
    "snapshot": "Snapshot",
    "report": "Report",
    "heartbeat": "Sync",
}
_WITH_ERRORS = ("complete with errors", "completed with errors")
_WORDINGS: dict[StatusValue, _Wording] = {
    "complete": _Wording("✅", "Complete", 0, ("completed", "success", "ok")),
    "full_report": _Wording("✅", "Full report", 0, ("full_report",)),
    "partial": _Wording("⚠️", "Partial", 3, ("partially", "incomplete", *_WITH_ERRORS)),
    "stub": _Wording("⚠️", "Stub", 1),
    "failed": _Wording("❌", "Failed", 4, ("failure", "error", "complete failure")),
}
_UNREADABLE_SEVERITY = 2

_BY_WORD = {
    fold(word): value for value, w in _WORDINGS.items() for word in (w.word, *w.also_typed_as)
}
_BY_LABEL = {fold(label): type_ for type_, label in reversed(_LABELS.items())}
_BY_EMOJI: dict[str, StatusValue] = {
    **{w.emoji[0]: value for value, w in reversed(_WORDINGS.items())},
    "🟡": "partial",
    "🔴": "failed",
}
_DECORATION = rf"[{EMOJI} *_`]*+"
_LINE = regex.compile(
    r"(?P<lead>\W*+)(?P<label>(?:[\w&-]+ ){0,3})status[ *_]*[:\p{Dash}](?P<value>.*)"
)
_WORDS = "|".join(sorted(_BY_WORD, key=len, reverse=True))
_VALUE = regex.compile(
    rf"(?P<before>{_DECORATION})(?:(?P<word>{_WORDS})\b(?P<after>{_DECORATION}))?"
)
_BETWEEN_CHOICES = regex.compile(r",? or |[/|,]")


class StatusLine(NamedTuple):
    type: StatusType | None
    value: StatusValue | None


def status_line(status_type: StatusType, value: StatusValue) -> str:
    return f"{_LABELS[status_type]} Status: {_WORDINGS[value].emoji} {_WORDINGS[value].word}"


def is_failure(value: StatusValue | None) -> bool:
    return value in ("partial", "failed")


def severity(value: StatusValue | None) -> int:
    return _WORDINGS[value].severity if value else _UNREADABLE_SEVERITY


def read_status_value(text: str) -> StatusValue | None:
    """Reads the word and the emoji beside it. Where they disagree, the worse wins."""
    text = fold(text)
    if _is_unfilled_template(text):
        return None
    match = _VALUE.match(text)
    assert match  # Every part of the pattern is optional.
    said = _BY_WORD.get(match["word"])
    own_emoji = _WORDINGS[said].emoji if said else ""
    beside = match["before"] + (match["after"] or "") + ("❌" if text.endswith("❌") else "")
    shown = [_BY_EMOJI[each] for each in beside if each in _BY_EMOJI and each not in own_emoji]
    if said is None and match.end() < len(text):
        # A tick beside a word that we do not know ("✅ Not run") vouches for nothing.
        shown = [value for value in shown if is_failure(value)]
    return max([said, *shown] if said else shown, key=severity, default=None)


def _is_unfilled_template(text: str) -> bool:
    """Finds a line such as "✅ Complete / ⚠️ Partial / ❌ Failed", which is not a verdict."""
    choices = [_VALUE.fullmatch(each) for each in _BETWEEN_CHOICES.split(text.rstrip("."))]
    said = {_BY_WORD.get(choice["word"]) if choice else None for choice in choices}
    return len(said) > 1 and None not in said


def find_status(lines: Iterable[str]) -> StatusLine:
    """Gives the worst status line, preferring those with one of our own labels."""
    matches = filter(None, (_LINE.match(fold(line[:300])) for line in lines))
    found = [
        StatusLine(_BY_LABEL.get(match["label"].strip(" _")), _value_of(match)) for match in matches
    ]
    # A later line ("API status: ok") never vouches for a first one that we cannot read.
    others = [*found[:1], *(line for line in found if line.value)]
    candidates = [line for line in found if line.type] or others
    return max(candidates, key=lambda line: severity(line.value), default=StatusLine(None, None))


def after_status(line: str) -> str:
    """Gives what a line says besides its status, if it has one of ours."""
    match = _LINE.match(fold(line[:300]))
    value = _VALUE.match(match["value"]) if match else None
    return value.string[value.end("word") :] if value and value["word"] else line


def _value_of(line: regex.Match[str]) -> StatusValue | None:
    """An emoji before the label can only make it worse."""
    warnings = [each for each in line["lead"] if is_failure(_BY_EMOJI.get(each))]
    return read_status_value("".join(warnings) + line["value"])
