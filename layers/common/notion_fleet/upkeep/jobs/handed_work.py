"""The jobs that handoffs ask of agents which no model runs, and so would never read them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from importlib.util import find_spec

from notion_fleet import wiring
from notion_fleet.contract.worker import Worker
from notion_fleet.fleet.model import Agent
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.records import StoredHandoff


@dataclass(frozen=True)
class HandedWork:
    agent: Agent
    client: str | None
    asked_at: datetime  # The latest handoff was made then.

    @property
    def body(self) -> dict[str, object]:
        return self.agent.scheduled_request() | ({"client": self.client} if self.client else {})


def handed_work(invocation: Invocation, since: datetime) -> list[HandedWork]:
    """Gives one piece of work for each agent and client, however many handoffs ask for it."""
    asked = (
        work
        for handoff in invocation.store.query(StoredHandoff.since(since))
        if (agent := invocation.fleet.by_id(handoff.hop.target)) and agent.run_on_schedule
        for work in _asked_by(handoff, agent)
    )
    return list({(work.agent.id, work.client): work for work in asked}.values())


def _asked_by(handoff: StoredHandoff, agent: Agent) -> Iterator[HandedWork]:
    worker = _worker(agent.worker or "")
    if worker and worker.started_by_handoffs:
        can_narrow = "client" in worker.request.model_fields and "client" not in agent.worker_input
        for client in handoff.clients if can_narrow and handoff.clients else (None,):
            yield HandedWork(agent, client, handoff.hop.at)


def _worker(name: str) -> Worker | None:
    """Imports that one alone."""
    name = name.replace("-", "_")
    modules = (f"{package.__name__}.{name}" for package in wiring.parts("workers"))
    return next((getattr(import_module(each), name) for each in modules if find_spec(each)), None)
