from collections.abc import Iterator, Mapping

from notion_fleet.extras.audits.databases import unset_databases
from notion_fleet.fleet.model import Fleet
from notion_fleet.notion.layouts import DatabaseName

_MAIN: dict[str, DatabaseName] = {
    "audit-docs": "docs",
    "audit-tasks": "tasks",
    "audit-templates": "docs",
    "audit-time-log": "time_log",
    "score-client-health": "clients",
    "write-client-report": "clients",
}


def warnings(fleet: Fleet, variables: Mapping[str, str]) -> Iterator[str]:
    return unset_databases(fleet, variables, _MAIN)
