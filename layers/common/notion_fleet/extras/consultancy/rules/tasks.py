"""Overdue tasks, and the open ones to do first."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import counted, quoted
from notion_fleet.extras.audits.rules.clients import PROJECTS, clients_of
from notion_fleet.extras.audits.rules.digest import listing
from notion_fleet.extras.audits.rules.evidence import Evidence, Source
from notion_fleet.extras.audits.rules.options import any_among
from notion_fleet.extras.audits.rules.report import (
    Hit,
    Report,
    Rule,
    Skip,
    check,
    failure_of,
    gaps_in,
    name_of,
    tally,
)
from notion_fleet.extras.consultancy.settings import thresholds
from notion_fleet.notion.content import Block, bullet, linked
from notion_fleet.notion.rows import IsOpen, Row

TASKS = Source("tasks", ("status", "due", "category", "client", "project"), only=IsOpen())

_DONE = TASKS.option("status", "Done")
_CALLED_OFF = ("Cancelled", "Canceled", "Won't do")


def sources(*, home_only: bool) -> tuple[Source, ...]:
    return (PROJECTS, TASKS) if home_only else (TASKS,)


def audit(evidence: Evidence, category: str | None, *, home_only: bool) -> tuple[Report, list[Row]]:
    """Gives the report and the top tasks. A home task is one that belongs to no client."""
    tasks = [task for task in evidence[TASKS] if not task.is_done]
    if home_only:
        owners = clients_of(evidence)
        tasks = [task for task in tasks if not owners(task)]
    scope = "Open home tasks" if home_only else "Open tasks"
    needs = [_DONE, TASKS.some("due")]
    if category:
        _check_category(evidence, category)
        tasks = [task for task in tasks if task.has("category", category)]
        needs.append(TASKS.some("category"))
    tasks.sort(key=partial(_urgency, evidence))
    findings, skipped = check(evidence, [Rule("overdue", partial(_overdue, tasks), needs)])

    top = []
    # When one category is audited, categories play no part in the ranking.
    ranks = TASKS.option("category", *(() if category else thresholds(evidence).task_categories))
    if obstacle := evidence.obstacle(TASKS.whole("status", "due", "category"), _DONE, ranks):
        skipped.append(Skip("top_tasks", obstacle))
    else:
        top = tasks[: thresholds(evidence).top_tasks]
    report = Report(
        scope=f"{scope} in {quoted(category)}" if category else scope,
        summary=f"{counted(len(tasks), 'open task')} read; {tally(findings)}.",
        findings=findings,
        skipped=skipped,
        doubts=gaps_in(evidence),
        failure=failure_of(evidence, TASKS),
        details=_top_blocks(evidence, top),
    )
    return report, top


def days_overdue(evidence: Evidence, task: Row) -> int:
    """A task counts as overdue from the day after it is due."""
    due = task.day("due", evidence.zone, end=True)
    return max((evidence.today - due).days, 0) if due and not task.is_done else 0


def is_finished(task: Row) -> bool:
    """Says whether the task was done. Notion's Complete group also holds cancelled work."""
    return task.is_done and not any(task.has("status", each) for each in _CALLED_OFF)


def _check_category(evidence: Evidence, category: str) -> None:
    options = evidence.tables[TASKS].options.get("category")
    if options is not None and not any_among([category], options):
        known = ", ".join(options) or "none"
        raise InvalidRequest(f"category: {quoted(category)} is no option. The column has {known}.")


def _overdue(tasks: Sequence[Row], evidence: Evidence) -> Iterator[Hit]:
    for task in tasks:
        if days := days_overdue(evidence, task):
            yield f"{name_of(task)} is {counted(days, 'day')} overdue", task


def _urgency(evidence: Evidence, task: Row) -> tuple[int, date]:
    categories = thresholds(evidence).task_categories
    ranks = (rank for rank, each in enumerate(categories) if task.has("category", each))
    return next(ranks, len(categories)), task.day("due", evidence.zone, end=True) or date.max


def _top_blocks(evidence: Evidence, top: Sequence[Row]) -> list[Block]:
    def line(task: Row) -> Block:
        due = task.day("due", evidence.zone, end=True)
        facts = filter(None, (task.text("category"), f"due {due}" if due else "no due date"))
        return bullet(linked(name_of(task), task.page.url), f" — {', '.join(facts)}")

    return listing("Top tasks", list(map(line, top)), evidence.listed)
