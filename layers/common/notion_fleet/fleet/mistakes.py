"""Saying what is wrong with a fleet.toml, and how to correct it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from notion_fleet import wiring
from notion_fleet.base.settings import Settings
from notion_fleet.base.text import bare, closest, quoted
from notion_fleet.fleet.model import Fleet
from notion_fleet.notion.layouts import LAYOUTS


def describe(error: ValidationError, document: Mapping[str, Any], *at: str) -> list[str]:
    errors = error.errors()
    # A list whose only entry is wrong is also reported as too short, which misleads.
    causes = [e for e in errors if e["type"] != "too_short"] or errors
    # digest_types defaults to the name, so it is missing only when the name is the mistake.
    causes = [e for e in causes if (e["type"], e["loc"][-1:]) != ("missing", ("digest_types",))]
    return [_describe(each, document, at) for each in causes]


def settings_kinds() -> list[type[Settings]]:
    wiring.parts("settings")
    return Settings.__subclasses__()


def mistakes_in_settings(fleet: Fleet, kinds: Sequence[type[Settings]]) -> Iterator[str]:
    tables = fleet.model_extra or {}
    for table, values in tables.items():
        sharing = [kind for kind in kinds if kind.table == table]
        known = [name for kind in sharing for name in kind.model_fields]
        if not sharing:
            yield f"{table}: {_unknown(table, [*Fleet.model_fields, *(k.table for k in kinds)])}"
        elif not isinstance(values, dict):
            yield f"{table}: should be a table; write [{table}] above its keys"
        else:
            if not any(kind.model_config.get("extra") == "allow" for kind in sharing):
                yield from (f"{table}.{k}: {_unknown(k, known)}" for k in values if k not in known)
            for kind in sharing:
                try:
                    kind.model_validate(values)
                except ValidationError as error:
                    yield from describe(error, tables, table)


def mistakes_in_options(fleet: Fleet, kinds: Sequence[type[Settings]]) -> Iterator[str]:
    """Finds option names that no worker looks for. Call it only once the settings are valid."""
    # Settings such as audits.task_categories add to the options that are looked for.
    lists = (v for kind in kinds for _, v in fleet.settings(kind) if isinstance(v, tuple))
    in_settings = [each for values in lists for each in values if isinstance(each, str)]
    for database, mapping in fleet.options.items():
        columns = LAYOUTS[database].columns
        usual = [o for c in columns.values() for o in (*(c.options or ()), *(c.also or ()))]
        known = {bare(each): each for each in (*in_settings, *usual)}
        for ours, theirs in mapping.items():
            if bare(ours) in known:
                continue
            if guess := closest(bare(ours), known, cutoff=0.75):
                fix = f"did you mean {quoted(known[guess[0]])}?"
            elif "doc_type" in columns:  # An agent may send any doc type.
                continue
            elif bare(theirs) in known:
                fix = f"your name goes on the right: {quoted(theirs)} = {quoted(ours)}"
            else:
                fix = f"use one of {', '.join(usual)}" if usual else "remove it"
            yield f"options.{database}.{quoted(ours)}: is no option that a worker looks for; {fix}"


def _unknown(key: str, known: Iterable[str]) -> str:
    known = list(dict.fromkeys(known))
    guess = closest(key, known, cutoff=0.6)
    fix = f"did you mean {guess[0]}?" if guess else f"use one of {', '.join(known)}"
    return f"is not a setting here; {fix}"


def _describe(error: Mapping[str, Any], document: Mapping[str, Any], at: Sequence[str]) -> str:
    location = [*at, *(part for part in error["loc"] if part != "[key]")]
    if error["type"] == "extra_forbidden":
        problem = _unknown(str(location[-1]), _model_at(location[:-1]).model_fields)
    elif error["type"] == "missing":
        problem = "is missing; add it"
    else:
        problem = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
        problem = problem.replace("a valid tuple", "a list, in square brackets")
        if error["type"] == "literal_error" and error["input"] == error["ctx"]["expected"]:
            problem += ", without quotes"
    return f"{_key_path(location, document)}: {problem}" if location else problem


def _key_path(location: Sequence[str | int], document: Mapping[str, Any]) -> str:
    """Agents go by name, since nobody counts the tables in a file."""
    path = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in location).lstrip(".")
    match location, document.get("agents"):
        case ["agents", int(index), *_], list(agents) if isinstance(agents[index], dict):
            if name := agents[index].get("name"):
                return path.replace(f"[{index}]", f'["{name}"]', 1)
    return path


def _model_at(location: Sequence[str | int]) -> type[BaseModel]:
    model: type[BaseModel] = Fleet
    for name in (part for part in location if isinstance(part, str)):
        annotation = model.model_fields[name].annotation
        model = (get_args(annotation) or (annotation,))[0]
    return model
