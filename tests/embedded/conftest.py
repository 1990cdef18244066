from contextlib import closing
from datetime import UTC, datetime

import pytest

from notion_fleet.base.clock import Clock, Deadline
from notion_fleet.base.store.table import Store
from notion_fleet_local.embedded.sqlite import SqliteTable
from tests.cli.conftest import offline
from tests.support.served import notion_variables

__all__ = ["offline"]


@pytest.fixture
def variables(box):
    """A server keeps real time, so the stand-in does too."""
    box.at(datetime.now(UTC))
    return notion_variables(box.sandbox)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "fleet"


@pytest.fixture
def store(tmp_path):
    with closing(SqliteTable(tmp_path / "fleet.db")) as table:
        yield Store(table, Deadline.after(10, Clock()))


@pytest.fixture
def cli(offline, variables, folder, monkeypatch):
    """`notion-fleet … --data`, in a shell that has the server's variables."""
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return lambda *arguments: offline(*arguments, "--data", folder)
