from datetime import date, timedelta

from pydantic import Field

from notion_fleet.base.times import HISTORY
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Output, worker
from notion_fleet.extras.mail.records import RoutingDay
from notion_fleet.runtime import Invocation


class Request(Input):
    days: int = Field(30, ge=1, le=HISTORY.days, description="How far back. Default 30.")


class Day(Output):
    day: date
    emails: int
    bypass_rate: float


class Reply(Answer):
    emails: int
    bypass_rate: float | None = Field(description="Null if no email was routed.")
    days: list[Day] = Field(description="Those on which mail was routed, oldest first.")


@worker(for_agents=False, read_only=True)
def get_routing_stats(request: Request, invocation: Invocation) -> Reply:
    """The share of mail that rules decided, day by day."""
    first = invocation.today - timedelta(days=request.days - 1)
    days = [each for each in invocation.store.query(RoutingDay.since(first)) if each.emails]
    emails = sum(each.emails for each in days)
    return Reply(
        emails=emails,
        bypass_rate=round(sum(each.by_rule for each in days) / emails, 4) if emails else None,
        days=[
            Day(day=each.day, emails=each.emails, bypass_rate=round(each.by_rule / each.emails, 4))
            for each in days
        ],
    )
