"""An accepted handoff, as start-agent-run and list-handoffs give it."""

from collections.abc import Sequence

from pydantic import Field

from notion_fleet.base.links import is_url
from notion_fleet.contract.worker import Instant, Output
from notion_fleet.outbox.delivery import pages_of
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs import following
from notion_fleet.teamwork.handoffs.records import StoredHandoff
from notion_fleet.teamwork.handoffs.rules.progress import State


class AcceptedHandoff(Output):
    source_agent: str
    target_agent: str
    escalation_reason: str | None = Field(description="Null if it is personal and you are not.")
    item_key: str | None = Field(description="Null likewise.")
    source_digest_url: str | None
    task_url: str | None
    handed_at: Instant
    state: State | None = Field(
        description="seen: a run was given it. done: one has finished. Null if it is for a person."
    )

    @classmethod
    def list_of(
        cls, invocation: Invocation, handoffs: Sequence[StoredHandoff]
    ) -> list["AcceptedHandoff"]:
        tasks = pages_of(
            invocation.store, (each.hop.task.delivery_id for each in handoffs if each.hop.task)
        )

        summaries = following.targets_summaries(invocation, handoffs)

        def shown(stored: StoredHandoff) -> AcceptedHandoff:
            hop, may_read = (
                stored.hop,
                invocation.may_read(stored.hop.source, stored.hop.at, stored.written_in),
            )
            task = tasks.get(hop.task.delivery_id) if hop.task else None
            target = invocation.fleet.by_id(hop.target)
            source = following.source_of(invocation, stored) or None
            return cls(
                source_agent=invocation.fleet.name_of(hop.source),
                target_agent=target.name if target else stored.target_name,
                escalation_reason=stored.reason if may_read else None,
                item_key=stored.item_key if may_read else None,
                source_digest_url=source if may_read or is_url(source or "") else None,
                task_url=task.url if task else None,
                handed_at=hop.at,
                state=following.state(invocation, stored, summaries),
            )

        return list(map(shown, handoffs))
