"""An escalation in a digest is only text. It is the handoff that reaches the other agent."""

from collections.abc import Iterator, Sequence

from notion_fleet.base.store.record import Record
from notion_fleet.base.text import fingerprint
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.records import HopLog, ListedEscalations, StoredHandoff
from notion_fleet.teamwork.handoffs.rules.caps import remembered, window_start
from notion_fleet.teamwork.handoffs.rules.targets import target_id
from notion_fleet.teamwork.handoffs.unheard import keys_about, warning_about

_TARGETS_CHECKED = 50  # Each is compared with every name in the fleet.


def warnings(invocation: Invocation, source: Agent, targets: Sequence[str]) -> Iterator[str]:
    fleet, now = invocation.fleet, invocation.now
    names, key = list(dict.fromkeys(targets))[:_TARGETS_CHECKED], HopLog.of_source(source.id).key
    found = invocation.store.get_many([key, *keys_about(invocation, *names)])
    log = found[key]
    handed_to = {hop.target for hop in remembered(log.hops if log else [], fleet, now)}
    for name in names:
        agent = fleet.find(name)
        if agent and agent.id not in {*handed_to, source.id}:
            yield (
                f"escalations: {agent.name} has had no handoff from you, and will not see this. "
                "Call create-handoff-marker."
            )
        if why := warning_about(invocation, name, found):
            yield f"escalations: {why}"


def records(
    invocation: Invocation, source: Agent, report: Report, targets: Sequence[str]
) -> list[Record]:
    """The health check and the briefing judge these, since a handoff may still follow."""
    ids = [target_id(name, invocation.fleet) for name in targets[:_TARGETS_CHECKED]]
    marks = tuple(fingerprint(each) for each in dict.fromkeys(ids) if each != source.id)
    listed = ListedEscalations(
        listed_at=report.at, delivery_id=report.id, source=source.id, targets=marks
    )
    return [listed] if marks else []


def without_handoff(
    invocation: Invocation, digests: Sequence[ListedEscalations]
) -> Iterator[tuple[ListedEscalations, list[str]]]:
    """Gives each digest, with its targets that had no recent handoff from its agent."""
    if not digests:
        return
    since = [window_start(invocation.fleet, each.listed_at) for each in digests]
    hops = (each.hop for each in invocation.store.query(StoredHandoff.since(min(since))))
    latest = {(hop.source, fingerprint(hop.target)): hop.at for hop in hops}
    for listed, start in zip(digests, since, strict=True):
        yield listed, [t for t in listed.targets if latest.get((listed.source, t), start) <= start]
