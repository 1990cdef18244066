"""Writing the stored fleet to fleet.toml."""

from dataclasses import dataclass
from pathlib import Path

from notion_fleet.base.errors import InvalidFleet
from notion_fleet.fleet.document import FleetDocument, stamped
from notion_fleet.fleet.file import parse_fleet
from notion_fleet.runtime import Runtime
from notion_fleet.upkeep.fleet_changes.applying import plan_fleet
from notion_fleet.upkeep.fleet_changes.saving import StoredFleet
from notion_fleet_local.setup.init import read_fleet_file

_SECONDS = 30


@dataclass(frozen=True)
class Pulled:
    is_changed: bool
    saved_as: Path | None  # The old file is saved here if it held changes that were never applied.


def pull_fleet(runtime: Runtime, path: Path) -> Pulled:
    stored = StoredFleet.read(runtime.begin(_SECONDS))
    before = read_fleet_file(path) if path.exists() else None
    text = _with_comments_of(before, stored)
    if record := stored.record:
        text = stamped(text, record.edit_series, record.last_edit)
    if text == before:
        return Pulled(False, None)
    saved_as = _set_aside(path) if before and _has_own_changes(runtime, before) else None
    path.write_text(text, "utf-8")
    return Pulled(True, saved_as)


def _with_comments_of(file: str | None, stored: StoredFleet) -> str:
    if file is None or stored.fleet.unreadable:
        return stored.text
    try:
        parse_fleet(file)
    except InvalidFleet:
        return stored.text
    document = FleetDocument(file)
    document.make_equal_to(FleetDocument(stored.text))
    return document.text


def _has_own_changes(runtime: Runtime, text: str) -> bool:
    try:
        return bool(plan_fleet(runtime, text).changes)
    except InvalidFleet:
        return True


def _set_aside(path: Path) -> Path:
    number = 1
    while (copy := path.with_name(f"{path.name}.{number}.bak")).exists():
        number += 1
    copy.write_bytes(path.read_bytes())
    return copy
