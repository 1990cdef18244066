"""Putting a fleet.toml in force."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from notion_fleet import wiring
from notion_fleet.base.errors import InvalidFleet, InvalidRequest, Unavailable
from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import closest
from notion_fleet.fleet.file import carry_identities, parse_fleet
from notion_fleet.fleet.keys import ApiKey
from notion_fleet.fleet.mistakes import mistakes_in_options, mistakes_in_settings, settings_kinds
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.monitor.runs.overview import overview, read_summaries, store_incidents
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.runtime import Runtime, fleet_of
from notion_fleet.transports.catalog import WORKERS
from notion_fleet_local.setup.keys import list_keys

_SECONDS = 30
_SECONDS_FOR_ALL_AGENTS = 300


@dataclass(frozen=True)
class Plan:
    record: AppliedFleet
    changes: list[str]
    removed: list[str]  # agents whose keys stop working
    orphaned_keys: list[ApiKey]  # of agents that were removed earlier
    warnings: list[str]


def plan_fleet(runtime: Runtime, text: str) -> Plan:
    checked = check_fleet(text)
    keys = list_keys(runtime)  # first, so that none is of an agent newer than the fleet read next
    in_force, now = runtime.store(_SECONDS).get(AppliedFleet.at()), runtime.clock.now()
    old = fleet_of(in_force)
    record = AppliedFleet(
        text=text,
        identities=carry_identities(old, checked, now),
        applied_at=now,
        revision=in_force.revision if in_force else None,
    )
    new = fleet_of(record)
    known = old.agents if in_force else _used(runtime, old, keys)
    removed = [agent.name for agent in known if not new.by_id(agent.id)]
    changes = [*_changes(old, new), *(f"- {name}: removed" for name in removed)]
    changes += _likely_renames(old, new) if in_force else ()
    changes += ["~ the stored fleet.toml, which cannot be read, is replaced"] * bool(old.unreadable)
    orphaned = [k for k in keys if k.agent_id and not k.revoked_at and not old.by_id(k.agent_id)]
    advice = wiring.parts("advice")
    warnings = [each for part in advice for each in part.warnings(new, runtime.variables)]
    return Plan(record, changes, removed, orphaned, warnings)


def _used(runtime: Runtime, default: Fleet, keys: Sequence[ApiKey]) -> list[Agent]:
    """The default fleet's agents that have a key or a run. Nobody would miss the others."""
    summaries, _ = read_summaries(runtime.begin(_SECONDS))
    ids = {key.agent_id for key in keys} | {id_ for id_, each in summaries.items() if each.latest}
    return [agent for agent in default.agents if agent.id in ids]


def _likely_renames(old: Fleet, new: Fleet) -> Iterator[str]:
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


def _store_incidents(runtime: Runtime) -> None:
    """Under the fleet that is about to go, so that none of its slots is forgotten."""
    runtime.forget()
    invocation = runtime.begin(_SECONDS_FOR_ALL_AGENTS)
    seen = overview(invocation, invocation.store.get(HealthCheckState.at()))
    for health in seen.healths:
        is_watched = (
            seen.last_check or health.summary.latest or health.agent.identity.scheduled_since
        )
        if is_watched and not health.fault:
            store_incidents(invocation, health.agent, seen.watching_since)


def commit_plan(runtime: Runtime, plan: Plan) -> None:
    _store_incidents(runtime)
    try:
        # Before the new fleet, in which a newcomer may have the same name and so the same id.
        for key in plan.orphaned_keys:
            key.revoked_at = plan.record.applied_at
            runtime.store(_SECONDS).commit(key)
        runtime.store(_SECONDS).commit(plan.record)
    except Conflict:
        raise Unavailable("Another fleet.toml was applied meanwhile. Run apply again.") from None
    runtime.forget()


def apply_fleet(runtime: Runtime, text: str) -> Plan:
    plan = plan_fleet(runtime, text)
    commit_plan(runtime, plan)
    return plan


def check_fleet(text: str) -> Fleet:
    """All of parse_fleet's checks, and those that need the capabilities."""
    fleet = parse_fleet(text)
    problems = [problem for agent in fleet.agents for problem in _worker_problems(agent)]
    kinds = settings_kinds()
    in_tables = [*mistakes_in_settings(fleet, kinds)] or [*mistakes_in_options(fleet, kinds)]
    if problems := [*in_tables, *problems]:
        raise InvalidFleet("fleet.toml has mistakes:\n" + "\n".join(problems))
    return fleet


def _worker_problems(agent: Agent) -> Iterator[str]:
    at = f'agents["{agent.name}"]'
    tools = [name for name, worker in WORKERS.items() if worker.for_agents]
    for name in agent.tools or ():
        if name not in tools:
            yield f'{at}.tools: no tool is called "{name}"; did you mean {closest(name, tools)[0]}?'
    if agent.worker is None:
        return
    worker = WORKERS.get(agent.worker)
    if worker is None or not worker.does_a_run:
        able = ", ".join(name for name, each in WORKERS.items() if each.does_a_run)
        yield f'{at}.worker: "{agent.worker}" cannot do an agent\'s run; use one of {able}'
    elif agent.run_on_schedule:
        request = agent.scheduled_request()
        warnings = [
            f"{name} is set by the schedule; remove it"
            for name, value in agent.worker_input.items()
            if request[name] != value
        ]
        try:
            worker.request.read(request, warnings)
        except InvalidRequest as error:
            warnings.append(str(error))
        yield from (f"{at}.worker_input: {warning}" for warning in warnings)


def _changes(old: Fleet, new: Fleet) -> Iterator[str]:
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
