"""Finding the client that an email names."""

from dataclasses import dataclass

from notion_fleet.base.links import notion_id
from notion_fleet.base.text import fold
from notion_fleet.extras.mail.cache import cached_rows, is_fresh
from notion_fleet.extras.mail.records import CachedClients
from notion_fleet.extras.mail.rules.deadlines import CLIENT_ROLES, MailClient
from notion_fleet.notion.database import Database
from notion_fleet.runtime import Invocation


@dataclass(frozen=True)
class Clients:
    by_id_or_name: dict[str, MailClient]
    is_current: bool  # false if Notion could not be read, so that a client may be missing

    @classmethod
    def read(cls, invocation: Invocation) -> "Clients":
        cached = cached_rows(invocation, "clients", CachedClients, _read)
        if cached is None:
            return cls({}, False)
        invocation.warn(*cached.gaps)
        # Of two clients with one name, the one with the nearer deadline is kept.
        ordered = sorted(cached.clients, key=lambda c: (c.is_at_risk, c.has_retainer))
        found = {key: c for c in ordered for key in (c.id, fold(c.name))}
        return cls(found, is_fresh(cached, invocation.clock.now()))

    def find(self, name: str) -> MailClient | None:
        return self.by_id_or_name.get(fold(name)) or self.by_id_or_name.get(notion_id(name) or "")


def _read(database: Database) -> CachedClients:
    columns = database.fresh_columns()
    unreadable = (role for role in CLIENT_ROLES if not columns.is_readable(role))
    return CachedClients(
        read_at=database.now,
        clients=list(map(MailClient.of, database.all_rows(CLIENT_ROLES))),
        gaps=[
            f"{columns.lacks(role)} that can be read, so deadlines may be missing."
            for role in unreadable
        ],
    )
