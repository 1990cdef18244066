"""Keys for a command, which has a runtime and no invocation."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from notion_fleet.fleet.keys import ApiKey, PingKey
from notion_fleet.runtime import Runtime
from notion_fleet.upkeep.fleet_changes import keys

_SECONDS = 30


def create_key(
    runtime: Runtime, agent_name: str | None, label: str = "", life: timedelta | None = None
) -> tuple[ApiKey, str]:
    return keys.create_key(runtime.begin(_SECONDS), agent_name, label, life)


def create_ping_key(
    runtime: Runtime, agent_name: str | None, label: str = ""
) -> tuple[PingKey, str]:
    return keys.create_ping_key(runtime.begin(_SECONDS), agent_name, label)


def list_keys(runtime: Runtime) -> list[ApiKey]:
    return keys.list_keys(runtime.store(_SECONDS))


def revoke_key(runtime: Runtime, id_or_key: str) -> ApiKey:
    return keys.revoke_key(runtime.begin(_SECONDS), id_or_key)


@contextmanager
def temporary_key(runtime: Runtime, label: str, life: timedelta) -> Iterator[str]:
    """Makes an operator's key. If this process is killed before it removes it, `life` ends it."""
    key, secret = create_key(runtime, None, label, life)
    try:
        yield secret
    finally:
        runtime.store(_SECONDS).commit(delete=[key])
