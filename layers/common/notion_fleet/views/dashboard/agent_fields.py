"""An agent's entry as the fields of a form, and back."""

import tomllib
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from notion_fleet.base.text import fold, one_line, quoted
from notion_fleet.contract.panel import BadField, Form
from notion_fleet.fleet.document import Entry, aliases_in, as_toml
from notion_fleet.fleet.model import Agent, Fleet

LABELS = {
    "name": "Name",
    "schedule": "Schedule",
    "grace_minutes": "Grace",
    "run_timeout_minutes": "Time limit",
    "emoji": "Emoji",
}

_LONGEST = 2000
_NEXT_RUNS = 3


def fields_of(entry: Entry) -> dict[str, str]:
    schedule = entry.get("schedule", [])
    lines = [*map(_line_of, schedule if isinstance(schedule, list) else [schedule])]
    lines += [f"every {entry['every']}"] if "every" in entry else []
    return {name: str(entry.get(name, "")) for name in LABELS} | {"schedule": "\n".join(lines)}


def changed_in(form: Form) -> list[str]:
    """Each field is sent with the value that it was drawn with."""
    return [name for name in LABELS if form[name].strip() != form[f"was_{name}"].strip()]


def with_fields(entry: Entry, form: Form) -> dict[str, Any]:
    """Gives the entry with the fields that were changed. Raises BadField."""
    new = dict(entry)
    for name in changed_in(form):
        text = form[name].strip()
        if len(text) > _LONGEST or any(each < " " for each in one_line(text)):
            raise BadField(name, f"{LABELS[name]} is too long, or has a control character.")
        gone = ("schedule", "every") if name == "schedule" else (name,)
        values = _values_of(name, text) if text else {}
        new = {k: v for k, v in new.items() if k in values or k not in gone} | values
    if "name" not in new:
        raise BadField("name", "Name is empty. Give it one, such as Nightly backup.")
    if entry and fold(entry["name"]) != fold(new["name"]):
        # The old name stays as an alias, so that its history, keys and callers carry over.
        known = [*aliases_in(entry), entry["name"]]
        new["aliases"] = [each for each in known if fold(each) != fold(new["name"])]
    agent_of(new)
    return new


def agent_of(entry: Entry) -> Agent:
    try:
        return Agent.model_validate(dict(entry))
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0]) if first["loc"] else "schedule"
        name = {"digest_types": "name"}.get(name, name if name in LABELS else "schedule")
        problem = first["msg"].removeprefix("Value error, ")
        problem = problem.removeprefix("Input ").removeprefix("String ")
        raise BadField(name, f"{LABELS[name]} {problem}.") from None


def next_runs(fleet: Fleet, agent: Agent, after: datetime) -> list[datetime]:
    """An agent with `every` is taken to run at `after`."""
    schedule, times = fleet.schedule_of(agent, after), [after]
    while len(times) <= _NEXT_RUNS and (slot := schedule.slot_after(times[-1])):
        times.append(slot)
    return times[1:]


def _values_of(name: str, text: str) -> dict[str, Any]:
    if name == "schedule":
        return _schedule_of([line for line in map(one_line, text.splitlines()) if line])
    if not name.endswith("_minutes"):
        return {name: one_line(text)}
    if not text.isdecimal():
        raise BadField(name, f"{LABELS[name]} should be a whole number of minutes.")
    return {name: int(text)}


def _schedule_of(lines: list[str]) -> dict[str, Any]:
    intervals = [line[6:] for line in lines if line.lower().startswith("every ")]
    if intervals and lines[1:]:
        raise BadField("schedule", 'Schedule can have no other line beside "every".')
    return {"every": intervals[0]} if intervals else {"schedule": [*map(_recurrence_of, lines)]}


def _recurrence_of(line: str) -> object:
    if line.startswith("{"):
        try:
            return tomllib.loads(f"line = {line}")["line"]
        except (tomllib.TOMLDecodeError, RecursionError):
            raise BadField("schedule", f"Schedule has a broken table: {quoted(line)}.") from None
    line = line.strip("\"'")
    # A systemd calendar has a time of day or is one word, which no cron line has or is.
    return {"on_calendar": line} if ":" in line or line.isalpha() else line


def _line_of(recurrence: object) -> str:
    match recurrence:
        case str():
            return recurrence
        case {"on_calendar": str(line), **rest} if not rest and _recurrence_of(line) == recurrence:
            return line
    return as_toml(recurrence)
