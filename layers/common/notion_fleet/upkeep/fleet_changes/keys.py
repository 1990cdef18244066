"""Making, listing and revoking keys. Only their hashes are stored."""

import secrets
from datetime import timedelta

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.store.table import Store
from notion_fleet.base.text import clip, one_line
from notion_fleet.fleet.keys import ApiKey, PingKey
from notion_fleet.runtime import Invocation

LABEL_LENGTH = 200


def create_key(
    invocation: Invocation,
    agent_name: str | None,
    label: str = "",
    life: timedelta | None = None,
    *,
    read_only: bool = False,
) -> tuple[ApiKey, str]:
    """Gives the record and the secret, which is not stored. With no agent it is an operator's."""
    secret = f"nfk_{secrets.token_urlsafe(32)}"
    key = ApiKey(
        hash=ApiKey.hash_of(secret),
        agent_id=_id_of(invocation, agent_name),
        is_read_only=read_only,
        label=clip(one_line(label), LABEL_LENGTH),
        created_at=invocation.now,
        valid_until=invocation.now + life if life else None,
    )
    invocation.store.commit(key)
    return key, secret


def create_ping_key(
    invocation: Invocation, agent_name: str | None, label: str = ""
) -> tuple[PingKey, str]:
    """Gives the record and the last part of the address. With no agent it is the fleet's."""
    secret = PingKey.new_secret(for_fleet=agent_name is None)
    key = PingKey(
        hash=PingKey.hash_of(secret),
        agent_id=_id_of(invocation, agent_name),
        label=clip(one_line(label), LABEL_LENGTH),
        created_at=invocation.now,
    )
    invocation.store.commit(key)
    return key, secret


def _id_of(invocation: Invocation, agent_name: str | None) -> str | None:
    return None if agent_name is None else invocation.agent(agent_name, "agent").id


def list_keys(store: Store) -> list[ApiKey]:
    return sorted(
        [*store.query(ApiKey.all()), *store.query(PingKey.all())], key=lambda key: key.created_at
    )


def revoke_key(invocation: Invocation, id_or_key: str) -> ApiKey:
    wanted = id_or_key.strip().rpartition("/ping/")[2].partition("/")[0]
    for key in list_keys(invocation.store):
        if key.id == wanted or key.hash == ApiKey.hash_of(wanted):
            key.revoked_at = key.revoked_at or invocation.now
            invocation.store.commit(key)
            return key
    raise InvalidRequest("No key has that id. `notion-fleet keys list` shows them.")
