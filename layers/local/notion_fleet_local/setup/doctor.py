"""Checking a set-up from end to end. Each failure comes with its fix."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError

from notion_fleet import wiring
from notion_fleet.base.checks import CheckResult, DoctorOptions
from notion_fleet.base.errors import FleetError
from notion_fleet.base.text import counted
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.runtime import Invocation, Runtime
from notion_fleet.upkeep.fleet_changes.applying import EditConflict, plan_fleet
from notion_fleet_local.embedded.deployment import Embedded
from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_local.setup import aws_checks, embedded_checks, notion_checks
from notion_fleet_local.setup.init import read_fleet_file
from notion_fleet_local.setup.keys import list_keys
from notion_fleet_local.target import Stack

Check = Callable[[], Iterator[CheckResult]]

_SECONDS = 180


def examine(
    stack: Stack | Embedded, fleet_file: Path, options: DoctorOptions
) -> Iterator[tuple[str, CheckResult]]:
    """Gives each check and its result. It stops where nothing further could be checked."""
    required, serving = _own_checks(stack)
    for subject, check in required.items():
        found = _guarded(check)
        yield from ((subject, result) for result in found)
        if _failed(found):
            return
    invocation = stack.runtime.begin(_SECONDS)
    token = _guarded(partial(notion_checks.check_token, invocation))
    yield from (("Notion token", result) for result in token)
    has_notion = invocation.uses_notion and not _failed(token)
    checks: dict[str, Check] = {
        **(_database_checks(invocation, options) if has_notion else {}),
        "fleet.toml": partial(_fleet_file, stack.runtime, fleet_file),
        "Keys": partial(_keys, stack.runtime),
        **serving,
    }
    for part in wiring.parts("doctor"):
        checks |= {name: partial(check, invocation, options) for name, check in part.CHECKS.items()}
    for subject, check in checks.items():
        yield from ((subject, result) for result in _guarded(check))


def _own_checks(stack: Stack | Embedded) -> tuple[dict[str, Check], dict[str, Check]]:
    """Gives the checks that all others depend on, and those of how the fleet is served."""
    if isinstance(stack, Embedded):
        return (
            {"Table": lambda: embedded_checks.check_database(stack.fleet.database)},
            {"API": partial(embedded_checks.check_server, stack)},
        )
    return (
        {"Stack": partial(aws_checks.check_stack, stack), "Table": partial(_check_table, stack)},
        {
            "API": partial(aws_checks.check_api, stack),
            "Schedules": partial(aws_checks.check_schedules, stack),
            "Concurrency": partial(aws_checks.check_concurrency, stack),
        },
    )


def _database_checks(invocation: Invocation, options: DoctorOptions) -> dict[str, Check]:
    checks: dict[str, Check] = {
        layout.title: partial(notion_checks.check_database, invocation, layout)
        for layout in LAYOUTS.values()
    }
    for name in invocation.databases_in_use if options.write else ():
        subject = f"Writing to {LAYOUTS[name].title}"
        checks[subject] = partial(notion_checks.check_writing, invocation, name)
    return checks


def _guarded(check: Check) -> list[CheckResult]:
    try:
        return list(check())
    except FleetError as error:  # The error's message has the fix.
        cause, _, fix = str(error).partition(". ")
        return [
            CheckResult("failure", cause.rstrip(".") + ".", fix or "Try again in a few minutes.")
        ]
    except (BotoCoreError, ClientError) as error:
        return [
            CheckResult("failure", str(error), "Check your AWS credentials, region and rights.")
        ]


def _failed(results: list[CheckResult]) -> bool:
    return any(result.level == "failure" for result in results)


def _fleet_file(runtime: Runtime, path: Path) -> Iterator[CheckResult]:
    if runtime.store(_SECONDS).get(AppliedFleet.at()) is None:
        detail = "None has been applied, and a new fleet runs no job until one is."
        yield CheckResult("warning", detail, "Run `notion-fleet apply`.")
    elif not path.exists():
        yield CheckResult("ok", f"No {path} here to compare with the one in force")
    else:
        yield _compared(runtime, path)


def _compared(runtime: Runtime, path: Path) -> CheckResult:
    try:
        plan = plan_fleet(runtime, read_fleet_file(path))
    except EditConflict as error:
        return CheckResult("warning", str(error))
    if plan.changes:
        places = counted(len(plan.changes), "place")
        detail = f"{path} differs from the one in force in {places}."
        return CheckResult("warning", detail, "Run `notion-fleet apply`.")
    if plan.kept:
        detail = f"{path} lacks {counted(len(plan.kept), 'edit')} made by the dashboard or a ping."
        return CheckResult("warning", detail, "Run `notion-fleet pull`.")
    return CheckResult("ok", f"{path} is in force")


def _keys(runtime: Runtime) -> Iterator[CheckResult]:
    now = runtime.clock.now()
    if live := [key for key in list_keys(runtime) if key.works_at(now)]:
        yield CheckResult("ok", counted(len(live), "key"))
    else:
        yield CheckResult(
            "warning", "No agent can call yet.", "Run `notion-fleet keys create <agent>`."
        )


def _check_table(stack: Stack) -> Iterator[CheckResult]:
    table = stack.runtime.store(_SECONDS).table
    if isinstance(table, SqliteTable):  # A sandbox can have one.
        return embedded_checks.check_database(table)
    return aws_checks.check_table(stack)
