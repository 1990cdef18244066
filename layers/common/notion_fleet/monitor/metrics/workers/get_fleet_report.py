from datetime import date, timedelta

from pydantic import Field

from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, worker
from notion_fleet.monitor.metrics.report import AgentReport, agent_reports
from notion_fleet.runtime import Invocation


class Request(Input):
    days: int = Field(7, ge=1, le=366, description="The last so many, with today. Default 7.")


class Reply(Answer):
    first_day: date
    last_day: date
    zone: str
    agents: list[AgentReport]


@worker(read_only=True)
def get_fleet_report(request: Request, invocation: Invocation) -> Reply:
    """Whether each agent is worth its cost: its runs, failures, duration, cost, metrics and cost
    per unit, beside those of the period before.
    """
    today = invocation.today
    return Reply(
        first_day=today - timedelta(days=request.days - 1),
        last_day=today,
        zone=invocation.fleet.zone,
        agents=agent_reports(invocation, today, request.days),
    )
