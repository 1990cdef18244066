"""Commands for keys."""

from typing import Annotated

import typer

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.fleet.keys import ApiKey, PingKey
from notion_fleet.fleet.model import Fleet
from notion_fleet_local.cli.options import AsJson, on_a_fleet
from notion_fleet_local.cli.output import print_json, print_table, say
from notion_fleet_local.setup.keys import create_key, create_ping_key, list_keys, revoke_key
from notion_fleet_local.target import Json, Target

app = typer.Typer(help="The keys with which agents and operators call.", no_args_is_help=True)


@app.command()
@on_a_fleet
def create(
    target: Target,
    agent: Annotated[str | None, typer.Argument(help="The agent that it acts as.")] = None,
    operator: Annotated[bool, typer.Option("--operator", help="One that can do all.")] = False,
    ping: Annotated[bool, typer.Option("--ping", help="An address that can only ping.")] = False,
    label: Annotated[str, typer.Option(help="A note for the list.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make a key. It is shown once, alone on standard output."""
    if operator == (agent is not None):
        raise InvalidRequest("Name the key's agent, or pass --operator.")
    if ping:
        return _create_ping_address(target, agent, label, as_json)
    key, secret = create_key(target.stack.runtime, agent, label)
    shown = _shown(key, _fleet(target))
    if as_json:
        return print_json({**shown, "key": secret, "url": target.stack.url})
    say(f"Key {key.id} for {shown['agent_name'] or 'an operator'}, shown only now:", stderr=True)
    print(secret, flush=True)
    return say(f"MCP server: {target.stack.url}/mcp", stderr=True)


def _create_ping_address(target: Target, agent: str | None, label: str, as_json: bool) -> None:
    if agent is None:
        raise InvalidRequest("A ping address is an agent's. Name it, and leave out --operator.")
    key, secret = create_ping_key(target.stack.runtime, agent, label)
    shown, address = _shown(key, _fleet(target)), f"{target.stack.url}/ping/{secret}"
    if as_json:
        return print_json({**shown, "key": secret, "url": address})
    say(f"Ping address {key.id} for {shown['agent_name']}, shown only now:", stderr=True)
    return print(address, flush=True)


@app.command("list")
@on_a_fleet
def list_(target: Target, as_json: AsJson = False) -> None:
    """List the keys. The keys themselves are not stored."""
    fleet = _fleet(target)
    keys = [_shown(key, fleet) for key in list_keys(target.stack.runtime)]
    if as_json:
        return print_json({"keys": keys})
    return print_table(
        ("Id", "Kind", "For", "Label", "Created", "Revoked"),
        (
            (
                key["id"],
                key["kind"],
                key["agent_name"] or "(operator)",
                key["label"],
                key["created_at"].date(),
                key["revoked_at"] and key["revoked_at"].date(),
            )
            for key in keys
        ),
        empty="No keys yet.",
    )


@app.command()
@on_a_fleet
def revoke(
    target: Target,
    key_id: Annotated[
        str, typer.Argument(help="Its id from the list, or the key or address itself.")
    ],
    as_json: AsJson = False,
) -> None:
    """Revoke a key."""
    key = revoke_key(target.stack.runtime, key_id)
    if as_json:
        return print_json(_shown(key, _fleet(target)))
    lag = "" if target.data else " API Gateway may honour it for another 60 seconds."
    return say(f"Key {key.id} is revoked.{lag}")


def _fleet(target: Target) -> Fleet:
    return target.stack.runtime.begin(seconds=30).fleet


def _shown(key: ApiKey, fleet: Fleet) -> Json:
    return {
        "id": key.id,
        "kind": "ping" if isinstance(key, PingKey) else "key",
        "agent_name": key.agent_id and fleet.name_of(key.agent_id),
        "label": key.label,
        "created_at": key.created_at,
        "revoked_at": key.revoked_at,
    }
