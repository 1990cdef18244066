"""Making and revoking keys and ping addresses."""

from notion_fleet.contract.panel import Action, BadField, Done, Press, Values
from notion_fleet.fleet.model import Agent
from notion_fleet.runtime import Invocation
from notion_fleet.upkeep.fleet_changes import keys

KINDS = {"ping": "Ping address", "key": "Key", "read-only": "Read-only key"}


def new_secret(
    invocation: Invocation, kind: str, agent: Agent | None, label: str = ""
) -> tuple[str, Values]:
    name = agent.name if agent else None
    if kind == "ping":
        _, secret = keys.create_ping_key(invocation, name, label)
        return "secrets/ping_address.html", {"secret": secret, "holder": agent}
    key, secret = keys.create_key(invocation, name, label, read_only=kind == "read-only")
    return "secrets/key.html", {"secret": secret, "holder": agent, "key": key}


def _create(press: Press) -> Done:
    kind, name, label = press.form["kind"], press.form["agent"], press.form["label"]
    agent = press.invocation.fleet.find(name) if name else None
    if kind not in KINDS:
        raise BadField("kind", "Kind is not chosen. Pick one.")
    if name and agent is None:
        raise BadField("agent", "For names an agent that is not in the fleet. Pick another.")
    if agent and kind == "read-only":
        raise BadField("agent", "For must be the whole fleet, if the key is to be read-only.")
    if len(label) > keys.LABEL_LENGTH:
        raise BadField("label", f"Label can have up to {keys.LABEL_LENGTH} characters.")
    return Done(f"{KINDS[kind]} made.", secret=new_secret(press.invocation, kind, agent, label))


def _revoke(press: Press) -> Done:
    invocation = press.invocation
    key = invocation.store.until_committed(lambda: keys.revoke_key(invocation, press.form["id"]))
    return Done(f"Key {key.id} is revoked.")


ACTIONS: dict[str, Action] = {"create-key": _create, "revoke-key": _revoke}
