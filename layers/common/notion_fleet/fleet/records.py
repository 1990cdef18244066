"""The fleet in force. The operator's fleet.toml is a copy of it."""

from datetime import datetime
from typing import Literal

from notion_fleet.base.store.record import Record
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Identity

Editor = Literal["the dashboard", "a ping"]


class Edit(Value):
    """The latest change to one agent that did not come from a file. `apply` must not undo it."""

    number: int  # counts the fleet's edits; a pulled file names the last one that it holds
    by: Editor
    names: tuple[str, ...]  # the agent's name, and then its earlier ones
    earlier_entries: tuple[str, ...]  # the fingerprints of the entries that edits have replaced


class AppliedFleet(Record):
    pk = "FLEET"
    text: str
    identities: dict[str, Identity]
    applied_at: datetime
    edits: tuple[Edit, ...] = ()  # oldest first
    edit_count: int = 0
