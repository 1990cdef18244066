"""Backing a fleet up, and restoring it into one that has no data."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

from notion_fleet.base.errors import InvalidRequest, NotSetUp
from notion_fleet.base.store.record import Item, Key, Record
from notion_fleet.base.store.table import Change, Conflict, Table
from notion_fleet.fleet.keys import ApiKey, PingKey
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.monitor.runs.records import HealthCheckState, Restore
from notion_fleet.monitor.runs.rules.gaps import Gap, with_gap
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.outbox.records import DeliveryProgress
from notion_fleet.runtime import Runtime
from notion_fleet_local.backup.file import Header, read_header, read_items, write_backup

_SECONDS = 3600
# What a fleet holds even if no agent has ever used it.
_HOUSEKEEPING = (
    *("WATCH", "WAKES", "SUMMARIES", "TOTALS#", "TOLD", "MISSED#", "ALERTS", "CHANNEL-FAILURES"),
    *("REACH", "SCHEMAS", "RATE", "PROBE#"),
    *("REGISTRY", "DELIVERY#", "PAGE#"),  # Filling in the Agent Registry makes these.
    *("SESSIONS", "SIGN-IN-LINKS"),  # A look at its dashboard makes these.
)
# These set a fleet going, so they are restored once all that they refer to is there.
_LAST = (DeliveryProgress.pk, AppliedFleet.pk, ApiKey.pk, PingKey.pk)


@dataclass(frozen=True)
class WorkingKey:
    """A key that worked at the backup, and so works again even if it was revoked since."""

    id: str
    kind: str
    owner: str
    label: str


@dataclass(frozen=True)
class Restored:
    items: int
    taken_at: datetime
    databases_to_set: dict[str, str]  # The old fleet had these variables, and this one lacks them.
    working_keys: list[WorkingKey]


def back_up(runtime: Runtime, path: Path) -> int:
    """Gives the number of items."""
    names = (layout.variable for layout in LAYOUTS.values())
    databases = {name: runtime.variables[name] for name in names if runtime.variables.get(name)}
    header = Header(taken_at=runtime.clock.now(), databases=databases)
    return write_backup(path, header, _unless_unused(runtime.store(_SECONDS).table.snapshot()))


def restore(runtime: Runtime, path: Path, own_key: str | None = None) -> Restored:
    """`own_key` is the one with which the command came in. It is kept, and is not data."""
    header, table = read_header(path), runtime.store(_SECONDS).table
    own = (ApiKey.pk, ApiKey.hash_of(own_key or ""))
    data, housekeeping = set(), []
    for item in table.snapshot():
        if _is_housekeeping(item):
            housekeeping.append(item)
        elif _version(item)[:2] != own:
            data.add(_version(item))

    # The whole file is read before anything is written, so that a damaged one changes nothing.
    total, missing, foreign, last = 0, 0, set(data), []
    for item in read_items(path):
        total += 1
        version = _version(item)
        missing += not (version in data or version[:2] == own or _is_housekeeping(item))
        foreign.discard(version)
        if item.pk in _LAST:
            last.append(item)
    # A part of this very backup is what an interrupted restore leaves.
    if foreign or (data and not missing):
        raise InvalidRequest(
            "This fleet already has data, so nothing was restored. "
            "Restore into a new stack or an empty folder."
        )

    _delete(table, housekeeping)
    first = (item for item in read_items(path) if item.pk not in _LAST)
    this = Restore(backed_up_at=header.taken_at, at=runtime.clock.now())
    table.load(_maybe_outlived(item, this) for item in chain(first, last))
    lacking = {n: id_ for n, id_ in header.databases.items() if runtime.variables.get(n) != id_}
    return Restored(total, header.taken_at, lacking, list(_working_keys(runtime, last)))


def _working_keys(runtime: Runtime, items: Iterable[Item]) -> Iterator[WorkingKey]:
    runtime.expire_fleet()
    invocation, kinds = runtime.begin(_SECONDS), {ApiKey.pk: "key", PingKey.pk: "ping address"}
    for item in (item for item in items if item.pk in kinds):
        key = ApiKey.from_item(item)
        agent = invocation.fleet.by_id(key.agent_id)
        if key.works_at(invocation.now) and (agent or not key.agent_id):
            owner = agent.name if agent else "operator" if item.pk == ApiKey.pk else "the fleet"
            yield WorkingKey(key.id, kinds[item.pk], owner, key.label)


def _unless_unused(items: Iterable[Item]) -> Iterator[Item]:
    """Refuses a fleet with no data, so that a mistyped folder cannot replace a good backup."""
    has_data = False
    for item in items:
        has_data = has_data or not _is_housekeeping(item)
        yield item
    if not has_data:
        raise NotSetUp("This fleet has no data to back up. Check --data or --stack.")


def _maybe_outlived(item: Item, this: Restore) -> Item:
    """The old fleet may have made a waiting delivery since, or written what this one would."""
    revision = item.revision
    if item.pk == DeliveryProgress.pk:
        progress = DeliveryProgress.from_item(item)
        # After a lapsed lease, the outbox looks for the page before it writes.
        progress.leased_until = this.at
        return progress.to_item(revision)
    if item.pk == HealthCheckState.pk:
        state = HealthCheckState.from_item(item)
        gap = Gap(since=this.backed_up_at, until=this.at, cause="it was restored from a backup")
        state.restore, state.gaps = this, with_gap(state.gaps, gap)
        return state.to_item(revision)
    return item


def _delete(table: Table, items: Iterable[Item]) -> None:
    for pk, sk, revision in map(_version, items):
        with suppress(Conflict):  # A schedule has just written it anew.
            table.write([Change(Key(Record, pk, sk), revision, None)], revision)


def _is_housekeeping(item: Item) -> bool:
    return item.pk.startswith(_HOUSEKEEPING)


def _version(item: Item) -> tuple[str, str, str]:
    return item.pk, item.sk, item.revision
