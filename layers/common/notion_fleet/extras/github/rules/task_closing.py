"""Closing the tasks of merged PRs. A merge closes its task once, so a reopened task stays open."""

from collections.abc import Collection, Iterator, Sequence

from notion_fleet.base.text import fingerprint
from notion_fleet.extras.audits.rules.digest import CLOSE_TASK
from notion_fleet.extras.audits.rules.evidence import Evidence, Source
from notion_fleet.extras.audits.rules.report import Change, name_of
from notion_fleet.extras.audits.rules.repos import ITEMS
from notion_fleet.notion.rows import Cells, IsOpen, Row

TASKS = Source("tasks", ("status",), only=IsOpen())

_MERGES_KEPT = 20_000  # The newest are kept, which stays well under DynamoDB's 400 KB.


def obstacle(evidence: Evidence) -> str | None:
    why = evidence.obstacle(
        ITEMS.option("type", "PR"),
        ITEMS.option("status", "Merged"),
        ITEMS.whole("task"),  # a row that was not read may be a second, open PR
        TASKS.option("status", "Done"),
    )
    if why or evidence.tables[TASKS].done_status:
        return why
    return "the Tasks database has no status that means done"


def changes(evidence: Evidence, items: Sequence[Row], spent: Collection[str]) -> Iterator[Change]:
    """`spent` are the merges whose task has been closed before."""
    pending = (pr for pr in _prs(evidence[ITEMS]) if not (pr.is_done or pr.has("status", "Merged")))
    awaits_a_pr = {task_id for pr in pending for task_id in pr.ids("task")}
    pr_of = {task_id: pr for merge, task_id, pr in _merges(items) if merge not in spent}
    done: Cells = {"status": evidence.tables[TASKS].done_status}
    for task in evidence[TASKS]:
        if (pr := pr_of.get(task.page.id)) and not (task.is_done or task.page.id in awaits_a_pr):
            what = f"Close {name_of(task)}, since {name_of(pr)} is merged"
            yield Change(CLOSE_TASK, what, "tasks", task, done)


def spent_after(evidence: Evidence, spent: Collection[str], made: Sequence[Change]) -> list[str]:
    """Gives `spent` plus the merges whose task this audit closes or finds already closed."""
    closing = {change.row.page.id for change in made if change.rule == CLOSE_TASK}
    still_open = {task.page.id for task in evidence[TASKS] if not task.is_done}
    saw_all = not evidence.obstacle(TASKS.whole())
    return [
        merge
        for merge, task_id, _ in _merges(evidence[ITEMS])
        if merge in spent or task_id in closing or (saw_all and task_id not in still_open)
    ][-_MERGES_KEPT:]


def _merges(items: Sequence[Row]) -> Iterator[tuple[str, str, Row]]:
    """Yields a short id, the task's id and the PR for each task of a merged PR."""
    for pr in _prs(items):
        for task_id in pr.ids("task") if pr.has("status", "Merged") else ():
            yield fingerprint(pr.page.id, task_id)[:12], task_id, pr


def _prs(items: Sequence[Row]) -> Iterator[Row]:
    return (item for item in items if item.has("type", "PR"))
