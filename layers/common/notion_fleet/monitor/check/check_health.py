"""Runs every capability's steps, and then alerts."""

from collections import defaultdict
from functools import partial

from notion_fleet import wiring
from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import clip
from notion_fleet.monitor.alerts.rules import Observation, compare, incidents_to_tell
from notion_fleet.monitor.channels.records import UnsentAlert
from notion_fleet.monitor.channels.sending import is_cut_off, send_heartbeats, send_waiting
from notion_fleet.monitor.runs.overview import with_pages
from notion_fleet.monitor.runs.records import HealthCheckState, StoredRun
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.steps import HealthCheck, Unread
from notion_fleet.runtime import Invocation

_SECONDS_FOR_ALERTS = 25
_FAULT_LENGTH = 700
_FAULTS_KEPT = 100


def run(invocation: Invocation) -> None:
    fleet, now = invocation.fleet, invocation.now
    state = invocation.store.get(HealthCheckState.at())
    state = state or HealthCheckState(watching_since=now, checked_at=now)
    check = HealthCheck(invocation, state)
    steps = [step for part in wiring.parts("health_step") for step in part.STEPS]
    for step in sorted(steps, key=lambda step: step.phase):
        check.guarded(step.subject, partial(step.run, check))

    unread = check.unread
    faults = {s: clip(f, _FAULT_LENGTH) for s, f in list(check.faults.items())[:_FAULTS_KEPT]}
    state.alerted, alert = compare(fleet, state.alerted, _observation(check, unread, faults))
    behind = {agent.database for agent in fleet.agents if unread.hides(agent)}
    state.read_until |= {name: now for name in invocation.databases_in_use if name not in behind}
    state.checked_at, state.notion_errors, state.faults = now, check.notion_errors, faults
    ours = [UnsentAlert.of(alert, now)] if alert else []
    try:
        invocation.store.commit(state, *ours)
    except Conflict:
        return  # the schedule fired twice, and the other check has it in hand
    if is_cut_off(invocation, send_waiting(invocation, _SECONDS_FOR_ALERTS)):
        invocation.count("Failures")  # for the alarm, since no channel can tell of it
    elif not unread.databases:
        send_heartbeats(invocation)
    invocation.count("HealthChecks")


def _observation(check: HealthCheck, unread: Unread, faults: dict[str, str]) -> Observation:
    stuck = defaultdict(list)
    for progress in check.seen.stuck:
        stuck[progress.database].append(progress.cause or "No attempt has finished.")
    hidden = [agent.id for agent in check.invocation.fleet.agents if unread.hides(agent)]
    api_url = check.invocation.runtime.variables.get("API_URL")
    return Observation(
        now=check.invocation.now,
        healths=check.seen.healths,
        notion_errors=check.notion_errors,
        stuck=stuck,
        faults=faults,
        unread=hidden,
        runs=_runs_to_tell(check),
        dashboard_url=api_url and f"{api_url.rstrip('/')}/dashboard",
    )


def _runs_to_tell(check: HealthCheck) -> dict[str, Run]:
    keys = [
        StoredRun.at(health.agent.id, incident.at, incident.run_id)
        for health in check.seen.healths
        for incident in incidents_to_tell(health, check.last_check.alerted)
    ]
    store = check.invocation.store
    try:
        found = store.get_many(keys)
        return with_pages(store, [stored.run for key in keys if (stored := found[key])])
    except Exception as error:  # an alert without its reason is still worth having
        check.invocation.log_fault("Runs not read", error)
        return {}
