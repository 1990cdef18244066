"""Rows of a database that are at most a minute old, or the last known when Notion is down."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TypeVar

from notion_fleet.base.errors import TooLarge
from notion_fleet.base.store.table import Conflict, StoreUnavailable
from notion_fleet.base.times import show_short
from notion_fleet.extras.mail.records import CachedRows
from notion_fleet.notion.database import Database
from notion_fleet.notion.errors import NotionError
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.runtime import Invocation

C = TypeVar("C", bound=CachedRows)

_FRESH_FOR = timedelta(minutes=1)
_SECONDS_TO_READ = 8


def is_fresh(rows: CachedRows, now: datetime) -> bool:
    return timedelta() <= now - rows.read_at < _FRESH_FOR


def cached_rows(
    invocation: Invocation, name: DatabaseName, kind: type[C], read: Callable[[Database], C]
) -> C | None:
    """Gives None, with a warning, if Notion is down and there is no copy yet."""
    database = invocation.notion.within(_SECONDS_TO_READ).database(name)
    stored = invocation.store.get(kind.at())
    if stored and is_fresh(stored, invocation.clock.now()):
        return stored
    try:
        fresh = read(database)
    except NotionError as error:
        title = database.layout.title
        if stored is None:
            invocation.warn(
                f"{error} The {title} database could not be read, so none of it applied."
            )
        else:
            when = show_short(stored.read_at, invocation.fleet.tz)
            invocation.warn(
                f"{error} The last known rows of the {title} database, of {when}, were used."
            )
        return stored
    fresh.revision = stored.revision if stored else None
    with suppress(Conflict, StoreUnavailable, TooLarge):  # it is only a copy
        invocation.store.commit(fresh)
    return fresh
