"""Snapshots: data that one agent publishes and others read, through a gate on its age."""

import json
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue

from notion_fleet.base.text import quoted
from notion_fleet.base.times import day_of, hours_between, show_time
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.intake.digests.rules.digest import run_time_line
from notion_fleet.monitor.runs.rules.status import StatusValue, status_line
from notion_fleet.notion.content import block, paragraph
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.outbox.rules import NewPage
from notion_fleet.teamwork.upstream.rules import UpstreamStatus

MAX_AGE_HOURS = 48

_TITLE_START = "📸 Snapshot: "
_INDENT_UP_TO = 20_000  # This is in characters. Indenting deeply nested data multiplies its size.


class Publication(Value):
    status: StatusValue
    at: datetime
    content: str  # This is a fingerprint of its status, data and day.
    delivery_id: str


class Snapshot(Value):
    name: str
    owner_id: str
    latest: Publication
    data: JsonValue = None
    data_at: datetime | None = None  # This is None while every publication has failed.
    # This is the database of the agent that wrote the data.
    written_in: DigestDatabase | None = None

    def after(self, publication: Publication, data: JsonValue, by: Agent) -> "Snapshot":
        if publication.status == "failed":
            return self.but(latest=publication)
        return self.but(
            latest=publication, data=data, data_at=publication.at, written_in=by.database
        )


@dataclass(frozen=True)
class SnapshotVerdict:
    status: UpstreamStatus
    doubt: str | None  # This is a clause for the notice, or None if the data can be trusted.
    snapshot: Snapshot | None = None
    age_hours: float | None = None  # This is the age of the data.


def judge_snapshot(
    name: str, snapshot: Snapshot | None, fleet: Fleet, now: datetime, max_age_hours: float
) -> SnapshotVerdict:
    called = f"the {quoted(name)} snapshot"
    if snapshot is None:
        return SnapshotVerdict("not_found", f"{called} has never been published")
    latest = snapshot.latest
    when = show_time(latest.at, fleet.tz)
    age = hours_between(snapshot.data_at, now) if snapshot.data_at else None
    is_stale = hours_between(latest.at, now) > max_age_hours

    doubt = None
    if latest.status == "failed":
        left = "there is no data" if age is None else f"the last good data is {age:.1f} hours old"
        doubt = f"{called} failed at {when}, and {left}"
    elif is_stale:
        doubt = f"{called} of {when} is {age:.1f} hours old, so it may be out of date"
    elif latest.status == "partial":
        doubt = f"{called} of {when} is partial, so its data may be incomplete"
    return SnapshotVerdict("stale" if is_stale else latest.status, doubt, snapshot, age)


def snapshot_page(
    agent: Agent, name: str, status: StatusValue, data: JsonValue, fleet: Fleet, now: datetime
) -> NewPage:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    if len(text) <= _INDENT_UP_TO:
        text = json.dumps(data, ensure_ascii=False, indent=2)
    kept = [paragraph("Readers still get the last good data, marked as failed.")]
    return NewPage(
        database=agent.database,
        title=f"{_TITLE_START}{name} — {day_of(now, fleet.tz)}",
        blocks=(
            paragraph(status_line("snapshot", status)),
            run_time_line(now, fleet),
            paragraph(f"Published by: {agent.name}"),
            *(kept if status == "failed" else []),
            *([] if data is None else [block("code", text)]),
        ),
    )


def is_snapshot_title(title: str) -> bool:
    return title.startswith(_TITLE_START)
