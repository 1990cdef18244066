"""An upstream agent's status, as check-upstream-status and start-agent-run give it."""

from typing import Self

from pydantic import Field

from notion_fleet.base.times import show_time
from notion_fleet.contract.worker import Output
from notion_fleet.fleet.model import Fleet
from notion_fleet.fleet.titles import is_error_titled
from notion_fleet.monitor.runs.rules.status import StatusType
from notion_fleet.teamwork.upstream.rules import UpstreamStatus, Verdict, notice


class Upstream(Output):
    found: bool
    agent_name: str
    status: UpstreamStatus
    status_type: StatusType | None
    run_time: str | None = Field(description="As on the page.")
    run_time_age_hours: float | None
    is_stale: bool
    is_heartbeat: bool
    is_error_titled: bool
    page_url: str | None
    page_id: str | None
    degraded: bool = Field(description="True unless the data can be trusted.")
    data_completeness_notice: str = Field(description="If degraded, put it in your digest.")

    @classmethod
    def of(cls, agent_name: str, verdict: Verdict, fleet: Fleet) -> Self:
        run, page = verdict.run, verdict.page
        main = run.main if run else None
        return cls(
            found=run is not None,
            agent_name=agent_name,
            status=verdict.status,
            status_type=main.status_type if main else None,
            run_time=show_time(main.run_time, fleet.tz) if main and main.run_time else None,
            run_time_age_hours=None if verdict.age_hours is None else round(verdict.age_hours, 1),
            is_stale=verdict.status == "stale",
            is_heartbeat=run is not None and run.is_heartbeat,
            is_error_titled=run is not None and any(is_error_titled(r.title) for r in run.reports),
            page_url=page.url if page else None,
            page_id=page.id if page else None,
            degraded=verdict.doubt is not None,
            data_completeness_notice=notice([verdict.doubt]),
        )
