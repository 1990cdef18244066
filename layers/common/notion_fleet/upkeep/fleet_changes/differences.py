"""Saying, a line each, how one fleet differs from another."""

from collections.abc import Iterator, Mapping
from typing import Any

from notion_fleet.base.text import closest
from notion_fleet.fleet.mistakes import settings_kinds
from notion_fleet.fleet.model import Fleet


def changes(old: Fleet, new: Fleet) -> Iterator[str]:
    def settings(fleet: Fleet) -> dict[str, Any]:
        tables: dict[str, Any] = {}
        for kind in settings_kinds():
            tables.setdefault(kind.table, {}).update(fleet.settings(kind).model_dump(mode="json"))
        return fleet.model_dump(mode="json", exclude={"agents"}) | tables

    yield from (f"~ {each}" for each in _differences(settings(old), settings(new)))
    for agent in new.agents:
        before = old.by_id(agent.id)
        if before is None:
            yield f"+ {agent.name}: added"
        else:
            differences = _differences(
                before.model_dump(mode="json"), agent.model_dump(mode="json")
            )
            yield from (f"~ {before.name}: {each}" for each in differences)


def likely_renames(old: Fleet, new: Fleet) -> Iterator[str]:
    added = [agent for agent in new.agents if not old.by_id(agent.id)]
    for gone in (agent for agent in old.agents if not new.by_id(agent.id)):
        for agent in added:
            shares_a_type = any(map(agent.digest_type, gone.digest_types))
            looks_alike = (agent.emoji, agent.schedule) == (gone.emoji, gone.schedule)
            if shares_a_type or looks_alike or closest(gone.name, [agent.name], cutoff=0.8):
                yield (
                    f"! {agent.name} looks like a rename of {gone.name}. To keep its history, "
                    f'problems and keys, give it aliases = ["{gone.name}"]'
                )
                break


def _differences(old: Mapping[str, Any], new: Mapping[str, Any], path: str = "") -> Iterator[str]:
    for name in {**old, **new}:
        before, after = old.get(name), new.get(name)
        if isinstance(before or after, dict):
            yield from _differences(before or {}, after or {}, f"{path}{name}.")
        elif before != after:
            yield f"{path}{name} {_shown(before)} → {_shown(after)}"


def _shown(value: Any) -> str:
    match value:
        case None:
            return "(not set)"
        case {"cron": cron, "every_weeks": weeks, "anchor": anchor, **rest}:
            every = f" every {weeks} weeks from {anchor}" if weeks > 1 else ""
            return f'"{cron}"{every}' + "".join(f" ({each})" for each in rest.values() if each)
        case dict():
            return f"{{{', '.join(f'{key} = {_shown(each)}' for key, each in value.items())}}}"
        case list():
            return f"[{', '.join(map(_shown, value))}]"
        case bool():
            return str(value).lower()
    return f'"{value}"' if isinstance(value, str) else f"{value:g}"
