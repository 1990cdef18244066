"""Stores what time has done to each agent, keeps its summary small, and checks the settings."""

from contextlib import suppress
from functools import partial
from itertools import islice

from notion_fleet.base.store.table import Conflict
from notion_fleet.fleet.mistakes import mistakes_in_settings, settings_kinds
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.daily_totals import file_totals
from notion_fleet.monitor.runs.migration.moving import migrate
from notion_fleet.monitor.runs.overview import store_incidents
from notion_fleet.monitor.runs.records import MissedSlots
from notion_fleet.monitor.runs.rules.future_times import CLOCK_SLACK
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.steps import HealthCheck, Phase, Step, has_unstored_changes
from notion_fleet.runtime import Invocation

_NOTES_AT_ONCE = 40
_SECONDS_KEPT = 60  # These are for the alerts. The next check stores the rest.


def _store_deadlines(check: HealthCheck) -> None:
    for health in check.seen.healths:
        agent = health.agent
        if not health.fault:
            check.guarded(agent.name, partial(_store, check, health))
        elif not agent.identity.is_unreadable:
            check.faults[agent.name] = f"{agent.name}: {health.fault}."


def _store(check: HealthCheck, health: Health) -> None:
    invocation, agent, summary = check.invocation, health.agent, health.summary
    stored = check.seen.as_stored[agent.id]
    if invocation.deadline.remaining < _SECONDS_KEPT:
        return
    if stored.has_future_misses:
        invocation.store.until_committed(partial(_delete_future_misses, invocation, agent))
    if has_unstored_changes(health, check.seen, check.unread):
        store_incidents(invocation, agent, check.seen.watching_since)
    if summary.recent_totals.keys() - {invocation.today}:
        with suppress(Conflict):  # The next check files them.
            file_totals(invocation, agent)


def _delete_future_misses(invocation: Invocation, agent: Agent) -> None:
    log, span = (
        RunLog.read(invocation, agent),
        MissedSlots.of(agent.id, invocation.now + CLOCK_SLACK),
    )
    notes = list(islice(invocation.store.query(span), _NOTES_AT_ONCE))
    for each in (each for note in notes for each in note.ranges):
        for day, count in each.count_by_day().items():
            log.summary = log.summary.adding(day, Totals(slots_missed=-count))
    log.summary = log.summary.but(has_future_misses=len(notes) == _NOTES_AT_ONCE)
    log.commit(delete=notes)


def _check_settings(check: HealthCheck) -> None:
    fleet = check.invocation.fleet
    if fleet.unreadable:
        check.faults["fleet.toml"] = fleet.unreadable
    elif mistake := next(mistakes_in_settings(fleet, settings_kinds()), None):
        check.faults["fleet.toml"] = (
            f"The stored fleet.toml has a setting that is ignored ({mistake}). "
            "Correct it and run `notion-fleet apply`."
        )


STEPS = [
    Step(Phase.JUDGE, "fleet.toml", _check_settings),
    Step(Phase.MIGRATE, "the upgrade", lambda check: migrate(check.invocation)),
    Step(Phase.DEADLINES, "deadlines", _store_deadlines),
]
