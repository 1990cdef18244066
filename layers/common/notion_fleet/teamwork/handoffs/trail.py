"""An item's handoffs, and what their targets did with them."""

from collections.abc import Iterator

from notion_fleet.base.links import is_url
from notion_fleet.contract.trail import Item, Step
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs import following
from notion_fleet.teamwork.handoffs.records import StoredHandoff
from notion_fleet.teamwork.handoffs.rules.progress import deals_with
from notion_fleet.teamwork.handoffs.rules.targets import target_by_id

_PAGE = 10


def steps(invocation: Invocation, item: Item) -> Iterator[Step]:
    stored, mark = invocation.store.query(StoredHandoff.all()), item.mark
    handoffs = [each for each in stored if each.item_key and Item(each.item_key).mark == mark]
    summaries = following.targets_summaries(invocation, handoffs)
    for handoff in handoffs:
        hop, state = handoff.hop, following.state(invocation, handoff, summaries)
        source = following.source_of(invocation, handoff)
        waits = ", which has not seen it yet" if state == "waiting" else ""
        target = target_by_id(hop.target, invocation.fleet)
        text = (
            f"Handed to {target.name if target else handoff.target_name}{waits}: {handoff.reason}"
        )
        task = hop.task.delivery_id if hop.task else None
        url = source if is_url(source) and not task else None
        yield Step("handed_over", hop.at, hop.source, text, url, task)
        if handoff.seen_at:
            yield Step("seen", handoff.seen_at, hop.target, "A run was given the handoff.")
        if state == "done":
            yield from _done(invocation, handoff, summaries[hop.target])


def _done(invocation: Invocation, handoff: StoredHandoff, summary: AgentRunSummary) -> list[Step]:
    hop = handoff.hop
    target = target_by_id(hop.target, invocation.fleet)
    assert target
    span = StoredRun.of(target.id, hop.at - invocation.fleet.timeout_of(target))
    runs = (stored.run for stored in invocation.store.query(span, page_size=_PAGE))
    run = next((each for each in runs if deals_with(each, hop.at, target, summary)), None)
    if run is None or (report := run.main) is None:
        return []
    text = f"A run that had the handoff {'was partial' if run.failure else 'finished'}."
    url = report.page.url if report.page else None
    return [Step("done", run.arrived_at, target.id, text, url, report.delivery_id)]
