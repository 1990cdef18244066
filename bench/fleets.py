"""Fleets of any size, with a history."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from moto.core import DEFAULT_ACCOUNT_ID
from moto.dynamodb.models import dynamodb_backends

from bench.core_requests import AGENT, NO_DAILY_CAP, digest
from bench.rig import Rig
from notion_fleet.base.store.dynamodb import to_attributes
from notion_fleet.base.store.record import Record
from notion_fleet.fleet.file import default_fleet_text
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.records import StoredRun, StoredRunSummary
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.runtime import fleet_of
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_sandbox.aws import REGION
from tests.support.runs import a_run

_FURTHER_AGENT = """
[[agents]]
name = "Agent {number}"
emoji = "🤖"
digest_types = ["Report {number}"]
schedule = ["{minute} {hour} * * *"]
"""


@contextmanager
def fleet_rig(agents: int, days: int) -> Iterator[Rig]:
    """The default fleet and further daily agents. The one that is measured has real pages."""
    with Rig() as rig:
        _populate(rig, agents, days)
        yield rig


def _populate(rig: Rig, agents: int, days: int) -> None:
    further = (
        _FURTHER_AGENT.format(number=n, minute=n % 60, hour=n % 24)
        for n in range(len(fleet_of(None).agents), agents)
    )
    apply_fleet(rig.operator, default_fleet_text().replace(*NO_DAILY_CAP) + "".join(further))
    now = rig.clock.now()
    for hours_ago in range(days * 24, 0, -8):  # it runs three times a day
        rig.clock.set(now - timedelta(hours=hours_ago))
        rig.call("write-agent-digest", digest(run_time=rig.clock.now()))
    rig.clock.set(now)

    # Straight into moto, since 70,000 runs over HTTP would take many minutes.
    backend = dynamodb_backends[DEFAULT_ACCOUNT_ID][REGION]
    for agent in rig.operator.begin(seconds=30).fleet.agents:
        if agent.id != AGENT.id:
            for record in _daily_runs(agent, now, days):
                backend.put_item(rig.stack_name, to_attributes(record.to_item(revision="seeded")))


def _daily_runs(agent: Agent, now: datetime, days: int) -> Iterator[Record]:
    summary = AgentRunSummary()
    for days_ago in reversed(range(days)):
        at = now - timedelta(days=days_ago, hours=1)
        id_, title = f"{agent.id}-{days_ago}", f"{agent.digest_types[0]} — {at:%Y-%m-%d}"
        run = a_run(agent.id, at, id_, delivery_id=id_, title=title)
        summary = summary.but(latest=run, last_success_at=run.arrived_at)
        yield StoredRun(run=run)
    yield DeliveryRecord(id=run.id, accepted_at=at, closed_at=at)  # where its page is looked up
    yield StoredRunSummary(agent_id=agent.id, summary=summary)
