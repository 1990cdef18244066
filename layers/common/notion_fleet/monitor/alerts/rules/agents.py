"""What to tell the operator of one agent: what has changed, and daily what is still wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from notion_fleet.base.times import minute_of
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Fleet
from notion_fleet.monitor.runs.rules.health import Health, describe, describe_closed, what_is_wrong
from notion_fleet.monitor.runs.rules.problems import Incident, Problem, grouped

# An alert lists its news in this order.
Change = Literal["broke", "passed", "still", "recovered"]

REPEATED_AFTER = timedelta(days=1)
_PAGE_LAG = timedelta(minutes=2)


class Told(Value):
    """What the operator has been told of an agent."""

    ids: frozenset[str] = frozenset()  # These are of its open problems and recent incidents.
    is_down: bool = False  # So a recovery is owed.
    told_at: datetime | None = None  # The daily reminder counts from here.


@dataclass(frozen=True)
class Item:
    """One line of an alert, before it has its run's words and link."""

    change: Change
    headline: str
    line: str
    incident: Incident | None = None


@dataclass(frozen=True)
class AgentAlerts:
    fleet: Fleet
    health: Health
    now: datetime
    may_be_hidden: bool = False  # It may have a page in Notion that we could not read.

    def since(self, told: Told) -> tuple[Told, list[Item]]:
        """What is news, and what the operator has then been told."""
        health, name = self.health, self.health.agent.name
        if health.fault or (health.state == "suspended" and not health.forced_pause):
            return told.but(told_at=None), []
        shown = [
            p for p in health.problems if p.id in told.ids or any(map(self._is_news, p.incidents))
        ]
        items = [self._broke(problem) for problem in shown if problem.id not in told.ids]
        unheard = self._unheard(told)
        items += map(self._passed, grouped(filter(self._is_news, unheard)))
        waiting = {each.id for each in unheard if not (self._is_news(each) or each.is_history)}
        ids = {each.id for each in health.summary.incidents if each.closed_by} - waiting
        ids |= {p.id for p in shown} | {each.id for p in shown for each in p.incidents}

        is_down = bool(shown) or (told.is_down and health.has_problem)
        if told.is_down and not is_down:
            items.append(Item("recovered", f"{name} has recovered", f"✅ {name} has recovered."))
        told_at = None
        if is_down or health.forced_pause:  # Whatever forced a pause has told of it.
            told_at = min(told.told_at or self.now, minute_of(self.now))
            if self.now - told_at >= REPEATED_AFTER and not health.is_acknowledged:
                told_at = minute_of(self.now)
                items += self._still()
        return Told(ids=frozenset(ids), is_down=is_down, told_at=told_at), items

    def _unheard(self, told: Told) -> list[Incident]:
        """What began and ended since the last look, unless it prolonged a problem that was told."""
        closed = [each for each in self.health.summary.incidents if each.closed_by]
        known = {(e.group, e.closed_by) for e in closed if told.ids & {e.id, e.problem_id}}
        return [each for each in closed if (each.group, each.closed_by) not in known]

    def _is_news(self, incident: Incident) -> bool:
        """It waits while its digest may be where we cannot see it yet, or half written."""
        latest = self.health.summary.latest
        writes_pages = bool(latest and latest.main and latest.main.source == "page")
        may_lag = writes_pages and self.now < incident.known_at + _PAGE_LAG
        if incident.is_history:
            return False
        if incident.is_silence:
            return not (self.may_be_hidden or may_lag)
        return not (may_lag and latest and incident.is_of(latest.id) and latest.status is None)

    def _broke(self, problem: Problem) -> Item:
        agent, by = self.health.agent, self.health.blocked_by
        how = describe(problem, agent, self.fleet, self.now)
        line = f"❌ {agent.name} — {_state(problem)}: {how}."
        line += f" Blocked by {', '.join(by)}." if by else ""
        return Item("broke", f"{agent.name} {_state(problem)}", line, problem.last)

    def _passed(self, problem: Problem) -> Item:
        agent = self.health.agent
        how = describe_closed(problem, agent, self.fleet, self.now)
        line = f"⚠️ {agent.name} — {_state(problem)}: {how}."
        return Item("passed", f"{agent.name} {how}", line, problem.last)

    def _still(self) -> Iterator[Item]:
        health, name = self.health, self.health.agent.name
        last = None if health.forced_pause else health.problems[-1]
        state = _state(last) if last else "paused"
        line = f"🔁 {name} — still {state}: {what_is_wrong(health, self.fleet, self.now)}."
        yield Item("still", f"{name} still {state}", line, last.last if last else None)


def _state(problem: Problem) -> str:
    return problem.kind.replace("_", " ")
