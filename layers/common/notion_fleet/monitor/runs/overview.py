"""How every agent stands, and what is wrong with notion-fleet itself."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from notion_fleet.base.text import counted
from notion_fleet.base.times import show_short
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.rules.future_times import CLOCK_SLACK
from notion_fleet.monitor.runs.rules.health import Health, assess, with_blockers
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.runs.summaries import read_summaries
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.outbox.delivery import is_stuck
from notion_fleet.outbox.records import DeliveryProgress
from notion_fleet.runtime import Invocation

_STALLED_AFTER = timedelta(minutes=15)  # That is three checks.


@dataclass(frozen=True)
class Overview:
    last_check: HealthCheckState | None
    healths: list[Health]
    waiting: list[DeliveryProgress]
    stuck: list[DeliveryProgress]
    as_stored: Mapping[str, AgentRunSummary]

    @property
    def watching_since(self) -> datetime | None:
        return self.last_check.watching_since if self.last_check else None


def overview(
    invocation: Invocation,
    last_check: HealthCheckState | None,
    agents: Sequence[Agent] | None = None,
) -> Overview:
    """Covers the whole fleet, unless `agents` is given. Those come from `with_upstream`."""
    fleet, now = invocation.fleet, invocation.now
    agents = fleet.agents if agents is None else agents
    summaries, faults = read_summaries(invocation, agents)
    gaps = [gap for gap in last_check.gaps if gap.until <= now + CLOCK_SLACK] if last_check else []
    watching_since = last_check.watching_since if last_check else None

    def health(agent: Agent) -> Health:
        fault, summary = faults.get(agent.id), summaries.get(agent.id) or AgentRunSummary()
        if agent.identity.is_unreadable:
            fault = "Its entry in the stored fleet.toml cannot be read."
        try:
            if fault is None:
                judged = assess(Tracker(fleet, agent, watching_since), summary, now)
                return replace(judged, gaps=gaps) if gaps else judged
        except Exception as error:  # One agent must not hide the others.
            fault = invocation.log_fault("Agent not judged", error)
        return Health(
            agent, summary, "failed", fault=f"it could not be judged. {fault}".rstrip(".")
        )

    healths = with_blockers(fleet, [health(agent) for agent in agents])
    waiting = list(invocation.store.query(DeliveryProgress.all()))
    stuck = [each for each in waiting if is_stuck(invocation, each)]
    return Overview(last_check, healths, waiting, stuck, summaries)


def with_upstream(fleet: Fleet, agent_ids: Iterable[str]) -> list[Agent]:
    """Gives these agents and all that they depend on, which may include the root cause."""
    found: dict[str, Agent] = {}
    waiting = list(filter(None, map(fleet.by_id, agent_ids)))
    while waiting:
        if (agent := waiting.pop()).id not in found:
            found[agent.id] = agent
            waiting += fleet.upstream_of(agent)
    return list(found.values())


def store_incidents(invocation: Invocation, agent: Agent, watching_since: datetime | None) -> None:
    """Stores what time alone has changed, which a new schedule could not work out again."""

    def commit() -> None:
        log = RunLog.read(invocation, agent, watching_since=watching_since)
        before = log.summary
        log.advance(invocation.now)
        if log.summary != before or log.summary.unstored_runs or not log.stored.revision:
            log.commit()

    invocation.store.until_committed(commit)


def own_problems(
    invocation: Invocation, seen: Overview, already_said: Container[str] = ()
) -> list[str]:
    """Lists what is wrong with notion-fleet itself, as opposed to its agents."""
    write_fault = invocation.runtime.platform.write_fault
    problems = list(filter(None, [write_fault, stalled_check(invocation, seen.last_check)]))
    for name, error in seen.last_check.notion_errors.items() if seen.last_check else ():
        if name not in already_said:
            problems.append(f"The {LAYOUTS[name].title} database cannot be read. {error}")
    faults = seen.last_check.faults if seen.last_check else {}
    problems += dict.fromkeys(filter(None, [*faults.values(), invocation.fleet.unreadable]))
    if seen.last_check and seen.last_check.over_budget:
        problems.append(seen.last_check.over_budget)
    if seen.stuck:
        stuck = counted(len(seen.stuck), "delivery is", "deliveries are")
        problems.append(f"{stuck} stuck; see `notion-fleet deliveries list`.")
    return problems


def stalled_check(invocation: Invocation, last_check: HealthCheckState | None) -> str | None:
    if last_check is None:
        return "The health check has not run yet."
    if abs(invocation.now - last_check.checked_at) > _STALLED_AFTER:
        last = show_short(last_check.checked_at, invocation.fleet.tz)
        return f"The health check has not run since {last}, so no alerts are sent."
    return None
