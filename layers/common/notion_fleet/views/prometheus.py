"""The fleet's status in Prometheus's text format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from notion_fleet.monitor.runs.rules.health import State
from notion_fleet.monitor.runs.workers.get_fleet_status import AgentStatus, Reply

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

Reading = float | datetime | None  # None leaves the sample out.

_OF_THE_FLEET: dict[str, tuple[str, Callable[[Reply], Reading]]] = {
    "healthy": ("1 if no problem needs the operator.", lambda fleet: fleet.healthy),
    "alerts_reach_nobody": ("1 if it has no channel.", lambda fleet: fleet.alerts_reach_nobody),
    "own_problems": ("Problems of notion-fleet itself.", lambda fleet: len(fleet.problems)),
    "waiting_deliveries": ("Writes that Notion lacks.", lambda fleet: fleet.waiting_deliveries),
    "last_health_check_timestamp_seconds": (
        "When the health check last ran.",
        lambda fleet: fleet.last_health_check_at,
    ),
}
_OF_AN_AGENT: dict[str, tuple[str, Callable[[AgentStatus], Reading]]] = {
    "up": ("0 if it has a problem, acknowledged or not.", lambda agent: not agent.problem),
    "acknowledged": ("1 if its problems are acknowledged.", lambda agent: agent.acknowledged),
    "consecutive_failures": ("Bad runs in a row.", lambda agent: agent.consecutive_failures),
    "last_run_timestamp_seconds": ("When it last ran.", lambda agent: agent.last_run_at),
    "last_success_timestamp_seconds": ("Its last good run.", lambda agent: agent.last_success_at),
    "next_due_timestamp_seconds": ("When it is next due.", lambda agent: agent.next_due_at),
}


def exposition(status: Reply) -> str:
    return generate_latest(_StatusCollector(status)).decode()


@dataclass
class _StatusCollector(Collector):
    status: Reply

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, (meaning, of_fleet) in _OF_THE_FLEET.items():
            gauge = GaugeMetricFamily(f"notion_fleet_{name}", meaning)
            _add(gauge, [], of_fleet(self.status))
            yield gauge
        for name, (meaning, of_agent) in _OF_AN_AGENT.items():
            gauge = GaugeMetricFamily(f"notion_fleet_agent_{name}", meaning, labels=["agent"])
            for agent in self.status.agents:
                _add(gauge, [agent.agent_name], of_agent(agent))
            yield gauge
        gauge = GaugeMetricFamily(
            "notion_fleet_agent_state", "1 for the state that it is in.", labels=["agent", "state"]
        )
        for agent in self.status.agents:
            for state in get_args(State):
                _add(gauge, [agent.agent_name, state], agent.state == state)
        yield gauge


def _add(gauge: GaugeMetricFamily, labels: list[str], reading: Reading) -> None:
    if reading is not None:
        gauge.add_metric(labels, reading.timestamp() if isinstance(reading, datetime) else reading)
