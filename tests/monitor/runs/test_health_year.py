"""A year of the default fleet on the pure rules, checked around all that happens, and between."""

from datetime import timedelta

import pytest

from notion_fleet.monitor.alerts.rules.agents import AgentAlerts, Told
from notion_fleet.monitor.runs.rules.health import assess
from notion_fleet.monitor.runs.rules.reports import Work
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker
from tests.support.box import chicago
from tests.support.runs import a_report, reported, started
from tests.support.timeline import CHECK_EVERY, assert_each_alerted_once, plan_runs

START, END = chicago("2027-01-01 00:01"), chicago("2028-01-01 00:01")


def watch(fleet, events, down=(), also=()):
    """(time, line) for every line of every alert."""
    summaries = {agent.id: AgentRunSummary() for agent in fleet.agents}
    trackers = {agent.id: Tracker(fleet, agent, START) for agent in fleet.agents}
    told, lines, pending = {}, [], list(reversed(events))
    moments = [*(event.at for event in events), *also, *(until for _, until in down)]
    busy = {(at - START) // CHECK_EVERY + n for at in moments for n in (0, 1)}
    for tick in range((END - START) // CHECK_EVERY):
        now = START + tick * CHECK_EVERY
        if (tick % 72 and tick not in busy) or any(since <= now < until for since, until in down):
            continue
        while pending and pending[-1].at <= now:
            event = pending.pop()
            tracker, summary = trackers[event.agent.id], summaries[event.agent.id]
            if event.status is None:
                summaries[event.agent.id] = started(tracker, summary, event.at)
            else:
                work = Work(digest_type=event.digest_type)
                report = a_report(event.at, event.at, status=event.status, work=work)
                summaries[event.agent.id] = reported(tracker, summary, report)
        for id_, summary in summaries.items():
            health = assess(trackers[id_], summary, now)
            summaries[id_] = health.summary
            told[id_], items = AgentAlerts(fleet, health, now).since(told.get(id_, Told()))
            lines += [(now, item.line) for item in items]
    return lines


@pytest.mark.slow
def test_a_year_of_jittered_runs_gives_no_alarm(fleet):
    events, _ = plan_runs(fleet, START, END, seed=1, fault_rate=0)

    assert len(events) > 2500
    assert watch(fleet, events) == []


@pytest.mark.slow
def test_every_miss_hang_and_failure_is_alerted_once_also_with_the_checker_down(fleet):
    events, faults = plan_runs(fleet, START, END, seed=2, fault_rate=0.1)
    starts = [START + timedelta(days=9 * n, hours=6 + n % 11) for n in range(40)]
    down = [(start, start + timedelta(hours=3)) for start in starts]

    lines = watch(fleet, events, down, also=[fault.knowable for fault in faults])

    assert len(faults) > 150
    assert_each_alerted_once([f for f in faults if f.knowable < END - CHECK_EVERY], lines, down)
