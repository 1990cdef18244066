"""Alerting of urgent items from the request that brings them."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Conflict, StoreUnavailable
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.channels.records import UnsentAlert, UrgentLog
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.channels.rules.urgent import UrgentItems, is_flood, remembered
from notion_fleet.monitor.channels.sending import send_waiting
from notion_fleet.runtime import Invocation

_SECONDS = 3  # The caller waits meanwhile, so no call begins later than this.
_RESENT_WITHIN = timedelta(days=1)
_SEEN_KEPT = 500


def raising_urgent(
    invocation: Invocation, agent: Agent, identity: str, items: UrgentItems
) -> list[Record]:
    """Gives the records to commit with whatever raises these items. Then call `send_urgent`."""
    now = invocation.now
    log = invocation.store.get(UrgentLog.at(agent.id)) or UrgentLog(agent_id=agent.id)
    recent = {each: at for each, at in log.seen.items() if abs(now - at) < _RESENT_WITHIN}
    if identity in recent:
        return []
    is_held = is_flood(log.times, now)
    log.seen = dict([*recent.items(), (identity, now)][-_SEEN_KEPT:])
    log.times = remembered(log.times, now)
    log.undismissed = items.after(log.undismissed) if log.undismissed else items
    log.is_personal = agent.is_personal or (log.is_personal and log.held is not None)
    if is_held:
        log.held = items.after(log.held) if log.held else items
        return [log]
    return [log, _unsent(items.news(agent.id, agent.name), items, log, now)]


def send_urgent(invocation: Invocation) -> None:
    with suppress(StoreUnavailable, Conflict):  # It is saved, and the health check sends it.
        send_waiting(invocation, _SECONDS)


def release_held(invocation: Invocation) -> None:
    """Raises one alert for all that each agent's flood has held back."""
    for log in list(invocation.store.query(UrgentLog.all())):
        if log.held:
            invocation.store.until_committed(partial(_release, invocation, log.agent_id))


def _release(invocation: Invocation, agent_id: str) -> None:
    log = invocation.store.get(UrgentLog.at(agent_id))
    if log and (items := log.held):
        news = items.news(agent_id, invocation.fleet.name_of(agent_id), were_held=True)
        log.held = None
        invocation.store.commit(log, _unsent(news, items, log, invocation.now))


def _unsent(news: News, items: UrgentItems, log: UrgentLog, now: datetime) -> UnsentAlert:
    unsent = UnsentAlert.of(Alert.of([news], is_urgent=True), now)
    unsent.delivery_id, unsent.links_personal_page = items.delivery_id, log.is_personal
    return unsent
