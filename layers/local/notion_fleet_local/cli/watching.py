"""Commands for seeing how the fleet stands."""

import threading
import webbrowser
from typing import Annotated, Any

import typer

from notion_fleet.base.money import show_dollars
from notion_fleet.base.text import clip
from notion_fleet_local.cli.options import AsJson, on_a_fleet
from notion_fleet_local.cli.output import print_json, print_status, print_table, say, when
from notion_fleet_local.dashboard import LocalDashboard, sign_in_link
from notion_fleet_local.loopback import LoopbackServer
from notion_fleet_local.target import Target

app = typer.Typer()


@app.command()
@on_a_fleet
def status(
    target: Target,
    agents: Annotated[list[str] | None, typer.Argument(help="Only these agents.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show each agent's state. Exits with 1 if the fleet is unhealthy."""
    reply = target.ask("get-fleet-status", agent_names=agents)
    (print_json if as_json else print_status)(reply)
    raise typer.Exit(0 if reply["healthy"] else 1)


@app.command()
@on_a_fleet
def acknowledge(
    target: Target,
    agent: str,
    hours: Annotated[float, typer.Option(help="For how long; 0 takes it back.")] = 24,
    normal: Annotated[
        bool, typer.Option("--normal", help="What is suspect is the new normal.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say that you know of an agent's problems. Exits with 1 if it has none."""
    reply = target.ask("acknowledge-problem", agent_name=agent, hours=hours, is_normal=normal)
    if as_json:
        print_json(reply)
    elif reply["problems"]:
        verb = f"Acknowledged for {hours:g} hours" if hours else "No longer acknowledged"
        verb = "Accepted as normal" if normal else verb
        say(f"{verb}: {'; '.join(reply['problems'])}.")
    else:
        say(f"{reply['agent_name']} has no open problem.")
    raise typer.Exit(0 if reply["problems"] else 1)


@app.command()
@on_a_fleet
def note(target: Target, agent: str, text: str, as_json: AsJson = False) -> None:
    """Put a change on an agent's timeline. A problem that follows it names it."""
    reply = target.ask("add-note", agent_name=agent, text=text)
    if as_json:
        print_json(reply)
    else:
        say(f"Noted for {reply['agent_name']}.")


@app.command()
@on_a_fleet
def pause(
    target: Target,
    agent: Annotated[str | None, typer.Argument()] = None,
    everyone: Annotated[bool, typer.Option("--all", help="The whole fleet.")] = False,
    since: Annotated[
        str | None, typer.Option("--from", help="A date or time. Default: now.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="A date or time. Default: no end.")] = None,
    reason: Annotated[str | None, typer.Option(help="A note to yourself.")] = None,
    as_json: AsJson = False,
) -> None:
    """Pause an agent or all: it owes no run, and is told not to proceed."""
    times = {"from": since, "until": until}
    reply = target.ask("pause-agent", **_whom(agent, everyone), **times, reason=reason)
    if as_json:
        return print_json(reply)
    end, zone = reply["paused_until"], reply["zone"]
    start = f" from {when(reply['paused_from'], zone)}" if since else ""
    shown = f"{when(end, zone)} ({zone})" if end else "you resume it"
    said = f"{reply['agent_name'] or 'The fleet'} is paused{start} until {shown}."
    return say(" ".join([said, *reply["warnings"]]))


@app.command()
@on_a_fleet
def resume(
    target: Target,
    agent: Annotated[str | None, typer.Argument()] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Undo `pause --all`.")] = False,
    as_json: AsJson = False,
) -> None:
    """End a pause, or call off a planned one. Exits with 1 if there was none."""
    reply = target.ask("resume-agent", **_whom(agent, everyone))
    if as_json:
        print_json(reply)
    else:
        done = [f"{reply['agent_name'] or 'The fleet'} is resumed."] if reply["resumed"] else []
        say(" ".join([*done, *reply["warnings"]]))
    raise typer.Exit(0 if reply["resumed"] else 1)


def _whom(agent: str | None, everyone: bool) -> dict[str, object]:
    if everyone == (agent is not None):
        raise typer.BadParameter("Name one agent, or give --all.")
    return {"all": True} if everyone else {"agent_name": agent}


@app.command()
@on_a_fleet
def history(
    target: Target,
    agent: str,
    days: Annotated[int, typer.Option(help="How far back, up to 400.")] = 30,
    as_json: AsJson = False,
) -> None:
    """List an agent's runs and missed slots."""
    reply = target.ask("get-run-history", agent_name=agent, days=days)
    if as_json:
        return print_json(reply)
    rows = [
        *(
            (r["arrived_at"], _state(r), r["duration_seconds"], _cost(r), _account(r))
            for r in reply["runs"]
        ),
        *((slot, "missed", None, None, None) for slot in reply["missed_slots"]),
    ]
    rows.sort(key=lambda row: row[0], reverse=True)
    return print_table(
        (f"Time ({reply['zone']})", "State", "Seconds", "Cost", "Digest or output"),
        ((when(at, reply["zone"]), *rest) for at, *rest in rows),
        empty="No runs in that time.",
    )


@app.command()
@on_a_fleet
def trace_item(
    target: Target,
    item_key: Annotated[str, typer.Argument(help="A mail's id, an event's uid, or an item_key.")],
    as_json: AsJson = False,
) -> None:
    """Say what happened to one mail, event or item. Exits with 1 if nothing is known of it."""
    reply = target.ask("trace-item", item_key=item_key)
    zone, steps = reply["zone"], reply["steps"]
    if as_json:
        print_json(reply)
    else:
        print_table(
            (f"Time ({zone})", "Agent", "What happened", "Link"),
            ((when(s["at"], zone), s["agent_name"], s["description"], s["url"]) for s in steps),
            empty="Nothing is known of that key. It must be whole, as the agents sent it.",
        )
        for warning in reply["warnings"]:
            say(warning)
    raise typer.Exit(0 if steps else 1)


def _state(run: dict[str, Any]) -> object:
    return run["status"] if run["outcome"] == "success" else run["outcome"]


def _account(run: dict[str, Any]) -> str:
    last_line = (run["output"] or "").strip().rpartition("\n")[2]
    return run["page_url"] or clip(run["reason"] or last_line, 200)


def _cost(run: dict[str, Any]) -> str | None:
    if run.get("cost_dollars") is None and not run.get("usage"):
        return None
    return ("~" if run["cost_basis"] == "estimate" else "") + show_dollars(run["cost_dollars"])


@app.command()
@on_a_fleet
def dashboard(
    target: Target,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1.")] = 8788,
    browser: Annotated[bool, typer.Option(help="Open it in a browser.")] = True,
    link: Annotated[
        bool, typer.Option("--link", help="Print a one-time link to the fleet's own dashboard.")
    ] = False,
) -> None:
    """Serve the dashboard from this machine: what needs you, and each agent's runs."""
    if link:
        print(sign_in_link(target))  # The link is not wrapped, so that it can be copied or piped.
        return
    # A wrong stack or key is then reported here, and not in a browser.
    target.ask("get-fleet-status")
    with LoopbackServer(LocalDashboard(target), port) as server:
        say(f"Dashboard: {server.url}")
        if browser:
            webbrowser.open(server.url)
        threading.Event().wait()
