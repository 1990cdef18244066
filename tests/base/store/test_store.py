"""The rules that both tables keep."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from notion_fleet.base.clock import Clock, Deadline
from notion_fleet.base.errors import NotSetUp
from notion_fleet.base.store.record import FORMAT
from notion_fleet.base.store.table import Conflict, Store, StoreUnavailable
from notion_fleet.notion.schema_cache import CachedSchema
from notion_fleet_local.embedded.sqlite import SqliteTable


@pytest.fixture(params=["dynamodb", "sqlite"])
def store(request, tmp_path):
    if request.param == "dynamodb":
        yield request.getfixturevalue("box").sandbox.operator.store(20)
    else:
        with closing(SqliteTable(tmp_path / "fleet.db")) as table:
            yield Store(table, Deadline.after(20, Clock()))


def record(name, text="new"):
    return CachedSchema(configured_id=name, json_text=text)


def texts(store, *names):
    found = store.get_many(map(CachedSchema.at, names))
    return [each and each.json_text for each in (found[CachedSchema.at(n)] for n in names)]


@pytest.mark.dynamodb
def test_a_commit_on_a_stale_read_writes_nothing(store):
    store.commit(record("a"))
    stale, fresh = store.get(CachedSchema.at("a")), store.get(CachedSchema.at("a"))
    fresh.json_text = "changed"
    store.commit(fresh)

    for writes, delete in [([record("a")], []), ([record("b"), stale], []), ([], [stale])]:
        with pytest.raises(Conflict):
            store.commit(*writes, delete=delete)

    assert texts(store, "a", "b") == ["changed", None]


@pytest.mark.dynamodb
def test_a_deleted_record_is_not_brought_back_by_a_stale_writer(store):
    saved = record("a")
    store.commit(saved)
    store.commit(delete=[saved])

    with pytest.raises(Conflict):
        store.commit(saved)


@pytest.mark.dynamodb
def test_deleting_what_is_gone_is_no_conflict(store):
    saved = record("a")
    store.commit(saved)
    store.commit(delete=[saved])

    store.commit(record("b"), delete=[saved])

    assert texts(store, "a", "b") == [None, "new"]


@pytest.mark.dynamodb
def test_a_commit_can_depend_on_a_key_being_free(store):
    store.commit(record("a"), absent=[CachedSchema.at("b")])

    with pytest.raises(Conflict):
        store.commit(record("b"), absent=[CachedSchema.at("a")])

    assert texts(store, "a", "b") == ["new", None]


@pytest.mark.dynamodb
@pytest.mark.parametrize("page_size", [None, 1, 2])
@pytest.mark.parametrize(
    ("since", "before", "found"),
    [(None, None, "Zabcé😀"), ("b", None, "bcé😀"), (None, "b", "Za"), ("a", "é", "abc")],
)
def test_a_range_is_read_in_the_order_of_its_bytes(store, since, before, found, page_size):
    store.commit(*map(record, "c😀aéZb"))
    span = replace(CachedSchema.all(), since=since, before=before)

    def read(**options):
        return "".join(r.configured_id for r in store.query(span, page_size=page_size, **options))

    assert (read(), read(newest_first=True)) == (found, found[::-1])


@pytest.mark.dynamodb
def test_a_packed_record_comes_back_whole(store):
    store.commit(record("a", "é\0" * 20_000))

    assert texts(store, "a") == ["é\0" * 20_000]


@pytest.mark.dynamodb
def test_writers_side_by_side_lose_no_update(store):
    def add_one():
        counter = store.get(CachedSchema.at("a")) or record("a", "")
        counter.json_text += "x"
        store.commit(counter)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store.until_committed, [add_one] * 20))

    assert texts(store, "a") == ["x" * 20]


@pytest.mark.dynamodb
def test_what_is_loaded_is_in_the_snapshot_and_can_be_changed(store):
    items = [record(str(n)).to_item(f"revision {n}") for n in range(30)]

    store.table.load(items)

    assert all(item in list(store.table.snapshot()) for item in (items[0], items[-1]))
    store.commit(delete=list(store.query(CachedSchema.all())))
    assert texts(store, "0", "29") == [None, None]


@pytest.mark.dynamodb
def test_more_keys_than_one_batch_takes_are_all_read(store):
    store.commit(record("149"))

    assert texts(store, *map(str, range(150))) == [None] * 149 + ["new"]


@pytest.mark.dynamodb
def test_a_writer_that_always_loses_gives_up_at_the_deadline(store):
    def lose():
        raise Conflict

    with pytest.raises(StoreUnavailable):
        replace(store, deadline=store.deadline.within(0.1)).until_committed(lose)


def test_a_record_fits_an_item_although_it_holds_a_whole_body_twice():
    noise = "".join(random.Random(0).choices([chr(n) for n in range(35, 127)], k=256 * 1024))

    item = record("a", noise * 2).to_item("1")

    assert len(item.data) < 390_000
    assert CachedSchema.from_item(item).json_text == noise * 2


def test_an_item_of_a_newer_format_is_not_guessed_at():
    item = record("a").to_item("1")._replace(format=FORMAT + 1)

    with pytest.raises(NotSetUp, match="Upgrade"):
        CachedSchema.from_item(item)
