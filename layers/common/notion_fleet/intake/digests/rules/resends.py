"""Whether a digest that we have had before is a resend, or a new run that says the same."""

from datetime import datetime, timedelta

from notion_fleet.base.times import minute_of
from notion_fleet.fleet.schedule import Slot
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary

_RESENT_WITHIN = timedelta(minutes=10)


def is_new_run(
    run: Run,
    earlier_id: str,
    earlier_at: datetime,
    summary: AgentRunSummary,
    owed: Slot | None,
    *,
    states_no_time: bool,
) -> bool:
    latest, start = summary.latest, summary.start
    overtaken_at = latest.ran_at if latest and latest.id != earlier_id else None
    if start and start.last > earlier_at:
        # Unless its own run time shows that it is from before that start.
        return run.ran_at >= min(filter(None, (minute_of(start.last), overtaken_at)))
    # A date, or no time at all, does not tell two runs apart, so what has happened since must.
    is_owed = owed is not None and owed.opens > earlier_at
    if states_no_time:
        return is_owed or overtaken_at is not None or run.arrived_at - earlier_at > _RESENT_WITHIN
    if not run.states_day_only:
        return False
    is_open = any(each.run_id == earlier_id for each in summary.open_incidents)
    return is_owed or (run.failure is not None and overtaken_at is not None and not is_open)
