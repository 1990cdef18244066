"""Running on what can be read of a stored fleet.toml that this version refuses."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from graphlib import CycleError
from typing import Any

from pydantic import ValidationError

from notion_fleet.fleet.model import Agent, Fleet, Identity

_OWN_WORDS = 600


def salvage(text: str, identities: Mapping[str, Identity], why: str) -> Fleet:
    """Nothing is guessed: an agent that cannot be read whole is listed, but cannot act."""
    document: dict[str, Any] = {}
    with suppress(tomllib.TOMLDecodeError):
        document = tomllib.loads(text)
    entries = document.pop("agents", None)
    agents = {name: _stand_in(name, identity) for name, identity in identities.items()}
    try:
        fleet = Fleet.model_validate(document)
    except ValidationError as error:
        refused = {each["loc"][0] for each in error.errors() if each["loc"]} or {"columns"}
        rest = {key: value for key, value in document.items() if key not in refused}
        fleet = Fleet.model_validate({**rest, "columns": {}})
        # With a default zone or databases, schedules would be misjudged or pages go astray.
        entries = entries if refused.isdisjoint({"databases", "zone"}) else None

    for entry in entries if isinstance(entries, list) else ():
        with suppress(ValidationError, KeyError, AttributeError):
            agent = Agent.model_validate(
                {k: v for k, v in entry.items() if k in Agent.model_fields}
            )
            agents[agent.name] = agent.known_as(identities[agent.name])
    fleet = fleet.but(agents=tuple(agents.values()))
    try:
        _ = fleet.upstream_first
    except (KeyError, CycleError):
        fleet = fleet.but(agents=tuple(_stand_in(*each) for each in identities.items()))
    said = " ".join(why.split())[:_OWN_WORDS].rstrip(".")
    return fleet.read_in_part(f"The stored {said}. Correct it and run `notion-fleet apply`.")


def _stand_in(name: str, identity: Identity) -> Agent:
    # It counts as personal, since the database that it writes to is not known.
    agent = Agent(name=name, emoji="❔", digest_types=(name,), database="home_docs")
    return agent.known_as(identity.but(is_unreadable=True))
