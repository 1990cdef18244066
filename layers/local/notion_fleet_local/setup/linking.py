"""Writing the workspace's Custom Agents into fleet.toml. Safe to run twice."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from notion_fleet.base.clock import Clock
from notion_fleet.base.errors import InvalidFleet
from notion_fleet.base.text import one_line
from notion_fleet.base.times import show_short
from notion_fleet.fleet.document import FleetDocument
from notion_fleet.fleet.schedule import Recurrence
from notion_fleet.intake.notion_agents.rules.models import NotionAgent
from notion_fleet.intake.notion_agents.rules.schedules import lines_of
from notion_fleet.upkeep.fleet_changes.checking import check_fleet
from notion_fleet_local.setup.init import read_fleet_file


def link_agents(path: Path, listed: Sequence[NotionAgent]) -> Iterator[tuple[str, str]]:
    """Yields each agent's name and what became of it. Existing settings are left as they are."""
    for its in listed:
        text = read_fleet_file(path)
        fleet, name = check_fleet(text), one_line(its.name)
        if any(agent.notion_agent_id == its.id for agent in fleet.agents):
            yield name, "already linked"
            continue
        agent = fleet.find(name)
        if agent and agent.notion_agent_id:
            yield name, f"left out, since another agent has its name ({its.id})"
            continue
        document, lines = FleetDocument(text), lines_of(its, fleet.tz, Clock().now())
        entry = (document.entry(agent.name) if agent else None) or {"name": name}
        entry["notion_agent_id"] = its.id
        if lines and not (agent and agent.schedule):
            entry["schedule"] = [_written(line, fleet.zone) for line in lines]
        document.put(entry["name"], entry)
        try:
            check_fleet(document.text)
        except InvalidFleet as error:
            yield name, f"left out ({its.id}). {one_line(str(error))}"
            continue
        path.write_text(document.text, "utf-8")
        unknown = ", but cron cannot say its schedule" if lines is None else ""
        ends = sorted(line.until for line in lines or () if line.until)
        ending = f"; a trigger ends {show_short(ends[0], fleet.tz)}" if ends else ""
        yield name, ("linked" if agent else "added") + unknown + ending


def _written(line: Recurrence, zone: str) -> object:
    keys = line.but(zone=None if line.zone == zone else line.zone).model_dump(exclude_defaults=True)
    return keys if len(keys) > 1 else line.cron
