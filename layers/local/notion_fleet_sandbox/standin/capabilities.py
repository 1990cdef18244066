"""What a connection may do. Each is a separate switch in its settings."""

from collections.abc import Collection
from enum import StrEnum

from notion_fleet_sandbox.standin.errors import Refusal


class Capability(StrEnum):
    READ = "read content"
    INSERT = "insert content"
    UPDATE = "update content"
    READ_COMMENTS = "read comments"
    INSERT_COMMENTS = "insert comments"
    USERS = "read user information"


# Comments start switched off.
USUAL = frozenset(Capability) - {Capability.READ_COMMENTS, Capability.INSERT_COMMENTS}


def require(needed: Capability, granted: Collection[Capability]) -> None:
    if needed not in granted:
        raise Refusal(403, "restricted_resource", "Insufficient permissions for this endpoint.")


def mentions_a_user(body: object) -> bool:
    match body:
        case {"mention": {"user": _}}:
            return True
        case dict():
            return any(map(mentions_a_user, body.values()))
        case list():
            return any(map(mentions_a_user, body))
    return False
