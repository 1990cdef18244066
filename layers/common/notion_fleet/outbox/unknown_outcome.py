"""Whether to repeat a write whose outcome is unknown, since Notion has no idempotency key.

It is never simply repeated. We search for it first, and repeat it only if a search that began
after Notion's lag still finds nothing.
"""

from collections import Counter
from datetime import timedelta

from notion_fleet.base.links import notion_id
from notion_fleet.base.text import one_line
from notion_fleet.notion.content import Block, opening, wording
from notion_fleet.notion.errors import (
    NotionNotFound,
    NotionUnavailable,
    OutcomeUnknown,
)
from notion_fleet.notion.rows import Row, TitleIs
from notion_fleet.outbox import rules
from notion_fleet.outbox.lease import NOTION_GIVES_UP_AFTER, QUERY_LAG
from notion_fleet.outbox.page_attempt import PageAttempt
from notion_fleet.outbox.records import DeliveryProgress, KnownPage


def after_no_answer(attempt: PageAttempt, unknown: OutcomeUnknown) -> None:
    still_working = timedelta() if unknown.answered else NOTION_GIVES_UP_AFTER
    attempt.progress.outcome_unknown_until = attempt.lease.now() + still_working + QUERY_LAG
    reconcile(attempt, notion_id(unknown.saved_id or ""), cause=f"{unknown} ")


def reconcile(attempt: PageAttempt, saved_id: str | None = None, cause: str = "") -> None:
    assert attempt.progress.outcome_unknown_until
    is_conclusive = attempt.lease.now() >= attempt.progress.outcome_unknown_until
    found = (
        _find_blocks(attempt)
        if attempt.progress.page
        else _find_page(attempt, saved_id, is_conclusive)
    )
    if not found and not is_conclusive:
        raise NotionUnavailable(f"{cause}The write may have been saved; we will look again.")
    attempt.progress.is_resent |= attempt.progress.page is None
    attempt.progress.outcome_unknown_until = None


def _find_page(attempt: PageAttempt, saved_id: str | None, is_conclusive: bool) -> bool:
    database = attempt.invocation.notion.database(attempt.page.database)
    batch = attempt.batch()
    if saved_id and (row := database.row(saved_id)):
        attempt.claim(row, len(batch))
        return True
    for page in database.result_pages(TitleIs(attempt.page.title), newest_first=True):
        known = attempt.invocation.store.get_many(KnownPage.at(row.page.id) for row in page.rows)
        for row in (row for row in page.rows if not known[KnownPage.at(row.page.id)]):
            if _is_ours(attempt, row, batch, is_conclusive):
                attempt.claim(row, len(batch))
                return True
        if page.incomplete:
            raise database.incomplete()
    return False


def _is_ours(attempt: PageAttempt, row: Row, sent: list[Block], is_conclusive: bool) -> bool:
    """Another run can have the same title, so the content decides."""
    if one_line(row.title) != one_line(attempt.page.title):
        return False
    blocks = attempt.invocation.notion.first_blocks(row.page.id)
    ours, found = wording(sent), wording(blocks)
    is_edited = row.edited_by != row.created_by
    if found == ours or (is_edited and Counter(ours) <= Counter(found)):
        # The page may belong to a lookalike. Ours could then still show, and stay unfinished.
        return is_conclusive or not _has_a_lookalike(attempt)
    # Once a person has rewritten some of it, only its opening is left to go by. If that fits
    # a lookalike too, a copy is better than a loss.
    starts_alike = opening(row.title, blocks[: len(sent)]) == opening(row.title, sent)
    return is_edited and starts_alike and not _has_a_lookalike(attempt)


def _has_a_lookalike(attempt: PageAttempt) -> bool:
    """Says whether another delivery with the same first lines is still without its page."""
    others = (
        each
        for each in attempt.invocation.store.query(DeliveryProgress.all())
        if each.id != attempt.progress.id
    )
    return any(each.opening == attempt.progress.opening and not each.page for each in others)


def _find_blocks(attempt: PageAttempt) -> bool:
    """Counts the batch's blocks that are on the page as done, and says whether all of them are."""
    assert attempt.progress.page
    page_id, batch = attempt.progress.page.id, attempt.batch()
    try:
        on_page = attempt.invocation.notion.blocks(page_id)
    except NotionNotFound:
        if attempt.progress.done or attempt.invocation.notion.database(attempt.page.database).row(
            page_id
        ):
            raise
        return True  # The page that we were adding to is gone, so a new one will be made.
    written = attempt.blocks[: attempt.progress.done]
    landed = rules.blocks_landed(batch, on_page, written, attempt.progress.left_out)
    attempt.progress.done += landed
    return landed == len(batch)
