"""How a command reaches a sandbox that another process runs, given its `/_sandbox/stack`."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path

import boto3

from notion_fleet.base.aws import AwsClients, aws_clients
from notion_fleet.base.platform import AwsPlatform, Platform
from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_sandbox.clock import SandboxClock
from notion_fleet_sandbox.sqlite_store import AwsWithSqlite

Described = Mapping[str, str]


def clients_of(sandbox: Described, timeouts: tuple[int, int]) -> AwsClients:
    session = boto3.Session("operator", "sandbox", region_name=sandbox["region"])
    return aws_clients(session, timeouts, endpoint_url=sandbox["aws_url"])


def clock_of(sandbox: Described) -> SandboxClock:
    clock = SandboxClock()
    clock.set(datetime.fromisoformat(sandbox["now"]))
    return clock


def platform_of(sandbox: Described) -> Callable[[Mapping[str, str], AwsClients], Platform]:
    if path := sandbox.get("database"):
        return partial(AwsWithSqlite, database=SqliteTable(Path(path)))
    return AwsPlatform
