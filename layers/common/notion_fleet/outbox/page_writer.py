"""Writing one page exactly once, in as many requests as it takes."""

from collections.abc import Callable, Iterator
from datetime import datetime

from notion_fleet.base.links import untitled
from notion_fleet.notion.content import PageRef
from notion_fleet.notion.errors import (
    NotionForbidden,
    NotionRefused,
    NotionUnavailable,
    OutcomeUnknown,
)
from notion_fleet.notion.rows import Cells
from notion_fleet.outbox import rules
from notion_fleet.outbox.page_attempt import PageAttempt
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.outbox.rules import Addition, Receipt
from notion_fleet.outbox.unknown_outcome import after_no_answer, reconcile

# Notion names one refused relation a call. Beyond this many, the whole column is left out.
_RELATIONS_SINGLED_OUT = 10


class PageWriter(PageAttempt):
    def write(self) -> Receipt:
        if self.progress.outcome_unknown_until:
            reconcile(self)
        if self.progress.done == 0:
            self._start_afresh()
        if self.progress.page is None:
            self._send(self._create, self.page.cells)
        while self.progress.done < len(self.blocks):
            # The page and its progress must be on record before the next write is sent.
            self.lease.save()
            self._send(self._append, {})
        left_out = (rules.left_out_warning(n, self.page.cells) for n in self.progress.left_out)
        return Receipt(
            page=self._page_to_keep(self.progress.page),
            page_since=self.progress.added_to_page_since or self.progress.accepted_at,
            added=self.progress.added_to_page_since is not None,
            warnings=(*self.progress.warnings, *left_out),
        )

    def _page_to_keep(self, page: PageRef | None) -> PageRef | None:
        """Removes a private title from the page's link, where Notion spells it out."""
        if page and self.page.is_title_private:
            return page.but(url=untitled(page.url) or page.url)
        return page

    def _start_afresh(self) -> None:
        """Nothing is written yet, so what an earlier attempt chose or guessed no longer holds."""
        progress = self.progress
        had_chosen = progress.left_out or progress.added_to_page_since
        progress.left_out = ()
        if self.page.rather_add:
            progress.page, progress.added_to_page_since = self._open_page(self.page.rather_add)
        if had_chosen:
            self.lease.save()

    def _open_page(self, addition: Addition) -> tuple[PageRef, datetime] | tuple[None, None]:
        earlier = self.invocation.store.get(DeliveryRecord.at(addition.delivery_id))
        if earlier and earlier.write:
            raise NotionUnavailable("It follows another delivery, which is still waiting.")
        receipt = earlier.receipt if earlier else None
        if receipt and receipt.page and receipt.page_since > addition.since:
            row = self.invocation.notion.database(self.page.database).row(receipt.page.id)
            if row and not row.is_hidden and not row.is_done:
                return row.page, receipt.page_since
        return None, None

    def _create(self) -> None:
        cells = rules.cells_without(self.page.cells, self.progress.left_out)
        database = self.lease.notion_for_a_write().database(self.page.database)
        batch = self.batch()
        row, warnings = database.create(self.page.title, cells, batch, self.page.essential)
        self.progress.warnings = tuple(warnings)
        self.claim(row, len(batch))

    def _append(self) -> None:
        assert self.progress.page
        batch = self.batch()
        self.lease.notion_for_a_write().append(self.progress.page.id, batch)
        self.progress.done += len(batch)

    def _send(self, write: Callable[[], None], cells: Cells) -> None:
        try:
            self._leaving_out(write, cells)
        except OutcomeUnknown as unknown:
            after_no_answer(self, unknown)

    def _leaving_out(self, write: Callable[[], None], cells: Cells) -> None:
        """Writes, leaving out as little as Notion will accept."""
        certain = self.progress.left_out
        guesses = self._guesses(cells)
        guess: tuple[str, ...] | None = ()
        while True:
            try:
                return write()
            except NotionRefused as refusal:
                sent = rules.cells_without(cells, self.progress.left_out)
                named = rules.related_pages_named(refusal.said, sent)
                named = named if len(certain) < _RELATIONS_SINGLED_OUT else []
                certain += tuple(named)
                guess = guess if named else next(guesses, None)
                self.progress.left_out = certain + (guess or ())
                if guess is None:
                    raise
            except NotionForbidden:
                # A mention takes a capability of its own, without which the page can still be made.
                if rules.MENTION not in rules.optional_parts(self.batch(), {}):
                    raise
                certain += (rules.MENTION,)
                self.progress.left_out = certain + (guess or ())
            self.lease.save()  # A later attempt needs to know what was sent.

    def _guesses(self, cells: Cells) -> Iterator[tuple[str, ...]]:
        """Yields what to leave out: each optional part, then all. Errors are not parsed."""
        optional_parts = rules.optional_parts(self.batch(), cells)
        suspects = [each for each in optional_parts if each not in self.page.essential]
        yield from ((each,) for each in suspects)
        if len(suspects) > 1:
            yield tuple(suspects)
