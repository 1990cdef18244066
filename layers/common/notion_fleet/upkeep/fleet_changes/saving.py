"""The one way in which the stored fleet is replaced."""

from dataclasses import dataclass, replace
from typing import Self

from notion_fleet.fleet.file import carry_identities, parse_fleet
from notion_fleet.fleet.keys import ApiKey
from notion_fleet.fleet.model import Fleet
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.runtime import Invocation, fleet_of
from notion_fleet.upkeep.fleet_changes.agent_state import before_change
from notion_fleet.upkeep.fleet_changes.keys import list_keys


@dataclass(frozen=True)
class StoredFleet:
    """The fleet as the table holds it now, which may be newer than a container's cached one."""

    record: AppliedFleet | None  # none while the default fleet is in force
    fleet: Fleet
    keys: list[ApiKey]

    @classmethod
    def read(cls, invocation: Invocation) -> Self:
        # The keys are read first, so that none belongs to an agent newer than the fleet.
        keys = list_keys(invocation.store)
        record = invocation.store.get(AppliedFleet.at())
        return cls(record, fleet_of(record), keys)

    def successor(self, invocation: Invocation, text: str) -> AppliedFleet:
        """The record that would replace this one. Raises InvalidFleet."""
        return AppliedFleet(
            text=text,
            identities=carry_identities(self.fleet, parse_fleet(text), invocation.now),
            applied_at=invocation.now,
            revision=self.record.revision if self.record else None,
        )

    def replace_with(self, invocation: Invocation, record: AppliedFleet) -> None:
        """Raises Conflict if the fleet has changed since it was read."""
        before_change(replace(invocation, fleet=self.fleet), fleet_of(record))
        # A newcomer may get the name, and so the id, of an agent that was removed earlier.
        for key in self.keys:
            if key.agent_id and not key.revoked_at and not self.fleet.by_id(key.agent_id):
                key.revoked_at = invocation.now
                invocation.store.commit(key)
        invocation.store.commit(record)
        invocation.runtime.forget()
