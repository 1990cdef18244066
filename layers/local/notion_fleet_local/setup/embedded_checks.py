"""The checks of `doctor` that only an embedded fleet has."""

import shutil
from collections.abc import Iterator

from notion_fleet.base.checks import CheckResult
from notion_fleet_local.embedded.deployment import Embedded
from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_local.setup.api_check import check_api

_LITTLE_ROOM_MB = 200


def check_database(database: SqliteTable) -> Iterator[CheckResult]:
    free_mb = shutil.disk_usage(database.path).free // 1_000_000
    if damage := database.damage():
        fix = "Stop the server, and restore a backup into a new folder."
        yield CheckResult("failure", f"{database.path} is damaged: {damage}", fix)
    elif free_mb < _LITTLE_ROOM_MB:
        detail = f"The disk of {database.path} has {free_mb} MB left."
        yield CheckResult("warning", detail, "Make room: once it is full, runs are refused.")
    else:
        yield CheckResult("ok", f"{database.path} is sound, with {free_mb:,} MB free")


def check_server(embedded: Embedded) -> Iterator[CheckResult]:
    fix = f"Run `notion-fleet serve --data {embedded.name}`."
    if embedded.running_at:
        yield from check_api(embedded.runtime, embedded.url, "Read the server's log.")
    elif embedded.folder.last_start():
        yield CheckResult("failure", "The server is not running.", fix)
    else:
        yield CheckResult("warning", "The server has not been started yet.", fix)
