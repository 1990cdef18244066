"""All that a route is told about the request it answers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from notion_fleet_sandbox.standin.agents import Agents
from notion_fleet_sandbox.standin.capabilities import Capability
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Stamp
from notion_fleet_sandbox.standin.switches import Switches
from notion_fleet_sandbox.standin.workspace import Workspace


class Version(StrEnum):
    """The API versions served, named for what each changed. They compare as dates."""

    DATA_SOURCES = "2025-09-03"
    IN_TRASH_ONLY = "2026-03-11"
    LEAN_QUERIES = "2026-12-01"


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    switches: Switches
    version: Version
    stamp: Stamp
    body: Field
    query: Mapping[str, list[str]]
    query_lag: timedelta
    capabilities: Collection[Capability]
    agents: Agents
    by_personal_token: bool

    @property
    def trash_keys(self) -> tuple[str, ...]:
        return ("in_trash",) if self.version >= Version.IN_TRASH_ONLY else ("in_trash", "archived")

    def asks_for_trash(self) -> bool | None:
        """Gives True to trash, False to restore, and None if the body says neither."""
        given = (self.body[key] for key in self.trash_keys if self.body[key].present)
        return next((field.boolean() for field in given), None)

    def page_size(self, asked: Field) -> int:
        size = asked.integer(1, 100) if asked.present else 100
        return self.workspace.random.randint(1, size) if self.switches.short_pages else size
