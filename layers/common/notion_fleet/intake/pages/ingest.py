"""Ingesting digests that were written in Notion, or edited there."""

from collections.abc import Iterable
from datetime import timedelta
from itertools import islice
from typing import Literal

from notion_fleet.base.errors import FleetError
from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Store
from notion_fleet.base.text import clip, fingerprint, fold, one_line
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.titles import digest_type_in
from notion_fleet.intake.pages.rules import Reading, read_digest
from notion_fleet.monitor.runs.records import StoredRun, StoredRunSummary
from notion_fleet.monitor.runs.rules.runs import Run, in_a_line, kept_flags, reason_from
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.notion.content import Block, opening
from notion_fleet.notion.errors import NotionNotFound, NotionRefused
from notion_fleet.notion.rows import Row
from notion_fleet.outbox.records import DeliveryProgress, KnownPage
from notion_fleet.reviews.queue import raising
from notion_fleet.reviews.rules.items import RaisedItems
from notion_fleet.runtime import Invocation

Origin = Literal["typed", "imported"]

_TITLE_KEPT = 300
_REVIEWS_REMEMBERED = 10_000
_RUNS_REJUDGED = 200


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
        return  # deleted since the query
    except NotionRefused:
        if _is_awaited(invocation.store, row):
            raise  # only its text can tell whose it is
        # Its status is unknown for now, and it must not hold up the pages after it.
        blocks, read_again = [], True
    except FleetError:
        raise
    except Exception as error:  # likewise, whatever is on it
        invocation.log_fault("Page not understood", error)
        blocks = []

    def record() -> None:
        found = invocation.store.get_many(
            [KnownPage.at(row.page.id), StoredRunSummary.at(agent.id)]
        )
        known = found[KnownPage.at(row.page.id)]
        if known.agent_id != agent.id if known else _may_be_ours(invocation.store, row, blocks):
            return  # a page is one run, of one agent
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
        stored = found[StoredRunSummary.at(agent.id)] or StoredRunSummary(agent_id=agent.id)
        reading = read_digest(
            row.title, blocks, invocation.fleet.tz, is_ours=bool(page.delivery_id)
        )
        invocation.store.commit(
            page, *_changes(invocation, agent, stored, page, row, reading, origin)
        )

    invocation.store.until_committed(record)
    if invocation.fleet.author_of(row.title, agent.database) != agent:
        withdraw(invocation, agent, row.page.id)


def withdraw(invocation: Invocation, agent: Agent, page_id: str) -> None:
    """Forgets a typed success whose page is no longer a digest, since that was all its proof.

    Bad news stands, and so does a run that a worker recorded.
    """

    def forget() -> None:
        page = invocation.store.get(KnownPage.at(page_id))
        run = (
            invocation.store.get(StoredRun.at(agent.id, page.arrived_at, page_id)) if page else None
        )
        stored = invocation.store.get(StoredRunSummary.at(agent.id))
        if not (page and run and stored) or run.run.failure:
            return
        tracker = Tracker(invocation.fleet, agent)
        rest = _runs_around(invocation.store, stored, run.run)
        summary = tracker.withdrawn(tracker.at(stored.summary, invocation.now), run.run, rest)
        invocation.store.commit(*stored.becoming(summary, invocation.now), delete=[page, run])

    invocation.store.until_committed(forget)


def _may_be_ours(store: Store, row: Row, blocks: list[Block]) -> bool:
    """A page whose delivery has not claimed it yet must not count as a second, later run."""
    its_opening = opening(row.title, blocks)
    return any(progress.opening == its_opening for progress in store.query(DeliveryProgress.all()))


def _is_awaited(store: Store, row: Row) -> bool:
    """Whether a delivery of this title is still without its page."""
    pageless = (progress for progress in store.query(DeliveryProgress.all()) if not progress.page)
    return any(one_line(progress.title) == one_line(row.title) for progress in pageless)


