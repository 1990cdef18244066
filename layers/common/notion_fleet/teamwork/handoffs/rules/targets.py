"""Whether anyone will see what is handed to a name. A name that is no agent's may be a person's."""

import re
from datetime import datetime

from notion_fleet.base.text import closest, fold, quoted
from notion_fleet.base.times import show_short
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.rules.summary import Pause

_NEARLY = 0.75  # This difflib ratio allows a typo or two, but not another name.


def why_unheard(target: str, pause: Pause | None, fleet: Fleet, now: datetime) -> str | None:
    """Says why no agent will see the handoff now. `pause` is the target's, if one is in force."""
    if agent := fleet.find(target):
        stops = []
        if fleet.is_suspended(agent, now):
            until = "" if agent.suspended is True else f" until {agent.suspended}"
            stops.append(f"suspended{until}")
        if pause:
            until = f" until {show_short(pause.until, fleet.tz)}" if pause.until else ""
            stops.append(f"paused{until}")
        how = " and ".join(stops)
        return f"{agent.name} is {how}, and sees no handoff before it resumes." if how else None
    if retired := target_named(target, fleet):
        return f"{retired.name} is retired, so this goes to the operator's review queue."
    if meant := _probably_meant(target, fleet):
        return (
            f"{quoted(target)} is no agent, so it was taken for a person and no agent will see "
            f"this. Did you mean {meant.name}?"
        )
    return None


def _probably_meant(target: str, fleet: Fleet) -> Agent | None:
    """Finds the agent whose name, alias or digest type is misspelled, shortened or extended."""
    known = {name: a for a in fleet.agents for name in (*a.digest_types, *a.aliases, a.name)}
    sent = _words(target)
    overlapping = [n for n in known if sent and (sent <= _words(n) or _words(n) <= sent)]
    names = closest(target, known, _NEARLY) or closest(target, overlapping)
    return known[names[0]] if names else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", fold(name[:200])))


def target_named(name: str, fleet: Fleet) -> Agent | None:
    """Gives the agent with that name, even if it is retired."""
    retired = (a for a in reversed(fleet.retired) if fold(name) in map(fold, (a.name, *a.aliases)))
    return fleet.find(name) or next(retired, None)


def target_by_id(agent_id: str, fleet: Fleet) -> Agent | None:
    return fleet.by_id(agent_id) or next((a for a in fleet.retired if a.id == agent_id), None)


def target_id(name: str, fleet: Fleet) -> str:
    agent = target_named(name, fleet)
    return agent.id if agent else f"@{fold(name)}"
