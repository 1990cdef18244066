"""A week through the real handlers, across the start of daylight saving time."""

from datetime import timedelta

import pytest

from tests.support.box import chicago
from tests.support.timeline import CHECK_EVERY, assert_each_alerted_once, plan_runs

pytestmark = pytest.mark.slow

START, END = chicago("2027-03-10 00:01"), chicago("2027-03-17 01:01")
DOWN = [(chicago("2027-03-12 06:31"), chicago("2027-03-12 09:31"))]


def checks(events, faults):
    """Every five minutes around anything that happens or falls due, and hourly otherwise."""
    moments = [event.at for event in events] + [fault.knowable for fault in faults]
    for tick in range((END - START) // CHECK_EVERY):
        now = START + tick * CHECK_EVERY
        is_busy = any(abs(now - moment) <= CHECK_EVERY for moment in moments)
        if (is_busy or tick % 12 == 0 or now == DOWN[0][1]) and not DOWN[0][0] <= now < DOWN[0][1]:
            yield now


def test_every_fault_of_a_week_is_alerted_once_and_nothing_else_is(box, fleet):
    box.sandbox.variables.update(AGENT_REGISTRY_DATABASE_ID="", REVIEWS_DATABASE_ID="")
    events, faults = plan_runs(fleet, START, END, seed=5, fault_rate=0.35)
    assert {fault.state for fault in faults} == {"missing", "timed out", "failed", "partial"}
    lines, pending = [], list(reversed(events))

    for number, now in enumerate(checks(events, faults)):
        while pending and pending[-1].at <= now:
            event = pending.pop()
            box.at(event.at)
            if event.status is None:
                box.ok("start-agent-run", agent_name=event.agent.name)
            else:
                assert box.digest(event.agent.name, status_value=event.status).status == 200
        sent = len(box.sandbox.aws.published)
        box.at(now + timedelta(seconds=1))
        for _ in range(2 if number % 7 == 0 else 1):  # a schedule can fire twice
            box.sandbox.functions.invoke("check-health", {})
        for alert in box.sandbox.aws.published[sent:]:
            lines += [(now + timedelta(seconds=1), line) for line in alert["message"].splitlines()]

    assert_each_alerted_once(faults, lines, DOWN)
