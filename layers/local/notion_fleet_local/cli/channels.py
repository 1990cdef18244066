"""Commands for the channels that alerts go to. None prints an address."""

import sys
from typing import Annotated

import typer

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import counted
from notion_fleet.monitor.channels.channel import Channel, all_channels, failures
from notion_fleet.monitor.channels.managing import add_channel, remove_channel, try_channel
from notion_fleet.monitor.channels.reach import left_out_warning
from notion_fleet.monitor.channels.records import ChannelFailure
from notion_fleet.monitor.channels.rules.formats import KINDS
from notion_fleet.runtime import Invocation
from notion_fleet_local.cli.options import AsJson, on_a_fleet
from notion_fleet_local.cli.output import print_json, print_table, say
from notion_fleet_local.target import Json, Target

app = typer.Typer(help="Where alerts go.", no_args_is_help=True)

_SECONDS = 120
_WHICH = "Its id from the list, or its kind."


@app.command()
@on_a_fleet
def add(
    target: Target,
    kind: Annotated[str, typer.Argument(help=", ".join(KINDS))],
    address: Annotated[str, typer.Argument(help="Its URL, or - to read it from standard input.")],
    label: Annotated[str, typer.Option(help="A note for the list.")] = "",
    agent: Annotated[
        list[str] | None, typer.Option(help="Send it no other agent's alerts. Repeatable.")
    ] = None,
    allow_http: Annotated[
        bool, typer.Option("--allow-http", help="Send unencrypted to a host on your LAN.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a channel. A webhook's signing secret is shown once."""
    url = sys.stdin.readline() if address == "-" else address
    invocation = _begin(target)
    added = add_channel(invocation, kind, url, label, agents=agent or (), allow_http=allow_http)
    kind, secret = added.address.kind, added.address.signing_secret
    if as_json:
        return print_json(
            {"id": added.id, "kind": kind, "signing_secret": secret, **_warnings(invocation)}
        )
    say(f"Added {kind} channel {added.id}. `notion-fleet channels test {added.id}` tries it.")
    if secret:
        say("Its signing secret, shown only now:")
        print(secret, flush=True)
    return _say_who_is_left_out(invocation)


@app.command("list")
@on_a_fleet
def list_(target: Target, as_json: AsJson = False) -> None:
    """List the channels, and what is wrong with any."""
    invocation = _begin(target)
    failed = failures(invocation)
    shown = [_shown(invocation, each, failed.get(each.id)) for each in all_channels(invocation)]
    if as_json:
        return print_json({"channels": shown, **_warnings(invocation)})
    print_table(
        ("Id", "Kind", "Label", "Agents", "Failing"),
        ((e["id"], e["kind"], e["label"], ", ".join(e["agents"]), e["cause"]) for e in shown),
        empty="No channels yet.",
    )
    return _say_who_is_left_out(invocation)


@app.command("test")
@on_a_fleet
def try_(
    target: Target,
    channel: Annotated[str | None, typer.Argument(help=f"{_WHICH} Default: all.")] = None,
    as_json: AsJson = False,
) -> None:
    """Send a test alert from this machine. Exits with 1 if a channel does not take it."""
    invocation = _begin(target)
    results = [
        {"id": each.id, "kind": each.kind, "cause": try_channel(invocation, each)}
        for each in _matching(invocation, channel)
    ]
    if as_json:
        print_json({"channels": results})
    for each in [] if as_json else results:
        say(f"{each['id']} ({each['kind']}): {each['cause'] or 'sent'}")
    raise typer.Exit(1 if any(each["cause"] for each in results) else 0)


@app.command()
@on_a_fleet
def remove(
    target: Target, channel: Annotated[str, typer.Argument(help=_WHICH)], as_json: AsJson = False
) -> None:
    """Remove a channel. Waiting alerts that no other channel takes are kept for the next."""
    invocation = _begin(target)
    meant, *others = _matching(invocation, channel)
    if others:
        raise InvalidRequest(f"There is more than one {meant.kind} channel. Name it by its id.")
    kept = remove_channel(invocation, meant)
    if as_json:
        return print_json(
            {"id": meant.id, "kind": meant.kind, "alerts_kept": kept, **_warnings(invocation)}
        )
    waited = f" A channel that you add this week gets its {counted(kept, 'waiting alert')}."
    say(f"Removed {meant.kind} channel {meant.id}.{waited * bool(kept)}")
    return _say_who_is_left_out(invocation)


def _say_who_is_left_out(invocation: Invocation) -> None:
    if warning := left_out_warning(invocation):
        say(warning)


def _warnings(invocation: Invocation) -> Json:
    return {"warnings": [warning]} if (warning := left_out_warning(invocation)) else {}


def _begin(target: Target) -> Invocation:
    return target.stack.runtime.begin(_SECONDS)


def _matching(invocation: Invocation, name: str | None) -> list[Channel]:
    channels = all_channels(invocation)
    if found := [c for c in channels if name is None or name.strip().lower() in (c.id, c.kind)]:
        return found
    raise InvalidRequest("There is no such channel. `notion-fleet channels list` shows their ids.")


def _shown(invocation: Invocation, channel: Channel, failure: ChannelFailure | None) -> Json:
    return {
        "id": channel.id,
        "kind": channel.kind,
        "label": channel.label,
        "agents": [invocation.fleet.name_of(each) for each in channel.agent_ids],
        "failing_since": failure and failure.since,
        "cause": failure and failure.cause,
    }
