"""The fleet in force. The operator's fleet.toml is a copy of it."""

from datetime import datetime
from typing import Literal

from notion_fleet.base.store.record import Record
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Agent, Identity
from notion_fleet.notion.layouts import DigestDatabase


class RetiredAgent(Value):
    """An agent that was removed, kept so that its history can be named and priced."""

    id: str
    name: str
    database: DigestDatabase
    credits_per_run: float | None
    retired_at: datetime

    def as_agent(self) -> Agent:
        fields = self.model_dump(include={"name", "database", "credits_per_run"})
        return Agent(**fields, suspended=True).known_as(Identity(id=self.id))


Editor = Literal["the dashboard", "a ping"]


class Edit(Value):
    """The latest change to one agent that did not come from a file. `apply` must not undo it."""

    number: int  # It rises with each edit, and a pulled file names the last one that it holds.
    by: Editor
    names: tuple[str, ...]  # The agent's name is first, and its earlier names follow.
    # These are the fingerprints of the entries that edits have replaced.
    earlier_entries: tuple[str, ...]


class AppliedFleet(Record):
    pk = "FLEET"
    text: str
    identities: dict[str, Identity]
    applied_at: datetime
    edits: tuple[Edit, ...] = ()  # The oldest is first.
    last_edit: int = 0
    edit_series: str = ""  # It is random, so that another fleet's file has seen none of these.
    retired: tuple[RetiredAgent, ...] = ()
