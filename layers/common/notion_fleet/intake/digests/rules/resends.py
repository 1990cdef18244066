"""Whether a digest that we have had before is a resend, or a new run that says the same."""

from datetime import datetime, timedelta
from typing import NamedTuple

from notion_fleet.base.times import minute_of
from notion_fleet.fleet.schedule import Slot
from notion_fleet.intake.digests.rules.digest import Digest
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary

_RESENT_WITHIN = timedelta(minutes=10)


class Earlier(NamedTuple):
    """The digest that said the same."""

    id: str
    at: datetime


def is_new_run(
    digest: Digest, report: Report, earlier: Earlier, summary: AgentRunSummary, owed: Slot | None
) -> bool:
    latest = summary.latest
    other = latest.main if latest and not latest.report(earlier.id) else None
    starts = (at for run in summary.open_runs for at in run.starts.values())
    if (started_at := max(starts, default=earlier.at)) > earlier.at:
        # It is new unless its own run time shows that it is from before that start.
        return report.ran_at >= min(minute_of(started_at), other.ran_at if other else started_at)
    # A date, or no time at all, does not tell two runs apart, so what has happened since must.
    is_owed = owed is not None and owed.opens > earlier.at
    if digest.states_no_time:
        return is_owed or other is not None or report.at - earlier.at > _RESENT_WITHIN
    if not report.states_day_only:
        return False
    is_open = any(each.at == earlier.at for each in summary.open_incidents)
    return is_owed or (report.failure is not None and other is not None and not is_open)
