"""What the operator has been told of spending."""

from datetime import datetime

from pydantic import Field

from notion_fleet.base.store.record import Record
from notion_fleet.monitor.costs.rules.budget import BudgetState

WHOLE_FLEET = "#fleet"  # No agent has this id.


class SpendingWatch(Record):
    pk, sk = "SPENDING", "{agent_id}"
    agent_id: str
    budget: BudgetState | None = None
    last_seen: dict[str, datetime] = Field(default_factory=dict)  # These are by kind of runaway.
    costliest: float = 0  # This is the cost of the dearest run that the last alert named.
    told: list[tuple[datetime, str]] = Field(default_factory=list)  # The briefing repeats these.
