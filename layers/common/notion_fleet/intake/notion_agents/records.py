from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from notion_fleet.base.store.record import Record


class Seen(NamedTuple):
    edited: str
    status: str


class NotionAgentsState(Record):
    """Its ids are Notion's."""

    pk = "NOTION-AGENTS"
    read_at: datetime | None = None  # Notion last answered then.
    failing_since: datetime | None = None
    read_from: datetime | None = None  # The sessions that changed since then are yet to be read.
    ids: list[str] = Field(default_factory=list)  # This record holds for these agents.
    # At `read_at`: "active", or why it is not.
    statuses: dict[str, str] = Field(default_factory=dict)
    # "asked" is stored before the call, so that a crash cannot make us forget that it was we.
    disabled: dict[str, Literal["asked", "done"]] = Field(default_factory=dict)
    # These are the subjects that have been told.
    told_unknown: list[str] = Field(default_factory=list)
    # This has each agent's last run, as of when we last checked that its sessions are shown.
    last_runs: dict[str, str] = Field(default_factory=dict)
    edits: dict[str, Seen] = Field(default_factory=dict)
