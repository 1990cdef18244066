"""One attempt at a page: what is left to write, and what is known to be written."""

from dataclasses import dataclass
from itertools import islice

from notion_fleet.base.text import fingerprint
from notion_fleet.notion.blocks import first_batch
from notion_fleet.notion.content import Block, wording
from notion_fleet.notion.rows import Row
from notion_fleet.outbox import rules
from notion_fleet.outbox.lease import Lease
from notion_fleet.outbox.records import DeliveryProgress, KnownPage, ResentPage
from notion_fleet.outbox.rules import NewPage
from notion_fleet.runtime import Invocation


@dataclass
class PageAttempt:
    invocation: Invocation
    lease: Lease
    page: NewPage

    @property
    def progress(self) -> DeliveryProgress:
        return self.lease.progress

    @property
    def blocks(self) -> tuple[Block, ...]:
        addition = self.page.rather_add
        return (
            addition.blocks if addition and self.progress.added_to_page_since else self.page.blocks
        )

    def batch(self) -> list[Block]:
        unwritten = islice(self.blocks, self.progress.done, None)
        return first_batch(rules.blocks_without(unwritten, self.progress.left_out))

    def claim(self, row: Row, blocks_written: int) -> None:
        if self.progress.is_resent:
            now = self.lease.now()
            self.lease.also_save(
                ResentPage(
                    page_id=row.page.id,
                    database=self.page.database,
                    text=fingerprint(wording(self.batch())),
                    accepted_at=self.progress.accepted_at,
                    resent_at=now,
                    look_at=now,
                )
            )
        self.progress.page, self.progress.done = row.page, blocks_written
        self.lease.also_save(
            KnownPage(
                page_id=row.page.id,
                agent_id=self.progress.agent_id,
                delivery_id=self.progress.id,
                arrived_at=self.progress.accepted_at,
                # The creation is recorded, so that an edit made before we found the page is still
                # noticed.
                edited_at=row.created_at,
                edited_by=row.created_by,
                noted_at=self.invocation.now,
            )
        )
