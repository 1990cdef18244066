"""Making, listing and revoking keys. Only their hashes are stored."""

import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.fleet.keys import ApiKey, PingKey
from notion_fleet.runtime import Runtime

_SECONDS = 30


def create_key(
    runtime: Runtime, agent_name: str | None, label: str = "", life: timedelta | None = None
) -> tuple[ApiKey, str]:
    """The record, and the key itself, which cannot be had again. No agent means an operator."""
    invocation = runtime.begin(_SECONDS)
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


def create_ping_key(runtime: Runtime, agent_name: str, label: str = "") -> tuple[PingKey, str]:
    """The record, and the last part of the address. Clients insist on a UUID."""
    invocation, secret = runtime.begin(_SECONDS), str(uuid.uuid4())
    agent = invocation.agent(agent_name, "agent")
    key = PingKey(
        hash=PingKey.hash_of(secret), agent_id=agent.id, label=label, created_at=invocation.now
    )
    invocation.store.commit(key)
    return key, secret


@contextmanager
def temporary_key(runtime: Runtime, label: str, life: timedelta) -> Iterator[str]:
    """An operator's key. If this process is killed before it removes it, `life` ends it."""
    key, secret = create_key(runtime, None, label, life)
    try:
        yield secret
    finally:
        runtime.store(_SECONDS).commit(delete=[key])


def list_keys(runtime: Runtime) -> list[ApiKey]:
    store = runtime.store(_SECONDS)
    return sorted(
        [*store.query(ApiKey.all()), *store.query(PingKey.all())], key=lambda key: key.created_at
    )


def revoke_key(runtime: Runtime, id_or_key: str) -> ApiKey:
    wanted = id_or_key.strip().rstrip("/").rpartition("/ping/")[2]
    for key in list_keys(runtime):
        if key.id == wanted or key.hash == ApiKey.hash_of(wanted):
            key.revoked_at = key.revoked_at or runtime.clock.now()
            runtime.store(_SECONDS).commit(key)
            return key
    raise InvalidRequest("No key has that id. `notion-fleet keys list` shows them.")
