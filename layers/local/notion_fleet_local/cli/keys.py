"""Commands for keys."""

from typing import Annotated

import typer

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.fleet.keys import ApiKey, PingKey
from notion_fleet.fleet.model import Fleet
from notion_fleet.upkeep.fleet_changes.keys import create_key
from notion_fleet_local.cli.options import AsJson, on_a_fleet
from notion_fleet_local.cli.output import print_json, print_table, say
from notion_fleet_local.setup.keys import create_ping_key, list_keys, revoke_key
from notion_fleet_local.target import Json, Target

app = typer.Typer(help="The keys with which agents and operators call.", no_args_is_help=True)


@app.command()
@on_a_fleet
def create(
    target: Target,
    agent: Annotated[str | None, typer.Argument(help="The agent that it acts as.")] = None,
    operator: Annotated[bool, typer.Option("--operator", help="One that can do all.")] = False,
    ping: Annotated[bool, typer.Option("--ping", help="An address that can only ping.")] = False,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="One that reads all, and changes nothing.")
    ] = False,
    label: Annotated[str, typer.Option(help="A note for the list.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make a key. It is shown once, alone on standard output.

    With --ping and no agent, it is the fleet's address, to which each job adds /<its slug>.
    """
    if read_only and (ping or agent is not None):
        raise InvalidRequest("A read-only key is the fleet's. Leave out the agent and --ping.")
    if ping and operator:
        raise InvalidRequest("A ping address is an agent's or the fleet's. Leave out --operator.")
    if ping:
        return _create_ping_address(target, agent, label, as_json)
    if (operator or read_only) == (agent is not None):
        raise InvalidRequest("Name the key's agent, or pass --operator or --read-only.")
    invocation = target.stack.runtime.begin(seconds=30)
    key, secret = create_key(invocation, agent, label, read_only=read_only)
    shown = _shown(key, invocation.fleet)
    if as_json:
        return print_json({**shown, "key": secret, "url": target.stack.url})
    holder = shown["agent_name"] or ("reading" if read_only else "an operator")
    say(f"Key {key.id} for {holder}, shown only now:", stderr=True)
    print(secret, flush=True)
    return say(f"MCP server: {target.stack.url}/mcp", stderr=True)


def _create_ping_address(target: Target, agent: str | None, label: str, as_json: bool) -> None:
    key, secret = create_ping_key(target.stack.runtime, agent, label)
    shown, address = _shown(key, _fleet(target)), f"{target.stack.url}/ping/{secret}"
    if as_json:
        return print_json({**shown, "key": secret, "url": address})
    holder = shown["agent_name"] or "the fleet"
    say(f"Ping address {key.id} for {holder}, shown only now:", stderr=True)
    print(address, flush=True)
    if agent is None:
        say("Each job adds /<its slug>, and ?create=1 if it is not in the fleet.", stderr=True)
    return None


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
                key["agent_name"] or _holder(key),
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


def _holder(key: Json) -> str:
    return (
        "(fleet)" if key["kind"] == "ping" else "(read-only)" if key["read_only"] else "(operator)"
    )


def _fleet(target: Target) -> Fleet:
    return target.stack.runtime.begin(seconds=30).fleet


def _shown(key: ApiKey, fleet: Fleet) -> Json:
    return {
        "id": key.id,
        "kind": "ping" if isinstance(key, PingKey) else "key",
        "agent_name": key.agent_id and fleet.name_of(key.agent_id),
        "read_only": key.is_read_only,
        "label": key.label,
        "created_at": key.created_at,
        "revoked_at": key.revoked_at,
    }
