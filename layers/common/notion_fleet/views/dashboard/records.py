"""What lets a browser in. Each is stored under the hash of a random token, and names its key."""

from datetime import datetime

from notion_fleet.base.store.record import Record


class Pass(Record):
    hash: str
    key_hash: str
    valid_until: datetime

    @property
    def expires_at(self) -> datetime:
        return self.valid_until


class DashboardSession(Pass):
    pk, sk = "SESSIONS", "{hash}"


class SignInLink(Pass):
    pk, sk = "SIGN-IN-LINKS", "{hash}"
    is_used: bool = False
    used_by: str = ""  # This is the hash of the nonce in the form that used it.
