"""What comes first on the page, and how an agent's past is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Event:
    """A run, or a slot that had none."""

    kind: str
    at: str
    run: Json | None = None


def events(history: Json, limit: int) -> list[Event]:
    """Newest first."""
    runs = (Event(_kind(run), run["arrived_at"], run) for run in history["runs"])
    missed = (Event("missed", slot) for slot in history["missed_slots"])
    return sorted([*runs, *missed], key=lambda event: event.at, reverse=True)[:limit]


def _kind(run: Json) -> str:
    is_quiet = run["is_heartbeat"] and run["outcome"] == "success"
    return "heartbeat" if is_quiet else str(run["outcome"])


def output_of(agent: Json, past: Sequence[Event]) -> str | None:
    """What the newest run behind an open problem printed."""
    times = {problem["last_at"] for problem in agent["open_problems"]}
    outputs = (event.run.get("output") for event in past if event.run and event.at in times)
    return next(filter(None, outputs), None)


def causes_first(agents: Sequence[Json]) -> list[Json]:
    """Those with a problem, then the blocked, then the rest; each below all that block it."""
    by_name = {agent["agent_name"]: agent for agent in agents}
    placed: dict[str, Json] = {}
    met: set[str] = set()

    def place(agent: Json) -> None:
        if agent["agent_name"] not in met:
            met.add(agent["agent_name"])
            for cause in agent["blocked_by"]:
                place(by_name[cause])
            placed[agent["agent_name"]] = agent

    for agent in sorted(
        agents, key=lambda a: (not needs_person(a), not a["problem"], not a["blocked_by"])
    ):
        place(agent)
    return list(placed.values())


def needs_person(agent: Json) -> bool:
    return bool(agent["problem"]) and not agent["acknowledged"]


def blocked_by(cause: Json, agents: Sequence[Json]) -> list[str]:
    return [each["agent_name"] for each in agents if cause["agent_name"] in each["blocked_by"]]
