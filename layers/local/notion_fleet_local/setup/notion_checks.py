"""The checks of `doctor` on the Notion token, the databases and their columns."""

from collections.abc import Iterator
from contextlib import contextmanager

from notion_fleet.base.checks import CheckResult
from notion_fleet.base.errors import FleetError
from notion_fleet.base.text import quoted
from notion_fleet.fleet.settings import SetupSettings
from notion_fleet.notion.columns import Columns
from notion_fleet.notion.content import Span, paragraph
from notion_fleet.notion.errors import NotionError
from notion_fleet.notion.layouts import DatabaseName, Layout
from notion_fleet.notion.provision import connection_name
from notion_fleet.runtime import Invocation

_TEST_PAGE = "notion-fleet doctor: test page"
# Notion adds a select's options by itself, but not those of a status column.
_WRITTEN_OPTIONS = ("Archived", "Pending Review", "Expired")


def check_token(invocation: Invocation) -> Iterator[CheckResult]:
    if not invocation.uses_notion:
        yield CheckResult(
            "ok", "Not needed: no database is set, so pages are kept on the dashboard"
        )
        return
    try:
        yield CheckResult("ok", f"Connected as {connection_name(invocation.notion.api)}")
    except FleetError as error:
        fix = invocation.runtime.platform.how_to_set("NOTION_TOKEN")
        yield CheckResult("failure", str(error), f"If the token is the cause: {fix}")


def check_database(invocation: Invocation, layout: Layout) -> Iterator[CheckResult]:
    in_use, set_up = invocation.databases_in_use, invocation.fleet.settings(SetupSettings).databases
    is_wanted = in_use and layout.required and layout.name in set_up
    if not (is_wanted or layout.name in in_use or invocation.notion.has(layout.name)):
        yield CheckResult("ok", "Not set. Only the workers that use it need it.")
        return
    database = invocation.notion.database(layout.name)
    columns = database.fresh_columns()
    next(database.result_pages(page_size=1))
    problems = [result for role in layout.columns for result in _column(invocation, columns, role)]
    yield from problems or [CheckResult("ok", "Shared and readable, with all its columns")]


def check_writing(invocation: Invocation, name: DatabaseName) -> Iterator[CheckResult]:
    """Inserting, updating and mentioning are capabilities that a connection can lack singly."""
    database, operator = invocation.notion.database(name), invocation.fleet.operator
    with _step("create a page"):
        row, _ = database.create(_TEST_PAGE, {}, [paragraph("This page is trashed at once.")])
    try:
        with _step("append to a page"):
            invocation.notion.append(row.page.id, [paragraph("Appended.")])
        if operator:
            with _step("mention operator, which takes the capability to read user information"):
                invocation.notion.append(row.page.id, [paragraph(Span("", user=operator))])
    finally:
        with _step(f"trash {quoted(_TEST_PAGE)}, so delete it yourself"):
            database.trash(row.page.id)
    yield CheckResult("ok", "A page was created, appended to and trashed")


@contextmanager
def _step(action: str) -> Iterator[None]:
    try:
        yield
    except NotionError as error:
        raise FleetError(f"Could not {action}. {error}") from error


def _column(invocation: Invocation, columns: Columns, role: str) -> Iterator[CheckResult]:
    layout, column = columns.layout, columns.find(role)
    wanted = layout.columns[role]
    if column is None:
        if wanted.to and not invocation.notion.has(wanted.to) and role not in columns.own_names:
            return
        hidden = ", share the database that it points to" if wanted.to else ""
        yield CheckResult(
            "failure" if role in columns.own_names else "warning",
            f"{columns.lacks(role)}.",
            f"Add a {wanted.type} column{hidden}, or give its name in fleet.toml as "
            f"columns.{layout.name}.{role}. Until then it is left out.",
        )
    elif not columns.is_readable(role):
        detail = f"{quoted(column.name)} is of type {column.type}."
        yield CheckResult(
            "warning", detail, f"Make it {wanted.type}, or name another in fleet.toml."
        )
    elif column.type == "status":
        for option in (o for o in wanted.options or () if o in _WRITTEN_OPTIONS):
            if problems := columns.problems({role: option}):
                fix = (
                    f"Add it in Notion, or give its name in fleet.toml under options.{layout.name}."
                )
                yield CheckResult("warning", problems[0], fix)
