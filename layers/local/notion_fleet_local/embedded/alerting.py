"""Starting alerts as soon as a report is on the disk, or a deadline has passed."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime

from notion_fleet.base.batches import batches
from notion_fleet.base.store.table import Change
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.records import HealthCheckState, StoredRunSummary
from notion_fleet.monitor.runs.rules.changes import changes_problems, next_change_at
from notion_fleet.monitor.runs.rules.health import assess
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.summaries import read_summaries
from notion_fleet.monitor.steps import Unread
from notion_fleet.runtime import SEND_ALERTS, Invocation, Runtime

Start = Callable[[str, Mapping[str, object]], None]

_SECONDS_BETWEEN_STARTS = 0.1
_SECONDS_TO_JUDGE = 60
_READ_AT_ONCE = 100


class AlertBatches:
    """Makes one start of the agents that change together, so a storm takes few threads."""

    def __init__(self, run: Callable[[Mapping[str, object]], object]) -> None:
        self._run, self._lock = run, threading.Lock()
        self._agent_ids: set[str] = set()
        self._next_at = 0.0

    def add(self, agent_ids: Iterable[str]) -> bool:
        """Says whether they begin a batch, in which case the caller must have `send` called."""
        with self._lock:
            is_first = not self._agent_ids
            self._agent_ids.update(agent_ids)
        return is_first

    def send(self) -> None:
        time.sleep(max(self._next_at - time.monotonic(), 0))
        with self._lock:
            agent_ids, self._agent_ids = self._agent_ids, set()
            self._next_at = time.monotonic() + _SECONDS_BETWEEN_STARTS
        self._run({"agent_ids": sorted(agent_ids)})


class Deadlines:
    """Keeps each agent's next deadline, and judges an agent only when that has come."""

    def __init__(self, runtime: Runtime, start: Start) -> None:
        self._runtime, self._start, self._lock = runtime, start, threading.Lock()
        self._fleet: Fleet | None = None
        self._next: dict[str, datetime] = {}
        self._changed: set[str] = set()
        self._looked_at = runtime.clock.now()

    def note(self, changes: Sequence[Change]) -> None:
        """A changed summary may have a new deadline."""
        with self._lock:
            self._changed.update(c.key.sort for c in changes if c.key.model is StoredRunSummary)

    def look(self) -> None:
        invocation = self._runtime.begin(_SECONDS_TO_JUDGE)
        fleet, now, is_first = invocation.fleet, invocation.now, self._fleet is None
        with self._lock:
            agent_ids, self._changed = self._changed, set()
        if fleet is not self._fleet or now < self._looked_at:
            agent_ids, self._next = {agent.id for agent in fleet.agents}, {}
        agent_ids |= {agent_id for agent_id, at in self._next.items() if at < now}
        self._fleet = None  # If this look fails, the next one takes in every agent.
        last_check = invocation.store.get(HealthCheckState.at()) if agent_ids else None
        overdue: dict[str, bool] = {}
        for agents in batches(list(filter(None, map(fleet.by_id, agent_ids))), _READ_AT_ONCE):
            overdue |= self._judge(invocation, last_check, agents)
        self._fleet, self._looked_at = fleet, now
        if is_first:  # The health check at the start tells of these, after the gap behind them.
            return
        if any(overdue.values()):
            self._start("check-health", {})  # It reads Notion before it blames anybody.
        if certain := [
            agent_id for agent_id, may_be_hidden in overdue.items() if not may_be_hidden
        ]:
            self._start(SEND_ALERTS, {"agent_ids": certain})

    def _judge(
        self, invocation: Invocation, last_check: HealthCheckState | None, agents: Sequence[Agent]
    ) -> dict[str, bool]:
        """Gives the agents that time has given a problem, and whether a page may disprove it."""
        summaries, _ = read_summaries(invocation, agents)  # The health check tells of the faults.
        since, now = last_check.watching_since if last_check else None, invocation.now
        overdue, unread = {}, Unread.everything(invocation)
        for agent in agents:
            self._next.pop(agent.id, None)
            if stored := summaries.get(agent.id):
                tracker = Tracker(invocation.fleet, agent, since)
                health = assess(tracker, stored, now)
                if at := next_change_at(tracker, health.summary, now):
                    self._next[agent.id] = at
                if changes_problems(stored, health.summary, agent):
                    overdue[agent.id] = unread.may_hide(health)
        return overdue
