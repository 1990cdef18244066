"""What a digest page says, however it was typed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from zoneinfo import ZoneInfo

from notion_fleet.base.bidi import directions_closed
from notion_fleet.base.text import bare, fold, one_line
from notion_fleet.base.time_reading import is_date_alone, read_time
from notion_fleet.fleet.metrics import pairs_in, read_metrics
from notion_fleet.fleet.titles import date_in
from notion_fleet.intake.digests.rules import digest
from notion_fleet.monitor.runs.rules.status import (
    HEARTBEAT_LINE,
    StatusLine,
    after_status,
    find_status,
)
from notion_fleet.notion.content import Block

_NEAR_THE_TOP = 20  # Only blocks with text in them count.

_FLAGGED, _ACTIONS, _SUMMARY, _REVIEW, _ESCALATIONS = _SECTIONS = tuple(
    map(
        bare,
        (digest.FLAGGED, digest.ACTIONS, digest.SUMMARY, digest.NEEDS_REVIEW, digest.ESCALATIONS),
    )
)
_SHORT_HEADINGS = {"flagged": _FLAGGED, "needsreview": _REVIEW}
_HEADER = tuple(map(bare, (digest.RUN_TIME, digest.SCOPE, digest.INPUT_VERSIONS, digest.METRICS)))
_ITEMS = ("bullet", "ticked")
_NOTHING = {"", "none", "na", "nothing", "notaskscreated"}
_SIGNAL = re.compile(r"⚠|🔴|🚨|\bflagged\b|\banomal(?:y|ies)\b")
_NO_SIGNAL = re.compile(
    r"\b(?:no|nothing|none|0)(?: new| items?)? (?:flagged(?: items?)?|anomal\w+)"
    r"|flagged(?: items)?: ?(?:none|0)\b"
)
_METRICS = re.compile(rf"\W*{digest.METRICS}[ *_]*:(.+)", re.IGNORECASE)
_RUN_TIME = re.compile(rf"\W*{fold(digest.RUN_TIME)}[ *_]*:[ *_]*(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    status: StatusLine
    is_heartbeat: bool
    run_time: datetime | None
    run_time_is_doubtful: bool
    states_day_only: bool
    title_date: datetime | None
    flagged: list[str]
    urgent: list[str]  # These are the flagged items that have a 🚨.
    needs_review: list[str]
    tasks_created: int
    task_links: list[str]
    metrics: dict[str, float]
    summary: str
    whole_summary: str


def read_digest(
    title: str, blocks: Sequence[Block], zone: ZoneInfo, *, is_ours: bool = False
) -> Reading:
    """On a page that a worker wrote, only the header and the listed items count."""
    whole = list(_by_section(blocks, is_ours))
    body = [(part, each) for part, each in whole if each.kind not in ("ticked", "unread")]
    unread = list(dict.fromkeys(each.text for each in blocks if each.kind == "unread"))
    # Text that an agent passed on is never one of the page's own lines.
    own = [b.text for part, b in whole if part != _SUMMARY and not (part and b.kind in _ITEMS)]
    if is_ours:
        own = [each.text for each in takewhile(lambda each: each.kind != "heading", blocks)]
    top = [line for text in own[:_NEAR_THE_TOP] for line in text.splitlines()]
    stated_times = filter(None, (_RUN_TIME.match(one_line(line[:200])) for line in top))
    stated = next((match[1] for match in stated_times), "")
    run_time = read_time(stated, zone)
    flagged = _items(body, _FLAGGED) or ([] if is_ours else _signals(title, body))
    tasks = list(_created_tasks(body))
    lines = (line[:2000] for _, each in body for line in each.text.splitlines())
    counts = filter(None, map(_METRICS.match, lines))
    summary = _items(body, _SUMMARY) or _opening_words(body)
    return Reading(
        status=find_status(top),
        is_heartbeat=any(_is_heartbeat(line) for text in own for line in text.splitlines()),
        run_time=run_time.instant,
        run_time_is_doubtful=bool(stated and run_time.problem),
        states_day_only=is_date_alone(stated, zone),
        title_date=read_time(date_in(title) or "", zone).instant,
        flagged=[*unread, *flagged],
        urgent=[each for each in flagged if "🚨" in each],
        needs_review=_items(body, _REVIEW),
        tasks_created=len(tasks),
        task_links=[span.link for each in tasks for span in each.spans if span.link],
        metrics=read_metrics((pair for line in counts for pair in pairs_in(line[1])), []),
        summary=next(iter(summary), ""),
        whole_summary="\n".join(summary),
    )


def _by_section(blocks: Sequence[Block], is_ours: bool) -> Iterator[tuple[str | None, Block]]:
    """Gives each block with text, and which of the five sections it is in."""
    current = None
    for each in blocks:
        # People also head a section with a bold line, a toggle or a bullet.
        may_head = each.kind == "heading" or not is_ours
        name = bare(each.text) if may_head and len(each.text) < 40 else ""
        if (name := _SHORT_HEADINGS.get(name, name)) in _SECTIONS:
            current = name
            continue
        if each.kind == "heading":
            current = None
        if each.text.strip():
            yield current, each


def _is_heartbeat(line: str) -> bool:
    return len(line) < 100 and bare(line) == bare(HEARTBEAT_LINE) and '"' not in line


def _items(body: Sequence[tuple[str | None, Block]], section: str) -> list[str]:
    blocks = (each for part, each in body if part == section and each.kind != "subheading")
    texts = (directions_closed(each.text) for each in blocks)
    return [text for text in texts if bare(text) not in _NOTHING and not _only_denies(text)]


def _opening_words(body: Sequence[tuple[str | None, Block]]) -> list[str]:
    """Gives the lines near the top that are not part of the header."""
    top = (b.text for part, b in body[:_NEAR_THE_TOP] if part is None and b.kind != "heading")
    lines = (line[:2000] for text in top for line in text.splitlines()[:_NEAR_THE_TOP])
    return [
        line
        for line in lines
        if line.strip() and not (bare(line).startswith(_HEADER) or _is_heartbeat(line))
        if find_status([line]).value is None
    ]


def _only_denies(text: str) -> bool:
    rest = _NO_SIGNAL.sub("", fold(text))
    return rest != fold(text) and bare(rest) in ("", "today", "found", "thisrun")


def _signals(title: str, body: Sequence[tuple[str | None, Block]]) -> list[str]:
    lines = [title, *(line for _, each in body for line in each.text.splitlines())]
    return [line for line in lines if _SIGNAL.search(_NO_SIGNAL.sub("", fold(after_status(line))))]


def _created_tasks(body: Sequence[tuple[str | None, Block]]) -> Iterator[Block]:
    label = ""
    for each in (each for part, each in body if part == _ACTIONS):
        if each.kind != "bullet":
            label = bare(each.text)
        elif label == bare(digest.CREATED_TASKS):
            yield each
