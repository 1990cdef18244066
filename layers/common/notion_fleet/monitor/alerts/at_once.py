"""Alerting of the agents whose problems have just changed, without waiting for a health check."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from notion_fleet.monitor.alerts.records import MergeWindow
from notion_fleet.monitor.alerts.telling import Update, agent_updates, commit_updates
from notion_fleet.monitor.channels.sending import send_waiting
from notion_fleet.monitor.runs.overview import overview, store_incidents, with_upstream
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.steps import Unread, has_unstored_changes
from notion_fleet.runtime import Invocation

MERGED_FOR = timedelta(seconds=10)

_SECONDS_TO_SEND = 25


def run(invocation: Invocation, event: Mapping[str, Any]) -> None:
    """The first alert goes at once. What follows within ten seconds goes as one, after them."""
    invocation, agent_ids = replace(invocation, starts_alerts=False), set(event["agent_ids"])
    if not all(map(invocation.fleet.by_id, agent_ids)):  # One may have been added a moment ago.
        invocation.runtime.expire_fleet()
        invocation.fleet = invocation.runtime.begin(invocation.deadline.remaining).fleet
    store, clock = invocation.store, invocation.clock
    waited_for = None

    def attempt() -> bool:
        """Gives False if another sender will tell of these agents."""
        nonlocal waited_for
        window, now = store.get(MergeWindow.at()) or MergeWindow(), clock.now()
        ends_at = window.ends_at
        if ends_at and ends_at != waited_for and now < ends_at <= now + 2 * MERGED_FOR:
            has_a_sender = bool(window.agent_ids)
            if not agent_ids <= window.agent_ids:
                window.agent_ids |= agent_ids
                store.commit(window)
            if has_a_sender:
                return False
            clock.sleep((ends_at - now).total_seconds())
            waited_for = ends_at
            return attempt()
        _tell(replace(invocation, now=now), agent_ids | window.agent_ids, window)
        return True

    if store.until_committed(attempt):
        send_waiting(invocation, _SECONDS_TO_SEND)


def _tell(invocation: Invocation, agent_ids: Collection[str], window: MergeWindow) -> None:
    last_check = invocation.store.get(HealthCheckState.at())
    agents, unread = with_upstream(invocation.fleet, agent_ids), Unread.everything(invocation)
    # The health check may be judging as of an earlier time, and must not take this back.
    seen = overview(invocation, last_check, agents)
    for health in seen.healths:
        if has_unstored_changes(health, seen, unread):
            store_incidents(invocation, health.agent, seen.watching_since)
    updates = agent_updates(invocation, last_check, agents, unread)
    has_news = any(update.news for update in updates)
    if has_news:
        window.ends_at = invocation.now + MERGED_FOR
    if has_news or window.agent_ids:
        window.agent_ids = frozenset()
        # It goes with the last of them, so that a conflict halfway forgets no agent.
        updates.append(Update(window, ()))
    commit_updates(invocation, updates)
