"""What is known of handoffs after they were accepted."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial

from notion_fleet.base.links import is_url
from notion_fleet.base.text import fingerprint, one_line
from notion_fleet.monitor.runs.history import pages_by_run
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.summaries import read_summaries
from notion_fleet.reviews.records import StoredRaisedItems
from notion_fleet.reviews.rules.items import RaisedItems
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.records import StoredHandoff
from notion_fleet.teamwork.handoffs.rules.progress import State, state_of
from notion_fleet.teamwork.handoffs.rules.targets import target_by_id

_DIGEST_AWAITED = timedelta(days=1)
_PAGE = 10


def targets_summaries(
    invocation: Invocation, handoffs: Iterable[StoredHandoff]
) -> dict[str, AgentRunSummary]:
    """Gives them by agent id. A person has none."""
    ids = {each.hop.target for each in handoffs}
    targets = [agent for id_ in ids if (agent := target_by_id(id_, invocation.fleet))]
    return read_summaries(invocation, targets)[0]


def state(
    invocation: Invocation, handoff: StoredHandoff, summaries: dict[str, AgentRunSummary]
) -> State | None:
    """We cannot know what a person has seen, so a handoff to one has no state."""
    target = target_by_id(handoff.hop.target, invocation.fleet)
    if target is None or target.id not in summaries:
        return None
    return state_of(handoff.hop.at, handoff.seen_at, target, summaries[target.id])


def note_seen(invocation: Invocation, handoffs: Sequence[StoredHandoff]) -> None:
    def note(handoff: StoredHandoff) -> None:
        stored = invocation.store.get(handoff.key)
        if stored and stored.seen_at is None:
            stored.seen_at = invocation.now
            invocation.store.commit(stored)
        handoff.seen_at = invocation.now

    for handoff in (each for each in handoffs if each.seen_at is None):
        invocation.store.until_committed(partial(note, handoff))


def awaits_digest(invocation: Invocation, handoff: StoredHandoff) -> bool:
    return not handoff.source_url and invocation.now - handoff.hop.at < _DIGEST_AWAITED


def source_of(invocation: Invocation, handoff: StoredHandoff) -> str:
    """Gives the link that it came with, or else that of the digest of the run that made it."""
    hop = handoff.hop
    source = target_by_id(hop.source, invocation.fleet)
    if source is None or not awaits_digest(invocation, handoff):
        return handoff.source_url
    timeout = invocation.fleet.timeout_of(source)
    span = StoredRun.of(source.id, hop.at - timeout, hop.at + timeout)
    runs = (stored.run for stored in invocation.store.query(span, page_size=_PAGE))
    run = next((each for each in runs if each.has_ended and each.arrived_at >= hop.at), None)
    if run is None or (run.started_at or hop.at) > hop.at:  # That is a later run.
        return ""
    page = pages_by_run(invocation.store, [run]).get(run.id)
    return page.url if page else ""


def for_review(handoff: StoredHandoff, why: str, now: datetime) -> StoredRaisedItems:
    """Commit the handoff with this. The operator's answer goes to the agent that made it."""
    hop, handoff.is_in_review = handoff.hop, True
    item = f" (item {handoff.item_key})" if handoff.item_key else ""
    text = (
        f"{one_line(handoff.reason)}{item} — not dealt with by {handoff.target_name}, which {why}"
    )
    return StoredRaisedItems(
        raised=RaisedItems(
            id=fingerprint("unseen", hop.id, hop.at),
            agent_id=hop.source,
            kind="unseen_handoff",
            at=now,
            written_in=handoff.written_in,
            descriptions=(text,),
            url=handoff.source_url if is_url(handoff.source_url) else None,
        )
    )