def _changes(
    invocation: Invocation,
    agent: Agent,
    stored: StoredRunSummary,
    page: KnownPage,
    row: Row,
    reading: Reading,
    origin: Origin,
) -> list[Record]:
    store, run_id = invocation.store, page.delivery_id or page.page_id
    before = store.get(StoredRun.at(agent.id, page.arrived_at, run_id))
    if page.delivery_id and before is None:
        return []  # a page of ours that is no run of this agent
    run = before.run if before else _new_run(agent, page, origin)
    new_reviews = [text for text in reading.needs_review if _mark(text) not in run.reviews_seen]
    run = _as_read(run, agent, row, reading)
    if before and run == before.run:
        return []
    if origin == "typed" and (before is None or run.failure != before.run.failure):
        run = run.but(noticed_at=invocation.now)

    # An agent's history begins with the first check, and not with a page from before it.
    tracker, summary = Tracker(invocation.fleet, agent, invocation.now), stored.summary
    is_newest = summary.latest is None or summary.latest.arrival_order < run.arrival_order
    if before is None:
        summary, run = tracker.ran(summary, run)
    if before or not is_newest:
        runs = [run, *_runs_around(store, stored, run)]
        summary = tracker.rejudged(tracker.at(summary, run.arrived_at), run.id, runs)
    records = stored.becoming(summary, invocation.now)
    records.append(StoredRun(run=run, revision=before and before.revision))
    if run.origin != "typed":
        return records
    # Raised now and not when it was typed, or a briefing in between would have passed it by.
    raised = RaisedItems.by_run(run.id, agent, invocation.now, new_reviews)
    return records + raising(store, raised.but(url=row.page.url))


def _mark(review_item: str) -> str:
    return fingerprint(fold(review_item))[:8]


def _new_run(agent: Agent, page: KnownPage, origin: Origin) -> Run:
    return Run(
        id=page.page_id,
        agent_id=agent.id,
        origin=origin,
        arrived_at=page.arrived_at,
        written_in=agent.database,
        run_time=None,
        title="",
        status_type=None,
        status=None,
    )


def _as_read(run: Run, agent: Agent, row: Row, reading: Reading) -> Run:
    title = clip(row.title, _TITLE_KEPT)
    run = run.but(title=title, status=reading.status.value, is_heartbeat=reading.is_heartbeat)
    flags = {"flagged": kept_flags(reading.flagged), "flagged_count": len(reading.flagged)}
    if run.origin == "worker":  # what it was sent is more exact than what its page shows
        return run.but(**flags) if len(reading.flagged) > run.flagged_count else run
    seen = dict.fromkeys((*run.reviews_seen, *map(_mark, reading.needs_review)))
    return run.but(
        **flags,
        page=row.page,
        digest_type=agent.digest_type(digest_type_in(row.title) or "") or run.digest_type,
        status_type=reading.status.type,
        run_time=reading.run_time,
        run_time_is_doubtful=reading.run_time_is_doubtful,
        states_day_only=reading.states_day_only,
        review_count=len(reading.needs_review),
        reviews_seen=tuple(seen)[:_REVIEWS_REMEMBERED],
        tasks_created=reading.tasks_created,
        summary=in_a_line(reading.summary),
        reason=reason_from(reading.summary, reading.flagged) if run.failure else None,
    )


def _runs_around(store: Store, stored: StoredRunSummary, run: Run) -> list[Run]:
    """The others that the summary depends on: those since this one, and back to a good one."""
    summary = stored.summary
    lasting = (summary.latest, summary.last_scheduled, *summary.proofs)  # they outlive the history
    runs = {each.id: each for each in lasting if each}
    history = store.query(StoredRun.of(stored.agent_id), newest_first=True, page_size=10)
    for other in (each.run for each in islice(history, _RUNS_REJUDGED)):
        runs[other.id] = other
        is_earlier = run.arrived_at - other.arrived_at >= timedelta(minutes=1)
        if is_earlier and not other.failure and other.digest_type in (None, run.digest_type):
            break
    return [each for each in runs.values() if each.id != run.id]
