"""Writing a fleet.toml, and creating the databases that it lacks. Safe to run twice."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import tomlkit
import tzlocal

from notion_fleet.base.errors import InvalidFleet, InvalidRequest, NotSetUp
from notion_fleet.base.links import notion_id
from notion_fleet.fleet.file import decode_fleet, default_fleet_text, small_fleet_text
from notion_fleet.fleet.settings import SetupSettings
from notion_fleet.notion.api import NotionApi
from notion_fleet.notion.errors import NotionRefused
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName
from notion_fleet.notion.provision import create_database, databases_under
from notion_fleet.notion.schema import fetch_schema
from notion_fleet.upkeep.fleet_changes.checking import check_fleet


@dataclass(frozen=True)
class Provided:
    database: DatabaseName
    id: str
    how: Literal["already set", "found", "created"]


def read_fleet_file(path: Path) -> str:
    try:
        return decode_fleet(path.read_bytes())
    except FileNotFoundError:
        raise InvalidFleet(f"There is no {path}. `notion-fleet init` writes one.") from None


def write_fleet(
    path: Path,
    agents: Sequence[Mapping[str, object]] | None,
    zone: str | None,
    *,
    briefing: bool = True,
) -> bool:
    """Writes a small fleet of these entries, or with none the default. It overwrites no file."""
    if path.exists():
        return False
    path.write_text(new_fleet_text(agents, zone, briefing=briefing), "utf-8")
    return True


def new_fleet_text(
    agents: Sequence[Mapping[str, object]] | None, zone: str | None, *, briefing: bool
) -> str:
    document = tomlkit.parse(default_fleet_text() if agents is None else small_fleet_text())
    if zone or agents is not None:
        document["zone"] = zone or tzlocal.get_localzone_name() or "UTC"
    if not briefing:
        del document["agents"]
    entries = "".join(f"\n[[agents]]\n{tomlkit.dumps(entry)}" for entry in agents or ())
    text = tomlkit.dumps(document).rstrip() + "\n" + entries
    check_fleet(text)
    return text


def provide_databases(
    path: Path,
    page: str,
    api: NotionApi,
    variables: Mapping[str, str],
    wanted: Collection[str],
    now: datetime,
) -> Iterator[Provided]:
    fleet, page_id = check_fleet(read_fleet_file(path)), notion_id(page)
    if page_id is None:
        raise InvalidRequest("--page: is no Notion page. Paste its link, or its 32 hex digits.")
    if unknown := set(wanted) - set(LAYOUTS):
        raise InvalidRequest(f"--only: {min(unknown)} is none of {', '.join(LAYOUTS)}.")
    wanted = wanted or {*fleet.settings(SetupSettings).databases, *fleet.digest_databases}
    try:
        under_page = databases_under(api, page_id)
    except NotionRefused:
        raise NotSetUp(
            "Notion cannot find that page. Share it: ••• → Connections → add your integration."
        ) from None

    sources: dict[DatabaseName, str] = {}
    for name, layout in LAYOUTS.items():
        if known := fleet.databases.get(name) or notion_id(variables.get(layout.variable, "")):
            provided = Provided(name, known, "already set")
        elif name not in wanted:
            continue
        elif layout.title in under_page:
            # An earlier run made it, and broke off before it could note that.
            provided = Provided(name, under_page[layout.title], "found")
        else:
            provided = Provided(
                name, create_database(api, page_id, layout, fleet, sources), "created"
            )
        if provided.how != "already set":
            _note(path, provided)
        sources[name] = fetch_schema(api, layout, provided.id, None, now).source_id
        yield provided


def _note(path: Path, provided: Provided) -> None:
    document = tomlkit.parse(read_fleet_file(path).replace("\r\n", "\n"))
    document.setdefault("databases", tomlkit.table())[provided.database] = provided.id
    path.write_text(tomlkit.dumps(document), "utf-8")
