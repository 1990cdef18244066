"""Runs every capability's steps, and then alerts."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from notion_fleet import wiring
from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import clip
from notion_fleet.monitor.alerts.telling import raise_alerts
from notion_fleet.monitor.channels.sending import is_cut_off, send_heartbeats, send_waiting
from notion_fleet.monitor.check.resting import let_agents_rest
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.rules.future_times import CLOCK_SLACK
from notion_fleet.monitor.steps import HealthCheck
from notion_fleet.runtime import Invocation

_SECONDS_FOR_ALERTS = 25
_FAULT_LENGTH = 700
_FAULTS_KEPT = 100


def run(invocation: Invocation) -> None:
    invocation = replace(invocation, starts_alerts=False)
    fleet, now = invocation.fleet, invocation.now
    state = invocation.store.get(HealthCheckState.at())
    state = state or HealthCheckState(watching_since=now, checked_at=now)
    if state.checked_at > now + CLOCK_SLACK:  # The clock was wrong then, or is now.
        state.watching_since = min(state.watching_since, now)
        state.judged_all_for = None
        state.read_until = {name: at for name, at in state.read_until.items() if at <= now}
    state.gaps = tuple(
        gap for gap in state.gaps if gap.until <= invocation.clock.now() + CLOCK_SLACK
    )
    check = HealthCheck(invocation, state)
    steps = [step for part in wiring.parts("health_step") for step in part.STEPS]
    for step in sorted(steps, key=lambda step: step.phase):
        check.guarded(step.subject, partial(step.run, check))

    faults = list(check.faults.items())[:_FAULTS_KEPT]
    check.faults = {subject: clip(fault, _FAULT_LENGTH) for subject, fault in faults}
    behind = {agent.database for agent in fleet.agents if check.unread.hides(agent)}
    state.read_until |= {name: now for name in invocation.databases_in_use if name not in behind}
    state.checked_at, state.notion_errors, state.faults = now, check.notion_errors, check.faults
    if state.judged_all_for != check.occasion:
        state.judged_all_for = None
    try:
        raise_alerts(check)
        invocation.store.commit(state)
    except Conflict:
        # Another check has run meanwhile, but it may have ended before these alerts were raised.
        send_waiting(invocation, _SECONDS_FOR_ALERTS)
        return
    if is_cut_off(invocation, send_waiting(invocation, _SECONDS_FOR_ALERTS)):
        invocation.count("Failures")  # This is for the alarm, since no channel can tell of it.
    elif not check.unread.databases:
        send_heartbeats(invocation)
    if check.occasion and let_agents_rest(check) and state.judged_all_for != check.occasion:
        state.judged_all_for = check.occasion
        with suppress(Conflict):  # The next check judges every agent once more.
            invocation.store.commit(state)
    invocation.count("HealthChecks")
