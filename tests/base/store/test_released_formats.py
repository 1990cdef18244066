"""What a release has stored must open whole in every later one. Never edit the samples."""

import importlib
import json
import pkgutil
from pathlib import Path

import pytest

import notion_fleet
from notion_fleet.base.errors import NotSetUp
from notion_fleet.base.store.dynamodb import from_attributes
from notion_fleet.base.store.record import FORMAT, Record
from notion_fleet.upkeep.fleet_changes.checking import check_fleet

SAMPLES = Path(__file__).with_name("format_1")
ITEMS = json.loads((SAMPLES / "items.json").read_text("utf-8"))
# Kinds of record that later releases added, a file each.
ITEMS |= {f.stem: json.loads(f.read_text("utf-8")) for f in SAMPLES.with_name("added").glob("*")}


def record_types(base=Record):
    for module in pkgutil.walk_packages(notion_fleet.__path__, "notion_fleet."):
        importlib.import_module(module.name)
    for each in base.__subclasses__():
        yield from [each] if hasattr(each, "pk") else []
        yield from record_types(each)


NAMED_THEN = {
    "CachedClients": "ClientsCopy",
    "CachedLabels": "LabelsCopy",
    "DeliveryProgress": "Ticket",
    "DeliveryRecord": "Parcel",
    "HealthCheckState": "Watch",
    "StoredRaisedItems": "StoredSighting",
    "OldMeteredRun": "StoredMeteredRun",
    "OldSummary": "StoredStanding",
    "StoredRun": "RunOfFormat2",
}
# test_upgrade.py opens the first of these. The others held a cache's age and a minute's ping rate.
CONVERTED = {"StoredRun", "MeterVersion", "PingRate"}
# These fields held what had happened in the last three minutes, and a cache's key.
SHORT_LIVED = {"last_signals", "judged"}
TYPES = {NAMED_THEN.get(each.__name__, each.__name__): each for each in record_types()}


def is_within(stored, read):
    """A later release may add fields, and a set has no order."""
    if isinstance(stored, dict):
        return all(key in read and is_within(value, read[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(read) and all(any(is_within(s, r) for r in read) for s in stored)
    return stored == read


def test_every_kind_of_record_has_a_sample():
    assert set(TYPES) == set(ITEMS) - CONVERTED


@pytest.mark.parametrize("name", sorted(ITEMS.keys() - CONVERTED))
def test_a_stored_item_opens_whole_under_the_same_key(name):
    for item in ITEMS[name]:
        record = TYPES[name].from_item(from_attributes(item))

        assert (record.key.partition, record.key.sort) == (item["pk"]["S"], item["sk"]["S"])
        stored = {k: v for k, v in json.loads(item["data"]["S"]).items() if k not in SHORT_LIVED}
        assert is_within(stored, record.model_dump(mode="json"))


def test_a_stored_fleet_toml_opens():
    assert len(check_fleet((SAMPLES / "fleet.toml").read_text("utf-8")).agents) == 11


def test_an_item_from_a_later_release_is_refused_and_not_misread():
    with pytest.raises(NotSetUp, match="newer notion-fleet"):
        TYPES["Watch"].from_item(from_attributes(ITEMS["Watch"][0])._replace(format=FORMAT + 1))
