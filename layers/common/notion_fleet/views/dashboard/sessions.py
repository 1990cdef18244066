"""Sessions and one-time links. The key is read at every use, so both end when it does."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from notion_fleet.base.errors import Unauthorized
from notion_fleet.base.store.table import Store
from notion_fleet.fleet.keys import ApiKey
from notion_fleet.views.dashboard.records import DashboardSession, Pass, SignInLink
from notion_fleet.views.dashboard.web import HOME

SIGN_IN = f"{HOME}/sign-in"
SESSION_LIFE = timedelta(days=30)
LINK_LIFE = timedelta(minutes=15)

_SECOND_TAP = timedelta(seconds=30)

P = TypeVar("P", bound=Pass)


@dataclass(frozen=True)
class Issued:
    token: str
    valid_until: datetime


@dataclass(frozen=True)
class Visitor:
    """A person who has been let in."""

    form_token: str
    key_id: str | None = None  # This is None on the operator's own machine, where nobody signs in.
    is_read_only: bool = False


@dataclass(frozen=True)
class Sessions:
    store: Store
    now: datetime

    def operator_key(self, secret: str) -> ApiKey:
        key = self._key(ApiKey.hash_of(secret.strip()))
        if key is None:
            raise Unauthorized("That key is wrong, revoked or expired, or is not an operator's.")
        return key

    def begin(self, key: ApiKey) -> Issued:
        return self._issue(DashboardSession, key, SESSION_LIFE)

    def visitor(self, token: str) -> Visitor | None:
        if found := self._find(DashboardSession, token):
            return Visitor(ApiKey.hash_of(f"forms {token}"), found[1].id, found[1].is_read_only)
        return None

    def end(self, token: str) -> None:
        def attempt() -> None:
            if session := self.store.get(DashboardSession.at(ApiKey.hash_of(token))):
                self.store.commit(delete=[session])

        self.store.until_committed(attempt)

    def new_link(self, key: ApiKey) -> str:
        """Gives the new link's path and query."""
        return f"{SIGN_IN}?link={self._issue(SignInLink, key, LINK_LIFE).token}"

    def begin_by_link(self, token: str, nonce: str) -> Issued:
        """A double tap sends one form twice, and the browser keeps only the second reply.

        So the form that used the link may use it again for a moment.
        """
        user = ApiKey.hash_of(nonce)

        def attempt() -> Issued:
            found = self._find(SignInLink, token)
            if found is None or (found[0].is_used and not (nonce and found[0].used_by == user)):
                raise Unauthorized(
                    "That link has been used or has expired. "
                    "`notion-fleet dashboard --link` makes another."
                )
            link, key = found
            # It is marked and not deleted, since two deletions of one item both succeed.
            link.is_used, link.used_by = True, user
            link.valid_until = min(link.valid_until, self.now + _SECOND_TAP)
            return self._issue(DashboardSession, key, SESSION_LIFE, link)

        return self.store.until_committed(attempt)

    def _issue(self, kind: type[Pass], key: ApiKey, life: timedelta, *also: Pass) -> Issued:
        token, until = secrets.token_urlsafe(32), self.now + life
        until = min(until, key.valid_until or until)
        record = kind(hash=ApiKey.hash_of(token), key_hash=key.hash, valid_until=until)
        self.store.commit(record, *also)
        return Issued(token, until)

    def _find(self, kind: type[P], token: str) -> tuple[P, ApiKey] | None:
        found = self.store.get(kind.at(ApiKey.hash_of(token))) if token else None
        key = self._key(found.key_hash) if found and self.now < found.valid_until else None
        return (found, key) if found and key else None

    def _key(self, key_hash: str) -> ApiKey | None:
        key = self.store.get(ApiKey.at(key_hash))
        return key if key and key.agent_id is None and key.works_at(self.now) else None
