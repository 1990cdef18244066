"""Making, listing and revoking keys. Only their hashes are stored."""

import secrets
import uuid
from datetime import timedelta

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.store.table import Store
from notion_fleet.fleet.keys import ApiKey, PingKey
from notion_fleet.runtime import Invocation


def create_key(
    invocation: Invocation, agent_name: str | None, label: str = "", life: timedelta | None = None
) -> tuple[ApiKey, str]:
    """The record, and the key itself, which cannot be had again. No agent means an operator."""
    agent = None if agent_name is None else invocation.agent(agent_name, "agent")
    secret = f"nfk_{secrets.token_urlsafe(32)}"
    key = ApiKey(
        hash=ApiKey.hash_of(secret),
        agent_id=agent.id if agent else None,
        label=label,
        created_at=invocation.now,
        valid_until=invocation.now + life if life else None,
    )
    invocation.store.commit(key)
    return key, secret


def create_ping_key(
    invocation: Invocation, agent_name: str, label: str = ""
) -> tuple[PingKey, str]:
    """The record, and the last part of the address. Clients insist on a UUID."""
    secret, agent = str(uuid.uuid4()), invocation.agent(agent_name, "agent")
    key = PingKey(
        hash=PingKey.hash_of(secret), agent_id=agent.id, label=label, created_at=invocation.now
    )
    invocation.store.commit(key)
    return key, secret


def list_keys(store: Store) -> list[ApiKey]:
    return sorted(
        [*store.query(ApiKey.all()), *store.query(PingKey.all())], key=lambda key: key.created_at
    )


def revoke_key(invocation: Invocation, id_or_key: str) -> ApiKey:
    wanted = id_or_key.strip().rstrip("/").rpartition("/ping/")[2]
    for key in list_keys(invocation.store):
        if key.id == wanted or key.hash == ApiKey.hash_of(wanted):
            key.revoked_at = key.revoked_at or invocation.now
            invocation.store.commit(key)
            return key
    raise InvalidRequest("No key has that id. `notion-fleet keys list` shows them.")
