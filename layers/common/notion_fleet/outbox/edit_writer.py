"""Setting columns of existing rows. Doing that twice is harmless, so none is reconciled."""

from notion_fleet.base.text import counted
from notion_fleet.notion.database import Database
from notion_fleet.notion.errors import NotionRefused
from notion_fleet.outbox.lease import Lease
from notion_fleet.outbox.records import DeliveryProgress
from notion_fleet.outbox.rules import Edit, Edits, Receipt

_GONE = "A row was deleted or archived before its change could be made."
_OVERTAKEN = "A row was changed in Notion meanwhile, so it was left as it is."


class _Dropped(Exception):
    """The edit is no longer wanted. The arguments are the warnings to give."""


def write_edits(lease: Lease, write: Edits) -> Receipt:
    """A refused edit holds up no other, and stays in the outbox for a person to see."""
    progress = lease.progress
    progress.outcome_unknown_until = None
    refusal = None
    for edit in write.edits[: progress.done]:
        if edit.page_id in progress.left_out:
            refusal = _attempt(lease, write, edit) or refusal
    for edit in write.edits[progress.done :]:
        refusal = _attempt(lease, write, edit) or refusal
        progress.done += 1
    if refusal:
        refused = counted(len(progress.left_out), "row")
        raise NotionRefused(f"Notion refuses the change to {refused}.", said=refusal.said)
    return Receipt(page_since=progress.accepted_at, warnings=progress.warnings)


def _attempt(lease: Lease, write: Edits, edit: Edit) -> NotionRefused | None:
    progress, database = lease.progress, lease.notion_for_a_write().database(write.database)
    others = tuple(page_id for page_id in progress.left_out if page_id != edit.page_id)
    try:
        warnings = _write(database, edit, progress)
    except NotionRefused as refusal:
        progress.left_out = (*others, edit.page_id)
        return refusal
    progress.left_out = others
    progress.warnings = tuple(dict.fromkeys((*progress.warnings, *warnings)))
    return None


def _write(database: Database, edit: Edit, progress: DeliveryProgress) -> list[str]:
    """Notion has no conditional write, so the row is read just before, and again after a wait."""

    def check_row() -> None:
        row = database.row(edit.page_id)
        if row is None or row.is_hidden:
            raise _Dropped(_GONE)
        if edit.is_overtaken(row, queued_at=progress.accepted_at):
            raise _Dropped() if row.holds(edit.cells) else _Dropped(_OVERTAKEN)

    try:
        check_row()
        return database.update(edit.page_id, edit.cells, after_a_wait=check_row)
    except _Dropped as dropped:
        return list(dropped.args)
