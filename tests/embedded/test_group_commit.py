import asyncio
import threading
import time
from contextlib import closing

import pytest

from notion_fleet.base.store.table import Conflict, Store, StoreUnavailable
from notion_fleet.notion.schema_cache import CachedSchema
from notion_fleet_local.embedded import sqlite
from notion_fleet_local.embedded.group_commit import GroupCommit
from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_local.loopback import HttpRequest, HttpResponse


def save(store, name):
    store.commit(CachedSchema(configured_id=name, json_text=""))


def saved(store, names):
    return "".join(name for name in names if store.get(CachedSchema.at(name)))


def statuses_of_one_group(store, names, after_saving=lambda name: None, meanwhile=asyncio.shield):
    """Each request saves its name."""

    def application(request):
        try:
            save(store, request.path)
        except Conflict:
            return HttpResponse(409, b"")
        except StoreUnavailable:
            return HttpResponse(503, b"")
        after_saving(request.path)
        return HttpResponse(200, b"")

    async def send():
        group = GroupCommit(store.table, application, lambda error: HttpResponse(503, b""))
        responses = asyncio.gather(
            *(group.submit(HttpRequest("GET", n, {}, {}, b"")) for n in names)
        )
        await meanwhile(responses)
        return [each.status for each in await responses]

    return asyncio.run(send())


def test_a_group_sees_its_own_writes_and_others_see_them_only_with_its_responses(store):
    seen = []
    with closing(SqliteTable(store.table.path)) as other_process:
        outside = Store(other_process, store.deadline)

        def look(_):
            seen.append((saved(store, "abc"), saved(outside, "abc")))

        assert statuses_of_one_group(store, "abc", look) == [200] * 3
        assert (seen, saved(outside, "abc")) == ([("a", ""), ("ab", ""), ("abc", "")], "abc")


@pytest.mark.parametrize("writer", ["another thread", "another process"])
def test_the_event_loop_goes_on_while_a_group_waits_for_a_writer(store, writer):
    is_writing, may_end = threading.Event(), threading.Event()

    def write(table):
        with table.transaction():
            is_writing.set()
            may_end.wait(5)

    async def end_the_write(responses):
        await asyncio.sleep(0.05)
        assert not responses.done()
        may_end.set()

    with closing(SqliteTable(store.table.path)) as other:
        table = other if writer == "another process" else store.table
        thread = threading.Thread(target=write, args=[table])
        thread.start()
        assert is_writing.wait(10)
        assert statuses_of_one_group(store, "ab", meanwhile=end_the_write) == [200] * 2
        thread.join()

    assert saved(store, "ab") == "ab"


def test_a_conflict_undoes_nothing_else_in_its_group(store):
    assert statuses_of_one_group(store, "aab") == [200, 409, 200]
    assert saved(store, "ab") == "ab"


def test_a_write_that_conflicts_on_its_last_record_leaves_nothing_in_its_group(store):
    with store.table.transaction():
        save(store, "b")
        with pytest.raises(Conflict):
            store.commit(*(CachedSchema(configured_id=name, json_text="") for name in "ab"))

    assert saved(store, "ab") == "b"


@pytest.mark.parametrize("at", "abc")
def test_when_sqlite_drops_the_transaction_none_is_acknowledged_and_none_is_kept(store, at):
    def drop(name):
        if name == at:
            store.table._writer.rollback()  # as it may on a full or failing disk

    assert statuses_of_one_group(store, "abc", drop) == [503] * 3
    assert saved(store, "abc") == ""
    assert statuses_of_one_group(store, "abc") == [200] * 3


def test_another_process_finds_the_short_gaps_between_groups(store, monkeypatch):
    monkeypatch.setattr(sqlite, "_SECONDS_FOR_ANOTHER_PROCESS", 1)
    in_a_group, done = threading.Event(), threading.Event()

    def group_after_group():
        while not done.wait(0.04):
            with store.table.transaction():
                in_a_group.set()
                time.sleep(0.26)  # so that each gap falls between two of SQLite's own tries

    with closing(SqliteTable(store.table.path)) as other_process:
        server = threading.Thread(target=group_after_group)
        server.start()
        try:
            assert in_a_group.wait(10)
            save(Store(other_process, store.deadline), "a")
        finally:
            done.set()
            server.join()

    assert saved(store, "a") == "a"


def test_a_file_that_another_process_keeps_locked_is_busy(store, monkeypatch):
    monkeypatch.setattr(sqlite, "_SECONDS_FOR_ANOTHER_PROCESS", 0.1)
    with closing(SqliteTable(store.table.path)) as other_process, other_process.transaction():
        with pytest.raises(StoreUnavailable, match="is busy"):
            save(store, "a")
        with pytest.raises(StoreUnavailable, match="is busy"):
            store.table.clear()
