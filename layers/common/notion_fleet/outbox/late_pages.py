"""Trashing the first copy of a page that Notion showed only after it had been written again."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import fingerprint, one_line
from notion_fleet.base.times import minute_of
from notion_fleet.notion.content import Block, opening, wording
from notion_fleet.notion.errors import NotionError
from notion_fleet.notion.rows import Row, TitleIs, When
from notion_fleet.outbox.records import DeliveryProgress, KnownPage, ResentPage
from notion_fleet.runtime import Invocation

_WATCHED_FOR = timedelta(days=1)
_SECONDS = 20


def trash_late_copies(invocation: Invocation) -> None:
    """Each page is looked at less often as it ages, for a day. Errors wait for the next run."""
    invocation, store, now = invocation.with_notion_for(_SECONDS), invocation.store, invocation.now
    for resent in [each for each in store.query(ResentPage.all()) if each.look_at <= now]:
        with suppress(NotionError, Conflict):
            _trash_copies(invocation, resent)
            if (age := now - resent.resent_at) >= _WATCHED_FOR:
                store.commit(delete=[resent])
            else:
                resent.look_at = now + age / 4
                store.commit(resent)


def is_late_copy(invocation: Invocation, row: Row, blocks: Sequence[Block]) -> bool:
    """Says whether an unclaimed page is the first copy of one that was written again."""
    text, since = fingerprint(wording(blocks)), minute_of(row.created_at)
    resent = invocation.store.query(ResentPage.all())
    is_untouched = row.created_by == row.edited_by
    return is_untouched and any(
        r.text == text and minute_of(r.accepted_at) <= since for r in resent
    )


def _trash_copies(invocation: Invocation, resent: ResentPage) -> None:
    database = invocation.notion.database(resent.database)
    kept = database.row(resent.page_id)
    if kept is None or kept.is_hidden:  # A person has chosen which copy to keep.
        return
    since = When("created", "on_or_after", minute_of(resent.accepted_at))
    for row in list(database.rows(TitleIs(kept.title), since)):
        if row.page.id != kept.page.id and _is_a_copy(invocation, resent, row, kept):
            database.trash(row.page.id)


def _is_a_copy(invocation: Invocation, resent: ResentPage, row: Row, kept: Row) -> bool:
    """A page that a person has edited, or that may be another delivery's, is never a copy."""
    is_untouched = row.created_by == row.edited_by == kept.created_by
    if not is_untouched or one_line(row.title) != one_line(kept.title):
        return False
    blocks = invocation.notion.first_blocks(row.page.id)
    if fingerprint(wording(blocks)) != resent.text:
        return False
    # The waiting deliveries are read first, since one that ends meanwhile leaves a KnownPage.
    waiting = {each.opening for each in invocation.store.query(DeliveryProgress.all())}
    known = invocation.store.get(KnownPage.at(row.page.id))
    return opening(row.title, blocks) not in waiting and not (known and known.delivery_id)
