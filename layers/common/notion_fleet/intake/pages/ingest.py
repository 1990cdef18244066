"""Ingesting digests that were written in Notion, or edited there."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

from notion_fleet.base.errors import FleetError
from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Store
from notion_fleet.base.text import clip, fingerprint, fold, one_line
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.titles import digest_type_in
from notion_fleet.intake.pages.rules import Reading, read_digest
from notion_fleet.monitor.channels.rules.urgent import UrgentItems
from notion_fleet.monitor.channels.urgent import raising_urgent
from notion_fleet.monitor.runs.rules.reports import (
    Report,
    Work,
    in_a_line,
    kept_flags,
    reason_from,
    task_ids,
)
from notion_fleet.monitor.runs.rules.suspicion import failure_words_in
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.runs.summaries import summary_keys
from notion_fleet.notion.blocks import BLOCKS_PER_REQUEST
from notion_fleet.notion.content import Block, opening
from notion_fleet.notion.errors import NotionNotFound, NotionRefused
from notion_fleet.notion.rows import Row
from notion_fleet.outbox.late_pages import is_late_copy
from notion_fleet.outbox.records import DeliveryProgress, KnownPage
from notion_fleet.reviews.queue import raising
from notion_fleet.reviews.rules.items import RaisedItems
from notion_fleet.runtime import Invocation

Origin = Literal["typed", "imported"]

_TITLE_KEPT = 300
_REVIEWS_REMEMBERED = 10_000


def known_pages(store: Store, rows: Iterable[Row]) -> dict[str, KnownPage]:
    keys = [KnownPage.at(row.page.id) for row in rows]
    found = store.get_many(keys)
    return {page.page_id: page for page in filter(None, (found[key] for key in keys))}


def is_unread(row: Row, known: dict[str, KnownPage]) -> bool:
    return row.page.id not in known or not known[row.page.id].is_current(row)


def ingest(invocation: Invocation, agent: Agent, row: Row, origin: Origin = "typed") -> None:
    # Edit times stop at the minute, so a second edit in this one would go unseen.
    read_again = invocation.clock.now() < row.edited_at + timedelta(minutes=1)
    try:
        blocks = invocation.notion.blocks(row.page.id)
        read_digest(row.title, blocks, invocation.fleet.tz)
    except NotionNotFound:
        return  # The page was deleted after the query.
    except NotionRefused:
        if _is_awaited(invocation.store, row):
            raise  # Only the page's text can tell whose it is.
        # Its status is unknown for now, and it must not hold up the pages after it.
        blocks, read_again = [], True
    except FleetError:
        raise
    except Exception as error:  # Any other fault counts the same, whatever is on the page.
        invocation.log_fault("Page not understood", error)
        blocks = []

    def record() -> None:
        found = invocation.store.get_many([KnownPage.at(row.page.id), *summary_keys(agent)])
        known = found[KnownPage.at(row.page.id)]
        if known.agent_id != agent.id if known else _may_be_ours(invocation, row, blocks):
            return  # A page is one run of one agent.
        page = KnownPage(
            page_id=row.page.id,
            agent_id=agent.id,
            delivery_id=known.delivery_id if known else None,
            arrived_at=known.arrived_at if known else min(row.created_at, invocation.now),
            edited_at=row.edited_at,
            edited_by=row.edited_by,
            read_again=read_again,
            noted_at=invocation.now,
            revision=known.revision if known else None,
        )
        # An agent's slots begin with the first check, and not with a page from before it.
        log = RunLog.read(invocation, agent, found, watching_since=invocation.now)
        reading = read_digest(
            row.title, blocks, invocation.fleet.tz, is_ours=bool(page.delivery_id)
        )
        _commit(log, page, row, reading, is_new=known is None, origin=origin)

    invocation.store.until_committed(record)
    if invocation.fleet.author_of(row.title, agent.database) != agent:
        withdraw(invocation, agent, row.page.id)


def withdraw(invocation: Invocation, agent: Agent, page_id: str) -> None:
    """Forgets a typed success whose page is no longer a digest, since nothing else showed it.

    Bad news stands, and so does a run that a worker recorded.
    """

    def forget() -> None:
        page = invocation.store.get(KnownPage.at(page_id))
        log = RunLog.read(invocation, agent)
        run = log.run_with_page(page_id, page.arrived_at) if page else None
        report = run.report(page_id) if run else None
        if page and run and report and not report.failure:
            log.withdraw(run, page_id)
            log.commit(delete=[page])

    invocation.store.until_committed(forget)


def _may_be_ours(invocation: Invocation, row: Row, blocks: list[Block]) -> bool:
    """A page whose delivery has not claimed it yet must not count as a second, later run."""
    its_opening = opening(row.title, blocks)
    waiting = invocation.store.query(DeliveryProgress.all())
    if any(progress.opening == its_opening for progress in waiting):
        return True
    return is_late_copy(invocation, row, blocks[:BLOCKS_PER_REQUEST])


def _is_awaited(store: Store, row: Row) -> bool:
    """Says whether a delivery of this title is still without its page."""
    pageless = (progress for progress in store.query(DeliveryProgress.all()) if not progress.page)
    return any(one_line(progress.title) == one_line(row.title) for progress in pageless)


def _commit(
    log: RunLog, page: KnownPage, row: Row, reading: Reading, *, is_new: bool, origin: Origin
) -> None:
    invocation, agent, report_id = log.invocation, log.agent, page.delivery_id or page.page_id
    run = None if is_new else log.run_with_page(report_id, page.arrived_at)
    before = run.report(report_id) if run else None
    if page.delivery_id and before is None:  # It is a page of ours that is no run of this agent.
        invocation.store.commit(page)
        return
    was = before or Report(
        id=report_id, source="page", at=page.arrived_at, is_imported=origin == "imported"
    )
    report = _as_read(was, agent, row, reading)
    if report == before:
        invocation.store.commit(page)
        return
    if run:
        log.advance(report.at)
        log.replace(run, run.with_report(report))
    else:
        log.report(report)
    records: list[Record] = [page]
    if report.source == "page" and not report.is_imported:
        # They are raised as of now, or a briefing since the page was made would pass them by.
        new = [text for text in reading.needs_review if _mark(text) not in was.reviews_seen]
        raised = RaisedItems.by_run(report.id, agent, invocation.now, new)
        records += raising(invocation.store, raised.but(url=row.page.url))
        if report.urgent_count > was.urgent_count:
            items = UrgentItems.of(reading.urgent, is_personal=agent.is_personal)
            records += raising_urgent(invocation, agent, report.id, items)
    log.commit(*records)


def _mark(review_item: str) -> str:
    return fingerprint(fold(review_item))[:8]


def _as_read(report: Report, agent: Agent, row: Row, reading: Reading) -> Report:
    title = clip(row.title, _TITLE_KEPT)
    report = report.but(title=title, status=reading.status.value, is_heartbeat=reading.is_heartbeat)
    in_order = sorted(reading.flagged, key=lambda flag: flag not in reading.urgent)
    flags = {"flagged": kept_flags(in_order), "flagged_count": len(in_order)}
    if report.source != "page":  # What a worker was sent is more exact than what its page shows.
        return report.but(**flags) if len(in_order) > report.flagged_count else report
    seen = dict.fromkeys((*report.reviews_seen, *map(_mark, reading.needs_review)))
    digest_type = agent.digest_type(digest_type_in(row.title) or "")
    return report.but(
        **flags,
        urgent_count=len(reading.urgent),
        page=row.page,
        work=Work(digest_type=digest_type) if digest_type else report.work or Work(),
        status_type=reading.status.type,
        run_time=reading.run_time or _date_of_an_old_title(report, reading),
        run_time_is_doubtful=reading.run_time_is_doubtful,
        states_day_only=reading.states_day_only or reading.run_time is None,
        review_count=len(reading.needs_review),
        reviews_seen=tuple(seen)[:_REVIEWS_REMEMBERED],
        tasks_created=reading.tasks_created,
        task_ids=task_ids(reading.task_links),
        metrics=reading.metrics,
        words_found=failure_words_in(agent, reading.whole_summary),
        summary=in_a_line(reading.summary),
        reason=reason_from(reading.summary, reading.flagged) if report.failure else None,
    )


def _date_of_an_old_title(report: Report, reading: Reading) -> datetime | None:
    """A page may be titled with yesterday, as the day that it is about, and still be fresh."""
    titled = reading.title_date
    return titled if titled and report.at - titled >= timedelta(days=2) else None
