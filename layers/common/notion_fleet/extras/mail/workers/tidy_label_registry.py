from collections.abc import Sequence
from datetime import timedelta

from pydantic import Field

from notion_fleet.base.errors import NotSetUp
from notion_fleet.base.text import counted, fingerprint
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Output, Queueable, worker
from notion_fleet.extras.mail.label_registry import read_labels
from notion_fleet.extras.mail.records import RoutingDay
from notion_fleet.extras.mail.rules.labels import ACTIVE, EXPIRED, PENDING, LabelRow, LabelRules
from notion_fleet.extras.mail.settings import LabelSettings
from notion_fleet.outbox.delivery import send
from notion_fleet.outbox.rules import Edit, Edits
from notion_fleet.runtime import Invocation


class Request(Input):
    dry_run: bool = Field(False, description="Report, and change nothing.")


class Duplicate(Output):
    label: str
    page_urls: list[str]


class Reply(Queueable):
    expired: list[str] = Field(description="Pending labels that no mail has had for 30 days.")
    duplicates: list[Duplicate]
    unused_rules: list[str] = Field(description="Active rules that no mail has had for 90 days.")


@worker(for_agents=False)
def tidy_label_registry(request: Request, invocation: Invocation) -> Reply:
    """Expire pending labels that no mail has any more; list duplicate and unused rules."""
    settings, today = (
        invocation.fleet.settings(LabelSettings),
        invocation.today,
    )
    pending_since, unused_since = (
        today - timedelta(days=days) for days in (settings.pending_days, settings.unused_days)
    )
    rules = LabelRules(read_labels(invocation.notion.database("label_registry")))
    days = invocation.store.query(RoutingDay.since(min(pending_since, unused_since)))
    last_seen = {label: tally.day for tally in days for label in tally.labels}

    expired = rules.unseen_since(PENDING, pending_since, last_seen)
    return Reply(
        queued=bool(expired) and not request.dry_run and not _expire(invocation, expired),
        expired=[row.label for row in expired],
        duplicates=[
            Duplicate(label=rows[0].label, page_urls=[row.page.url for row in rows])
            for rows in rules.duplicates()
        ],
        unused_rules=[row.label for row in rules.unseen_since(ACTIVE, unused_since, last_seen)],
    )


def _expire(invocation: Invocation, rows: Sequence[LabelRow]) -> bool:
    """Says whether Notion has the change yet."""
    columns = invocation.notion.database("label_registry").fresh_columns()
    if problems := columns.problems({"status": EXPIRED}):
        raise NotSetUp(f"No label can expire. {problems[0]}")
    write = Edits(
        database="label_registry",
        title=f"Expire {counted(len(rows), 'label')}",
        edits=tuple(
            Edit(page_id=row.page.id, cells={"status": EXPIRED}, was={"status": PENDING})
            for row in rows
        ),
    )
    delivery_id = fingerprint("expire", [(row.page.id, row.edited_at) for row in rows])
    return not send(invocation, delivery_id, write, None).queued
