"""Moving a fleet between a stack and a folder."""

import gzip
import random
from contextlib import closing
from datetime import timedelta
from itertools import islice
from pathlib import Path

import pytest

from notion_fleet.base.clock import Clock
from notion_fleet.base.platform import AlertTopic
from notion_fleet.base.store.dynamodb import DynamoTable
from notion_fleet.base.store.table import StoreUnavailable
from notion_fleet.notion.schema_cache import CachedSchema
from notion_fleet_local.embedded.deployment import Embedded
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_sandbox.standin.faults import Fault
from tests.support.box import KEY
from tests.support.dashboard import signed_in
from tests.support.pages import is_create
from tests.support.served import notion_variables

pytestmark = pytest.mark.dynamodb  # One end of each move is a stack.

FOLDER = ("--data", "fleet")


@pytest.fixture
def stack(box, monkeypatch):
    monkeypatch.setenv("NOTION_BASE_URL", box.sandbox.notion_url)
    return "--url", box.sandbox.url, "--key", KEY


@pytest.fixture
def agent_key(box, offline, stack):
    """Of a fleet that has been used, and backed up to `first`."""
    box.apply()
    box.digest()
    packed = CachedSchema(configured_id="large", json_text=random.Random(0).randbytes(20_000).hex())
    box.sandbox.operator.store(10).commit(packed)
    key = box.key_for("Inbox Manager")
    assert offline("backup", "first", *stack).code == 0
    return key


def in_order(items):
    return sorted(items, key=lambda item: (item.pk, item.sk))


def of_the_stack(box):
    return in_order(box.sandbox.operator.store(10).table.snapshot())


def of_the_folder():
    with closing(DataFolder(Path("fleet")).open_table()) as table:
        return in_order(table.snapshot())


def empty_the_stack(box):
    """As it is some time after a deploy: its schedules have run."""
    box.sandbox.reset()
    for _ in range(2):
        box.tick()
        box.sandbox.run_due_jobs()
        box.clock.advance(days=1)


def test_a_fleet_moves_either_way_with_its_history_and_keys(box, offline, stack, agent_key):
    before = of_the_stack(box)

    restored = offline("restore", "first", *FOLDER)
    assert of_the_folder() == before
    assert f"DOCS_DATABASE_ID={box.sandbox.databases['docs']}" in restored.out

    offline("backup", "second", *FOLDER)
    empty_the_stack(box)
    assert offline("restore", "second", *stack).code == 0
    assert of_the_stack(box) == before
    box.sandbox.forget_caches()
    assert len(box.ok("get-run-history", agent_key, agent_name="GitHub Insyncerator")["runs"]) == 1
    assert Path("second").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("use", [("restore", "first"), ("keys", "create", "--operator")])
def test_a_fleet_that_has_data_is_not_overwritten(offline, agent_key, use):
    offline(*use, *FOLDER)
    before = of_the_folder()

    refused = offline("restore", "first", *FOLDER)

    assert (refused.code, "already has data" in refused.err) == (2, True)
    assert of_the_folder() == before


def test_a_look_at_the_new_stacks_dashboard_does_not_count_as_data(box, offline, stack, agent_key):
    before = of_the_stack(box)
    box.sandbox.reset()
    assert box.post("dashboard/link").status == 200
    signed_in(box)

    assert offline("restore", "first", *stack).code == 0
    assert of_the_stack(box) == before


def test_a_new_stack_whose_email_nobody_has_confirmed_takes_a_restore(
    box, offline, stack, agent_key, monkeypatch
):
    monkeypatch.setattr(AlertTopic, "subscribers", lambda _: {"a@example.com": False})
    empty_the_stack(box)
    assert box.ok("get-fleet-status")["alerts_reach_nobody"]

    assert offline("restore", "first", *stack).code == 0


def test_an_interrupted_restore_can_be_run_again(box, offline, stack, agent_key, monkeypatch):
    before, load = of_the_stack(box), DynamoTable.load
    box.sandbox.reset()

    def break_off(table, items):
        load(table, islice(items, 5))
        raise StoreUnavailable

    with monkeypatch.context() as patch:
        patch.setattr(DynamoTable, "load", break_off)
        assert offline("restore", "first", *stack).code == 2

    assert offline("restore", "first", *stack).code == 0
    assert of_the_stack(box) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-20],
        lambda data: b"",
        lambda data: b"Notes",
        lambda data: gzip.compress(gzip.decompress(data) + b'{"pk": {"S": "FLEET"}}\n'),
    ],
)
def test_a_damaged_backup_changes_nothing(offline, agent_key, damage):
    Path("first").write_bytes(damage(Path("first").read_bytes()))

    refused = offline("restore", "first", *FOLDER)

    assert (refused.code, "damaged" in refused.err, of_the_folder()) == (2, True, [])


def test_a_backup_replaces_only_a_backup_and_only_by_a_fleet(offline, stack, agent_key):
    Path("notes").write_text("Mine")
    good = Path("first").read_bytes()

    assert "is no backup" in offline("backup", "notes", *stack).err
    assert "no data" in offline("backup", "first", "--data", "mistyped").err
    assert (Path("notes").read_text(), Path("first").read_bytes()) == ("Mine", good)
    assert offline("backup", "first", *stack).code == 0


def test_a_page_delivered_since_the_backup_is_not_made_again(box, offline, stack, monkeypatch):
    box.at(Clock().now() - timedelta(hours=1))  # the command keeps real time
    box.notion.inject(Fault.RATE_LIMITED, times=50, when=is_create)
    assert box.digest().status == 202
    offline("backup", "first", *stack)
    box.recover()
    assert len(box.rows()) == 1

    offline("restore", "first", *FOLDER)
    for name, value in notion_variables(box.sandbox).items():
        monkeypatch.setenv(name, value)
    fleet = Embedded(DataFolder(Path("fleet"))).fleet
    fleet.runtime.clock = box.clock
    box.at(Clock().now() + timedelta(minutes=5))

    assert fleet.functions.invoke("deliver-waiting", {})["DeliveriesCompleted"] == 1
    assert len(box.rows()) == 1
