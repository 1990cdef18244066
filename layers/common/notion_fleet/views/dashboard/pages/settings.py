"""The channels that alerts go to, and the keys. Neither page shows an address or a secret."""

from notion_fleet.contract.panel import Values
from notion_fleet.fleet.keys import PingKey
from notion_fleet.monitor.channels.channel import all_channels, failures
from notion_fleet.monitor.channels.reach import reaches_nobody
from notion_fleet.monitor.channels.rules.formats import KINDS
from notion_fleet.upkeep.fleet_changes.keys import list_keys
from notion_fleet.views.dashboard.view import PageRequest, View


def _alerts(request: PageRequest) -> Values:
    invocation, failed = request.invocation, failures(request.invocation)
    return {
        "kinds": KINDS,
        "channels": [(each, failed.get(each.id)) for each in all_channels(invocation)],
        "has_channel": not reaches_nobody(invocation),
        "fleet": invocation.fleet,
    }


def _keys(request: PageRequest) -> Values:
    fleet, now = request.invocation.fleet, request.invocation.now
    working = [
        (key, isinstance(key, PingKey), fleet.by_id(key.agent_id))
        for key in reversed(list_keys(request.invocation.store))
        if key.works_at(now) and (key.agent_id is None or fleet.by_id(key.agent_id))
    ]
    return {
        "keys": working,
        "fleet": fleet,
    }


VIEWS = [
    View("/alerts", "alerts.html", _alerts, tab="Alerts"),
    View("/keys", "keys.html", _keys, tab="Keys"),
]
