from collections.abc import Iterator, Sequence

from notion_fleet.base.links import untitled
from notion_fleet.base.text import clip, counted, one_line
from notion_fleet.base.times import HISTORY, day_of
from notion_fleet.extras.mail.reply_deadlines import open_deadlines
from notion_fleet.extras.mail.rules.deadlines import described
from notion_fleet.extras.mail.rules.labels import PENDING
from notion_fleet.notion.content import Block, Span, linked, paragraph
from notion_fleet.notion.errors import NotionError
from notion_fleet.notion.rows import HasOption, Row
from notion_fleet.outbox.records import KnownPage
from notion_fleet.runtime import Invocation

_SECONDS = 3
_NAMED = 10
_REPLIES_LISTED = 25


def lines(invocation: Invocation) -> Iterator[Block]:
    yield from _replies_due(invocation)
    yield from _pending_labels(invocation)


def _replies_due(invocation: Invocation) -> Iterator[Block]:
    fleet, now = invocation.fleet, invocation.now
    deadlines = (each.deadline for each in open_deadlines(invocation.store, now))
    due = [each for each in deadlines if day_of(each.due_at, fleet.tz) <= invocation.today]
    # The latest are listed, so that a backlog cannot hide those that can still be met.
    for each in due[-_REPLIES_LISTED:]:
        yield paragraph(f"⏰ {described(each, fleet, now)}")
    if earlier := len(due[:-_REPLIES_LISTED]):
        yield paragraph(f"⏰ And {counted(earlier, 'reply', 'replies')} with an earlier deadline.")


def _pending_labels(invocation: Invocation) -> Iterator[Block]:
    if not invocation.notion.has("label_registry"):
        return
    try:
        database = invocation.notion.within(_SECONDS).database("label_registry")
        rows = database.rows(HasOption("status", PENDING), roles=["status"], newest_first=True)
        pending = [row for row in rows if row.has("status", PENDING)]
    except NotionError as error:
        yield paragraph(f"⚠️ Labels that await approval could not be listed. {error}")
        return
    if pending:
        links = _label_links(invocation, pending[:_NAMED])
        named = [part for link in links for part in (", ", link)][1:]
        more = [f" and {len(pending) - _NAMED:,} more"] if pending[_NAMED:] else []
        awaiting = counted(len(pending), "label awaits", "labels await")
        yield paragraph(f"🏷️ {awaiting} approval: ", *named, *more)


def _label_links(invocation: Invocation, rows: Sequence[Row]) -> list[Span]:
    """The briefing is a work page, so it does not name a label from personal mail."""
    found = invocation.store.get_many(KnownPage.at(row.page.id) for row in rows)

    def link(row: Row) -> Span:
        known = found[KnownPage.at(row.page.id)]
        if known and known.agent_id:
            is_personal = invocation.fleet.is_personal_text(known.agent_id, known.arrived_at, None)
        else:  # A person made the row, unless it is so old that our record of it has expired.
            is_personal = invocation.now - row.created_at >= HISTORY
        if is_personal:
            return linked("a personal one", untitled(row.page.url))
        return linked(clip(one_line(row.title), 100), row.page.url)

    return list(map(link, rows))
