"""Runs made without a handler, for tests of the rules and for filling a table quickly."""

from notion_fleet.monitor.runs.rules.reports import Report, Work
from notion_fleet.monitor.runs.rules.runs import Run


def a_report(at, report_id, **changes):
    plain = {"source": "digest", "status": "complete", "status_type": "sync", "work": Work()}
    return Report(id=str(report_id), at=at, run_time=at, **plain | changes)


def a_run(agent_id, at, run_id, **changes):
    reports = (a_report(at, run_id, **changes),)
    return Run(id=str(run_id), agent_id=agent_id, opened_at=at, stored_at=at, reports=reports)


def started(tracker, summary, at):
    summary = tracker.at(summary, at)
    run = tracker.new_run(summary, str(at), at).but(starts={"agent": at})
    return tracker.changed(summary, None, run, at)


def reported(tracker, summary, report):
    summary = tracker.at(summary, report.at)
    before = tracker.attacher(summary).run_of_report(summary.open_runs, report, {})
    run = (before or tracker.new_run(summary, report.id, report.at)).with_report(report)
    summary = tracker.changed(summary, before, run, report.at)
    return summary.but(recent_totals={}, unstored_runs=(), unsaved=None)
