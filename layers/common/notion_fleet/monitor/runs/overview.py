"""How every agent stands, and what each has done."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from notion_fleet.base.store.table import Store
from notion_fleet.base.text import counted
from notion_fleet.base.times import show_short
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.records import (
    HealthCheckState,
    MissedSlots,
    StoredRun,
    StoredRunSummary,
)
from notion_fleet.monitor.runs.rules.health import Health, assess, with_blockers
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.outbox.delivery import is_stuck, pages_of
from notion_fleet.outbox.records import DeliveryProgress
from notion_fleet.runtime import Invocation

_STALLED_AFTER = timedelta(minutes=15)  # three checks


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


def overview(invocation: Invocation, last_check: HealthCheckState | None) -> Overview:
    fleet, now = invocation.fleet, invocation.now
    summaries, faults = read_summaries(invocation)
    watching_since = last_check.watching_since if last_check else None

    def health(agent: Agent) -> Health:
        fault, summary = faults.get(agent.id), summaries.get(agent.id) or AgentRunSummary()
        if agent.identity.is_unreadable:
            fault = "Its entry in the stored fleet.toml cannot be read."
        try:
            if fault is None:
                return assess(Tracker(fleet, agent, watching_since), summary, now)
        except Exception as error:  # one agent must not hide the others
            fault = invocation.log_fault("Agent not judged", error)
        return Health(
            agent, summary, "failed", fault=f"it could not be judged. {fault}".rstrip(".")
        )

    healths = with_blockers(fleet, [health(agent) for agent in fleet.agents])
    waiting = list(invocation.store.query(DeliveryProgress.all()))
    stuck = [each for each in waiting if is_stuck(each, fleet.limits, now)]
    return Overview(last_check, healths, waiting, stuck, summaries)


def read_summaries(invocation: Invocation) -> tuple[dict[str, AgentRunSummary], dict[str, str]]:
    """By agent id: each that is stored, and the cause for each that does not open."""
    found = invocation.store.get_many(StoredRunSummary.at(a.id) for a in invocation.fleet.agents)
    summaries, faults = {}, {}
    for agent in invocation.fleet.agents:
        try:
            if stored := found[StoredRunSummary.at(agent.id)]:
                summaries[agent.id] = stored.summary
        except Exception as error:
            faults[agent.id] = invocation.log_fault("Summary not read", error)
    return summaries, faults


def store_incidents(invocation: Invocation, agent: Agent, watching_since: datetime | None) -> None:
    """Stores what time alone has changed, which a new schedule could not work out again."""

    def commit() -> None:
        stored = invocation.store.get(StoredRunSummary.at(agent.id))
        stored = stored or StoredRunSummary(agent_id=agent.id)
        summary = Tracker(invocation.fleet, agent, watching_since).at(
            stored.summary, invocation.now
        )
        if summary != stored.summary:
            invocation.store.commit(*stored.becoming(summary, invocation.now))

    invocation.store.until_committed(commit)


def own_problems(
    invocation: Invocation, seen: Overview, already_said: Container[str] = ()
) -> list[str]:
    """What is wrong with notion-fleet itself, as opposed to its agents."""
    problems = list(filter(None, [stalled_check(invocation, seen.last_check)]))
    for name, error in seen.last_check.notion_errors.items() if seen.last_check else ():
        if name not in already_said:
            problems.append(f"The {LAYOUTS[name].title} database cannot be read. {error}")
    faults = seen.last_check.faults if seen.last_check else {}
    problems += dict.fromkeys(filter(None, [*faults.values(), invocation.fleet.unreadable]))
    if seen.stuck:
        stuck = counted(len(seen.stuck), "delivery is", "deliveries are")
        problems.append(f"{stuck} stuck; see `notion-fleet deliveries list`.")
    return problems


def stalled_check(invocation: Invocation, last_check: HealthCheckState | None) -> str | None:
    if last_check is None:
        return "The health check has not run yet."
    if invocation.now - last_check.checked_at > _STALLED_AFTER:
        last = show_short(last_check.checked_at, invocation.fleet.tz)
        return f"The health check has not run since {last}, so no alerts are sent."
    return None


def newest_runs(store: Store, health: Health, since: datetime, limit: int) -> list[Run]:
    """Newest first. An agent with nothing so new costs no read."""
    latest = health.summary.latest
    if latest is None or latest.arrived_at < since - timedelta(minutes=1):
        return []
    found = store.query(StoredRun.of(health.agent.id, since), newest_first=True, page_size=limit)
    return [stored.run for stored in islice(found, limit)]


def missed_slots(store: Store, health: Health, since: datetime, limit: int) -> list[datetime]:
    """Newest first."""
    missed, met = set(health.summary.newly_missed), set()
    span = MissedSlots.of(health.agent.id, since)
    for note in store.query(span, newest_first=True, page_size=limit):
        met |= set(note.met_after_all)
        missed |= set(note.missed) - met
        if len(missed) >= limit:
            break
    return sorted((at for at in missed if at >= since), reverse=True)[:limit]


def with_pages(store: Store, runs: Sequence[Run]) -> dict[str, Run]:
    """The runs by id, each with its page if Notion has it yet."""
    pages = pages_of(store, (run.delivery_id for run in runs))
    return {run.id: run.but(page=run.page or pages.get(run.delivery_id)) for run in runs}
