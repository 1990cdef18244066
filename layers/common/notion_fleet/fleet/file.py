"""Reading fleet.toml."""

import json
import re
import tomllib
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from notion_fleet import wiring
from notion_fleet.base.errors import InvalidFleet
from notion_fleet.base.syntax import toml_cause
from notion_fleet.base.text import fingerprint, fold
from notion_fleet.fleet.mistakes import describe
from notion_fleet.fleet.model import Agent, Fleet, Identity


def default_fleet_text() -> str:
    """The workers of an extra that has been deleted are left out. Their agents stay."""
    known = wiring.worker_names()

    def tools(line: re.Match[str]) -> str:
        return f"tools = {json.dumps([name for name in json.loads(line[1]) if name in known])}"

    text = Path(__file__).with_name("fleet.toml").read_text("utf-8")
    text = re.sub(r"(?m)^tools = (.*)", tools, text)
    return re.sub(r'(?m)^worker = "(.*)"\n', lambda line: line[0] if line[1] in known else "", text)


def small_fleet_text() -> str:
    return Path(__file__).with_name("small_fleet.toml").read_text("utf-8")


def decode_fleet(saved: bytes) -> str:
    try:
        return saved.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidFleet("fleet.toml is not UTF-8; save it again with that encoding.") from None


def parse_fleet(text: str, identities: Mapping[str, Identity] | None = None) -> Fleet:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause = toml_cause(text, str(error)) or 'Text goes in straight quotes ("…")'
        raise InvalidFleet(f"fleet.toml is not valid TOML: {error}. {cause}.") from None
    try:
        fleet = Fleet.model_validate(document)
    except ValidationError as error:
        problems = "\n".join(describe(error, document))
        raise InvalidFleet(f"fleet.toml has mistakes:\n{problems}") from None
    if not identities:
        return fleet
    return fleet.but(
        agents=tuple(a.known_as(identities.get(a.name, a.identity)) for a in fleet.agents)
    )


def carry_identities(old: Fleet, new: Fleet, now: datetime) -> dict[str, Identity]:
    """Each agent of `new` continues the agent of `old` that had its name, or else an alias."""
    heirs: dict[str, Agent] = {}
    unclaimed = {fold(agent.name): agent for agent in old.agents}
    names = [(agent, agent.name) for agent in new.agents]
    aliases = [(agent, alias) for agent in new.agents for alias in agent.aliases]
    for agent, name in names + aliases:
        if agent.name not in heirs and fold(name) in unclaimed:
            heirs[agent.name] = unclaimed.pop(fold(name))

    taken = {before.id for before in old.agents}
    were_personal = {each.id for each in old.retired if each.is_personal}
    identities = {}
    for agent in new.agents:
        before = heirs.get(agent.name)
        if before is None:
            fresh = fingerprint(agent.name, now) if agent.id in taken else agent.id
            identities[agent.name] = Identity(
                id=fresh,
                added_at=now,
                scheduled_since=now,
                personal_until=now,
                has_personal_past=fresh in were_personal,
            )
            continue
        identity = before.identity.but(is_unreadable=False)
        if _timing(old, before) != _timing(new, agent):  # It owes no earlier slot.
            identity = identity.but(scheduled_since=now)
        identities[agent.name] = (
            identity.but(personal_until=now) if before.is_personal else identity
        )
    return identities


def _timing(fleet: Fleet, agent: Agent) -> object:
    return fleet.zone, agent.schedule, agent.every, agent.suspended
