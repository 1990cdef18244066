"""The one way in which the stored fleet is replaced."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from notion_fleet.base.times import HISTORY
from notion_fleet.fleet.file import carry_identities, default_fleet_text, parse_fleet
from notion_fleet.fleet.model import Fleet
from notion_fleet.fleet.records import AppliedFleet, RetiredAgent
from notion_fleet.runtime import Invocation, fleet_of
from notion_fleet.upkeep.fleet_changes.agent_state import after_change, before_change

_RETIRED_KEPT = 1000


@dataclass(frozen=True)
class StoredFleet:
    """The fleet as the table holds it now, which may be newer than a container's cached one."""

    record: AppliedFleet | None  # This is None while the default fleet is in force.
    fleet: Fleet

    @classmethod
    def read(cls, invocation: Invocation) -> Self:
        record = invocation.store.get(AppliedFleet.at())
        return cls(record, fleet_of(record))

    @property
    def text(self) -> str:
        return self.record.text if self.record else default_fleet_text()

    def successor(self, invocation: Invocation, text: str) -> AppliedFleet:
        """Gives the record that would replace this one. Raises InvalidFleet."""
        return AppliedFleet(
            text=text,
            identities=carry_identities(self.fleet, parse_fleet(text), invocation.now),
            applied_at=invocation.now,
            edits=self.record.edits if self.record else (),
            last_edit=self.record.last_edit if self.record else 0,
            edit_series=self.record.edit_series if self.record else "",
            revision=self.record.revision if self.record else None,
        )

    def replace_with(self, invocation: Invocation, record: AppliedFleet) -> None:
        """Raises Conflict if the fleet has changed since it was read."""
        before_change(replace(invocation, fleet=self.fleet), fleet_of(record))
        record.retired = self._retired_by(record, invocation.now)
        invocation.store.commit(record)
        invocation.runtime.expire_fleet()
        after_change(replace(invocation, fleet=fleet_of(record)), self.fleet)

    def _retired_by(self, record: AppliedFleet, now: datetime) -> tuple[RetiredAgent, ...]:
        """Gives the agents that it removes, and those removed earlier whose history is kept."""
        if self.record is None:  # Nobody chose the default fleet's agents.
            return ()
        retired = [each for each in self.record.retired if now - each.retired_at < HISTORY]
        retired += [
            RetiredAgent(
                id=agent.id,
                name=agent.name,
                database=agent.database,
                credits_per_run=agent.credits_per_run,
                retired_at=now,
            )
            for agent in self.fleet.agents
        ]
        staying = {identity.id for identity in record.identities.values()}
        return tuple(each for each in retired if each.id not in staying)[-_RETIRED_KEPT:]
