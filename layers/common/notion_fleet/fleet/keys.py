"""The keys with which agents and operators call."""

import hashlib
import secrets
import uuid
from datetime import datetime

from notion_fleet.base.store.record import Record


class ApiKey(Record):
    """A key has 256 random bits, so one round of SHA-256 is enough to keep it."""

    pk, sk = "KEYS", "{hash}"
    hash: str
    agent_id: str | None  # This is None for an operator's key, and for the fleet's ping address.
    is_read_only: bool = False
    label: str = ""
    created_at: datetime
    revoked_at: datetime | None = None
    valid_until: datetime | None = None

    @staticmethod
    def hash_of(secret: str) -> str:
        return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

    @property
    def id(self) -> str:
        return self.hash[:10]

    @property
    def expires_at(self) -> datetime | None:
        return self.valid_until

    def works_at(self, now: datetime) -> bool:
        return self.revoked_at is None and (self.valid_until is None or now < self.valid_until)


class PingKey(ApiKey):
    """The secret part of a ping address. Kept apart, so that the authorizer can never accept it."""

    pk = "PING-KEYS"

    @staticmethod
    def new_secret(*, for_fleet: bool) -> str:
        """Clients insist on a UUID for one agent. The fleet's is none, so a slug can follow it."""
        return f"f{secrets.token_hex(16)}" if for_fleet else str(uuid.uuid4())

    @staticmethod
    def takes_a_slug(secret: str) -> bool:
        return "-" not in secret
