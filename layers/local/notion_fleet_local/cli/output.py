"""Printing. Agents' text is never read as markup, and cannot steer the terminal."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from notion_fleet.base.times import show_short
from notion_fleet.monitor.channels.reach import REACH_NOBODY

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WIDTH_IN_A_PIPE = 140
_STATE_STYLES = {
    "ok": "green",
    "late": "yellow",
    **dict.fromkeys(("partial", "suspect"), "yellow"),
    **dict.fromkeys(("missing", "timed_out", "failed"), "bold red"),
    **dict.fromkeys(("new", "suspended"), "dim"),
}


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _WIDTH_IN_A_PIPE
    return made


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROLS.sub("", "" if text is None else str(text)), style)


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    console(stderr=stderr).print(plain(text, style), soft_wrap=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, default=datetime.isoformat))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold", no_wrap=header in ("Id", "State"))
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    console().print(table if table.row_count else plain(empty))


def when(instant: str | None, zone: str) -> str:
    return show_short(datetime.fromisoformat(instant), ZoneInfo(zone)) if instant else "–"


def _print_pauses(status: Mapping[str, Any]) -> None:
    """A pause that the operator did not ask for is a problem, and is printed as one."""
    if away := status.get("away"):
        say(f"! The fleet is {_paused(away, status)}.", "yellow")
    for agent in status["agents"]:
        for pause in filter(None, (agent.get("pause"), agent.get("planned_pause"))):
            if pause["by"] == "operator" and not (away and away["until"] == pause["until"]):
                say(f"! {agent['agent_name']} is {_paused(pause, status)}.", "yellow")


def _paused(pause: Mapping[str, Any], status: Mapping[str, Any]) -> str:
    zone = status["zone"]
    is_planned = datetime.fromisoformat(pause["since"]) > datetime.fromisoformat(status["now"])
    start = f" from {when(pause['since'], zone)}" if is_planned else ""
    until = when(pause["until"], zone) if pause["until"] else "you resume it"
    why = f": {pause['reason']}" if pause.get("reason") else ""
    return f"paused{start} until {until}{why}"


def print_status(status: Mapping[str, Any]) -> None:
    zone, agents = status["zone"], status["agents"]
    if reach_nobody := status.get("alerts_reach_nobody"):
        say(f"! {REACH_NOBODY}", "bold yellow")
    _print_pauses(status)
    print_table(
        ("Agent", "State", "Last success", "Next due"),
        (
            (
                agent["agent_name"],
                plain(agent["state"], _STATE_STYLES.get(agent["state"], "")),
                when(agent["last_success_at"], zone),
                when(agent["next_due_at"], zone),
            )
            for agent in agents
        ),
        empty="No agents.",
    )
    say()
    for agent in agents:
        if agent["problem"] and agent.get("acknowledged"):
            until = when(agent["acknowledged_until"], zone)
            say(
                f"! {agent['agent_name']}: {agent['problem']}. Acknowledged until {until}.",
                "yellow",
            )
        elif agent["problem"]:
            say(f"✗ {agent['agent_name']}: {agent['problem']}.", "red")
        if agent.get("progress"):
            say(f"… {agent['agent_name']}: {agent['progress']}.")
        if agent["blocked_by"]:
            say(
                f"! {agent['agent_name']} is blocked by {', '.join(agent['blocked_by'])}.", "yellow"
            )
    if learning := [each["agent_name"] for each in agents if each.get("learning")]:
        say(f"Still learning what is usual for {', '.join(learning)}.")
    for problem in status["problems"]:
        say(f"✗ {problem}", "red")
    verdict, style = ("Healthy", "bold green") if status["healthy"] else ("Unhealthy", "bold red")
    if reach_nobody and status["healthy"]:
        verdict, style = f"{verdict}, but you would hear of no problem", "bold yellow"
    say(f"{verdict}. Waiting deliveries: {status['waiting_deliveries']}. Times are {zone}.", style)
