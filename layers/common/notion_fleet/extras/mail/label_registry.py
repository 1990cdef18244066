"""Reading the Label Registry, and proposing new labels in it."""

import secrets
from collections.abc import Iterator, Sequence
from datetime import timedelta

from notion_fleet.base.store.table import Store
from notion_fleet.base.text import fingerprint
from notion_fleet.extras.mail.records import LabelSecret
from notion_fleet.extras.mail.rules.labels import (
    EXPIRED,
    PENDING,
    ROLES,
    LabelRow,
    LabelRules,
    label_key,
)
from notion_fleet.fleet.model import Agent
from notion_fleet.notion.content import paragraph
from notion_fleet.notion.database import Database
from notion_fleet.notion.errors import NotionBlocked
from notion_fleet.outbox.delivery import enqueue, follow
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.outbox.rules import Edit, Edits, NewPage, NotionWrite
from notion_fleet.runtime import Invocation

_SECONDS_TO_PROPOSE = 6
_SHOWS_WITHIN = timedelta(minutes=10)


def read_labels(database: Database) -> list[LabelRow]:
    columns = database.columns()
    if not all(map(columns.find, ("status", "action"))):
        columns = database.fresh_columns()
    for role in ("status", "action"):
        if not columns.find(role):
            raise NotionBlocked(f"{columns.lacks(role)}. Add it, or name it in fleet.toml.")
    return [LabelRow.of(row) for row in database.all_rows(ROLES)]


def label_secret(store: Store, agent: Agent) -> str:
    """The secret is made when a personal agent first routes mail."""

    def get_or_make() -> str:
        stored = store.get(LabelSecret.at())
        if stored is None and agent.is_personal:
            store.commit(stored := LabelSecret(secret=secrets.token_hex(16)))
        return stored.secret if stored else ""

    return store.until_committed(get_or_make)


def propose(
    invocation: Invocation, agent: Agent, rules: LabelRules, labels: Sequence[str]
) -> list[str]:
    """Gives each label that is unknown or expired one pending row. Says which now have one."""
    if not labels:
        return []
    database = invocation.notion.database("label_registry")
    # A row that got the column's default status instead might count as approved.
    if problems := database.columns().problems({"status": PENDING}):
        invocation.warn(f"No label was proposed. {problems[0]}")
        return []
    writes = dict(_writes(database, agent, rules, labels))
    found = invocation.store.get_many(DeliveryRecord.at(delivery_id) for delivery_id in writes)
    notes, records = [], {}
    for delivery_id, (label, write) in writes.items():
        record = found[DeliveryRecord.at(delivery_id)]
        if record is None and agent.is_personal and isinstance(write, NewPage):
            # The note is queued first, so that no row lacks the page that explains it.
            notes.append(
                enqueue(
                    invocation, fingerprint(delivery_id), _note(agent, write.title, label), agent
                )
            )
        records[label] = record or enqueue(invocation, delivery_id, write, agent)
    briefly = invocation.with_notion_for(_SECONDS_TO_PROPOSE)
    for record in (*records.values(), *notes):
        if record.write and record.accepted_at >= invocation.now and follow(briefly, record).queued:
            break  # the five-minute schedule delivers the rest
    # If a row that was made long ago is missing, a person deleted it on purpose.
    return [
        label
        for label, record in records.items()
        if record.closed_at is None or invocation.now - record.closed_at < _SHOWS_WITHIN
    ]


def proposed_title(agent: Agent, rules: LabelRules, label: str) -> str:
    """The registry is a work database, so personal text stays out of it."""
    return rules.private_title(label) if agent.is_personal else label


def _note(agent: Agent, title: str, label: str) -> NewPage:
    text = f'To approve this label, set the row "{title}" of the Label Registry to Active.'
    return NewPage(
        database=agent.database,
        title=f"🏷️ {title}: {label}",
        is_title_private=True,
        cells={"doc_type": "Label"},
        blocks=(paragraph(text),),
    )


def _writes(
    database: Database, agent: Agent, rules: LabelRules, labels: Sequence[str]
) -> Iterator[tuple[str, tuple[str, NotionWrite]]]:
    for label in labels:
        row = rules.row_for(label)
        if row is None:
            action, destination = rules.suggestion(label)
            suggested = action.capitalize() if action else "Needs Review"
            text = f"First seen by {agent.name}. Set it to Active to approve."
            if agent.is_personal:
                text += " The page of this title in Home Docs names the label."
            page = NewPage(
                database="label_registry",
                title=proposed_title(agent, rules, label),
                cells={"status": PENDING, "action": suggested, "destination": destination},
                essential=("status",),
                blocks=(paragraph(text),),
            )
            yield fingerprint("label", database.configured_id, label_key(page.title)), (label, page)
        elif row.status == EXPIRED:
            again = Edits(
                database="label_registry",
                title=f"Label {row.label} is pending again",
                edits=(
                    Edit(page_id=row.page.id, cells={"status": PENDING}, was={"status": EXPIRED}),
                ),
            )
            yield fingerprint("label", row.page.id, row.edited_at), (label, again)
