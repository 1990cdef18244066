"""What only SQLite has. tests/store/test_store.py holds both tables to the same rules."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from notion_fleet.base.errors import NotSetUp
from notion_fleet.base.store.table import StoreUnavailable
from notion_fleet.fleet.keys import ApiKey
from notion_fleet_local.embedded.sqlite import SqliteTable

NOW = datetime(2027, 1, 13, tzinfo=UTC)


def key(name, until=None):
    return ApiKey(hash=name, agent_id=None, created_at=NOW, valid_until=until)


def names(store):
    return [each.hash for each in store.query(ApiKey.all())]


def test_every_commit_is_synced(store):
    full = 2

    assert store.table._writer.execute("PRAGMA synchronous").fetchone() == (full,)


def test_cleaning_takes_what_has_expired_and_nothing_else(store):
    second = timedelta(seconds=1)
    store.commit(*(key(f"old {n}", NOW - second) for n in range(1200)))
    store.commit(key("for ever"), key("not yet", NOW + second))

    store.table.clean(NOW)

    assert names(store) == ["for ever", "not yet"]


def test_a_full_disk_is_named_and_writes_nothing(store):
    store.table._writer.execute("PRAGMA max_page_count = 1")  # which means: no more than now

    with pytest.raises(StoreUnavailable, match="disk is full"):
        store.commit(*(key(str(n)) for n in range(100)))

    store.commit(key("small"))
    assert names(store) == ["small"]


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "fleet.db").write_text("Notes " * 100)

    with pytest.raises(StoreUnavailable, match="not a database"):
        SqliteTable(tmp_path / "fleet.db")

    assert (tmp_path / "fleet.db").read_text() == "Notes " * 100


def test_a_newer_file_is_not_guessed_at(store):
    with closing(sqlite3.connect(store.table.path)) as connection:
        connection.execute("PRAGMA user_version = 2")

    with pytest.raises(NotSetUp, match="newer"):
        SqliteTable(store.table.path)
