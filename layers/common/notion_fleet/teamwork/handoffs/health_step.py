"""Puts work that has reached nobody into the review queue, and links handoffs to their digests."""

from contextlib import suppress
from datetime import timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import fingerprint
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.steps import HealthCheck, Phase, Step
from notion_fleet.reviews.queue import raising
from notion_fleet.reviews.rules.items import RaisedItems
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs import following
from notion_fleet.teamwork.handoffs.escalation_check import without_handoff
from notion_fleet.teamwork.handoffs.records import FollowedHandoff, ListedEscalations, StoredHandoff
from notion_fleet.teamwork.handoffs.rules.progress import why_overdue

_TO_CATCH_UP = timedelta(minutes=4)  # An agent that is warned may still make the handoff.
_LOOKED_AT_FOR = timedelta(days=2)


def _follow_handoffs(check: HealthCheck) -> None:
    invocation, store = check.invocation, check.invocation.store
    followed = {StoredHandoff.at(f.handed_at, f.id): f for f in store.query(FollowedHandoff.all())}
    found = store.get_many(followed)
    handoffs = [handoff for key in followed if (handoff := found[key])]
    summaries = following.targets_summaries(invocation, handoffs)
    for handoff in handoffs:
        with suppress(Conflict):  # The next check looks again.
            _follow(check, handoff, followed[handoff.key], summaries)


def _follow(
    check: HealthCheck,
    handoff: StoredHandoff,
    followed: FollowedHandoff,
    summaries: dict[str, AgentRunSummary],
) -> None:
    invocation, hop, before = check.invocation, handoff.hop, handoff.model_copy()
    handoff.source_url = following.source_of(invocation, handoff)
    state, why = following.state(invocation, handoff, summaries), None
    is_open = hop.is_to_an_agent and state != "done" and not handoff.is_in_review
    target = invocation.fleet.by_id(hop.target)
    if is_open and target is None:
        why = "is retired"
    elif is_open and target and state == "waiting":
        summary = summaries[target.id]
        if summary.calls_start or not check.unread.hides(target):  # An unread page may be its run.
            why = why_overdue(hop.at, target, summary, invocation.fleet, invocation.now)
    review = [following.for_review(handoff, why, invocation.now)] if why else []
    is_settled = (why or not is_open) and not following.awaits_digest(invocation, handoff)
    changed = [handoff] if handoff != before else []
    invocation.store.commit(*changed, *review, delete=[followed] if is_settled else [])


def _check_escalations(check: HealthCheck) -> None:
    invocation, now = check.invocation, check.invocation.now
    recent = invocation.store.query(ListedEscalations.since(now - _LOOKED_AT_FOR))
    due = [e for e in recent if not e.is_in_review and e.listed_at <= now - _TO_CATCH_UP]
    for listed, targets in without_handoff(invocation, due):
        with suppress(Conflict):
            if targets:
                _raise(invocation, listed, targets)
            else:
                invocation.store.commit(delete=[listed])


def _raise(invocation: Invocation, listed: ListedEscalations, targets: list[str]) -> None:
    fleet = invocation.fleet
    names = {fingerprint(each.id): each.name for each in (*fleet.retired, *fleet.agents)}
    whom = dict.fromkeys(names.get(target, "a person") for target in targets)
    source = fleet.by_id(listed.source)
    raised = RaisedItems(
        id=fingerprint("escalations", listed.delivery_id),
        agent_id=listed.source,
        kind="missing_handoff",
        at=invocation.now,
        descriptions=tuple(
            f"Its digest lists an escalation to {name}, but no handoff passed it on."
            for name in whom
        ),
        delivery_id=listed.delivery_id,
        written_in=source.database if source else None,
    )
    listed.targets, listed.is_in_review = tuple(targets), True
    invocation.store.commit(listed, *raising(invocation.store, raised))


STEPS = [
    Step(Phase.JUDGE, "handoffs", _follow_handoffs),
    Step(Phase.JUDGE, "escalations", _check_escalations),
]
