from datetime import date

from pydantic import Field

from notion_fleet.base.text import quoted
from notion_fleet.contract.worker import Output, RunRequest, worker
from notion_fleet.extras.audits.audit import Audit
from notion_fleet.extras.audits.reply import AuditReply
from notion_fleet.extras.audits.rules.report import name_of
from notion_fleet.extras.consultancy.rules import tasks
from notion_fleet.runtime import Invocation


class Request(RunRequest):
    category: str | None = Field(None, max_length=100, description="Only this Category.")


class TopTask(Output):
    name: str
    category: str | None
    due: date | None
    page_url: str


class Reply(AuditReply):
    top_tasks: list[TopTask] = Field(description="Open tasks, by category and then due date.")


@worker()
def audit_tasks(request: Request, invocation: Invocation) -> Reply:
    """Find overdue tasks, and the five open ones to do first. A personal agent gets no client's."""
    audit = Audit.begin(invocation, "audit-tasks", request.agent_name, apply=request.apply)
    category, home_only = request.category, audit.agent.is_personal
    evidence = audit.read(tasks.sources(home_only=home_only), main="tasks")
    table = evidence.tables[tasks.TASKS]
    # A text column has no options to check the spelling against.
    is_free_text = "category" not in table.options
    if category and is_free_text and not any(row.has("category", category) for row in table.rows):
        invocation.warn(f"category: no open task is in {quoted(category)}; check its spelling.")
    report, top = tasks.audit(evidence, category, home_only=home_only)
    top_tasks = [
        TopTask(
            name=name_of(task),
            category=task.text("category") or None,
            due=task.day("due", invocation.fleet.tz, end=True),
            page_url=task.page.url,
        )
        for task in top
    ]
    return Reply.of(invocation, audit.conclude(report), top_tasks=top_tasks)
