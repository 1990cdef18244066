"""Getting an audit's changes to Notion, through the outbox."""

from collections.abc import Sequence
from dataclasses import replace

from notion_fleet.base.store.table import Store
from notion_fleet.base.text import counted, fingerprint
from notion_fleet.extras.audits.rules.report import Change, Report, Skip
from notion_fleet.fleet.model import Agent
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.outbox.delivery import send
from notion_fleet.outbox.records import DeliveryProgress, DeliveryRecord
from notion_fleet.outbox.rules import Edit, Edits
from notion_fleet.runtime import Invocation

_EDITS_PER_WRITE = 1000  # well inside DynamoDB's 400 KB


def waiting_edits(store: Store, agent: Agent) -> list[Edit]:
    """Gives the edits that this agent's earlier audits queued and that are still undelivered."""
    waiting = store.query(DeliveryProgress.all())
    keys = [DeliveryRecord.at(t.id) for t in waiting if t.agent_id == agent.id and t.is_edits]
    found = store.get_many(keys)
    writes = (record.write for key in keys if (record := found[key]))
    return [edit for write in writes if isinstance(write, Edits) for edit in write.edits]


def not_yet_queued(changes: Sequence[Change], waiting: Sequence[Edit]) -> list[Change]:
    queued = {(edit.page_id, fingerprint(edit.cells)) for edit in waiting}
    return [each for each in changes if (each.row.page.id, fingerprint(each.cells)) not in queued]


def without_unwritable(invocation: Invocation, report: Report) -> Report:
    """Reports a change that its column cannot take as skipped, so that no run claims it."""
    databases = {change.database for change in report.changes}
    columns = {name: invocation.notion.database(name).columns() for name in databases}
    writable, problems = [], {}
    for change in report.changes:
        if warnings := columns[change.database].problems(change.cells):
            problems[change.rule] = warnings[0].rstrip(".")
        else:
            writable.append(change)
    skipped = [*report.skipped, *(Skip(rule, why) for rule, why in problems.items())]
    return replace(report, changes=writable, skipped=skipped)


def make_changes(
    invocation: Invocation, agent: Agent, changes: Sequence[Change], run_id: str
) -> bool:
    """Says whether Notion has all the changes. The rest are delivered in the background."""
    outcomes = []
    for database in dict.fromkeys(change.database for change in changes):
        edits = [_edit(change) for change in changes if change.database == database]
        for start in range(0, len(edits), _EDITS_PER_WRITE):
            batch = tuple(edits[start : start + _EDITS_PER_WRITE])
            title = f"Change {counted(len(batch), 'row')} of {LAYOUTS[database].title}"
            write = Edits(database=database, title=title, edits=batch)
            outcomes.append(send(invocation, fingerprint(run_id, write.model_dump()), write, agent))
    return not any(outcome.queued for outcome in outcomes)


def _edit(change: Change) -> Edit:
    was = {role: change.row.cells.get(role) for role in change.cells}
    return Edit(page_id=change.row.page.id, cells=change.cells, was=was)
