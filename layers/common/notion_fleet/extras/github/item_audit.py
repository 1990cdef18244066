"""The audit of GitHub Items, which both audit-github-items and sync-github end with."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field

from notion_fleet.base.store.table import Conflict, Store
from notion_fleet.extras.audits.audit import Audit, Concluded
from notion_fleet.extras.audits.reply import AuditReply
from notion_fleet.extras.audits.rules.evidence import Evidence
from notion_fleet.extras.audits.rules.github_sync import Sync
from notion_fleet.extras.audits.rules.report import Change, Report
from notion_fleet.extras.github.records import SpentMerges, StaleCount
from notion_fleet.extras.github.rules import github_items, task_closing
from notion_fleet.extras.github.rules.github_items import Staleness
from notion_fleet.notion.rows import Row


class ItemsReply(AuditReply):
    spot_check: bool = Field(False, description="Many items went stale at once.")
    stale_items: int | None = Field(None, description="Open and idle. Null if not counted.")
    newly_stale_items: int | None = Field(None, description="Since the last applied audit.")


@dataclass(frozen=True)
class ItemAudit:
    audit: Audit
    evidence: Evidence
    report: Report
    staleness: Staleness | None
    last_count: StaleCount | None

    @classmethod
    def of(cls, audit: Audit, evidence: Evidence, client: Row | None, sync: Sync) -> Self:
        store = audit.invocation.store
        last = store.get(StaleCount.at(client.page.id if client else None))
        counted_at, spent = last.counted_at if last else None, _spent_merges(store).ids
        found = github_items.audit(evidence, audit.agent, client, sync, counted_at, spent)
        return cls(audit, evidence, *found, last)

    @property
    def reply_fields(self) -> dict[str, Any]:
        if self.staleness is None:
            return {}
        return {
            "spot_check": self.staleness.needs_spot_check,
            "stale_items": self.staleness.stale,
            "newly_stale_items": self.staleness.newly_stale,
        }

    def conclude(self, report: Report) -> Concluded:
        """`report` is this audit's report, with the worker's additions."""
        invocation, concluded = self.audit.invocation, self.audit.conclude(report)
        if concluded.applied and not task_closing.obstacle(self.evidence):
            _record_merges(invocation.store, self.evidence, concluded.report.changes)
        if concluded.applied and self.staleness:
            count = StaleCount(
                client_id=report.client.page.id if report.client else None,
                counted_at=invocation.now,
                revision=self.last_count and self.last_count.revision,
            )
            with suppress(Conflict):  # Another call has counted the same items.
                invocation.store.commit(count)
        return concluded


def _spent_merges(store: Store) -> SpentMerges:
    return store.get(SpentMerges.at()) or SpentMerges()


def _record_merges(store: Store, evidence: Evidence, made: Sequence[Change]) -> None:
    def record() -> None:
        spent = _spent_merges(store)
        ids = frozenset(task_closing.spent_after(evidence, spent.ids, made))
        if ids != spent.ids:
            store.commit(SpentMerges(ids=ids, revision=spent.revision))

    store.until_committed(record)
