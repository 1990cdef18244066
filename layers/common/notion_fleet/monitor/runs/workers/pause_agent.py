from datetime import datetime

from pydantic import ConfigDict, Field

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.masking import masked
from notion_fleet.base.text import one_line
from notion_fleet.base.times import show_time
from notion_fleet.contract.time_input import required_time
from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.monitor.runs.absence import pause_all
from notion_fleet.monitor.runs.one_or_all import OneOrAll
from notion_fleet.monitor.runs.pausing import pause
from notion_fleet.monitor.runs.rules.summary import Pause
from notion_fleet.runtime import Invocation


class Request(OneOrAll):
    model_config = ConfigDict(serialize_by_alias=True)
    time_fields = ("until", "from")
    since: str | None = Field(None, alias="from", description="When it begins. Default: now.")
    until: str | None = Field(
        None, description="ISO 8601; a date is its first minute. Default: until resume-agent."
    )
    reason: str | None = Field(None, max_length=300, description="A note for get-fleet-status.")


class Reply(Answer):
    agent_name: str | None = Field(description="Null for all.")
    agent_names: list[str] = Field(description="Those that this pause is for.")
    paused: bool
    paused_from: Instant
    paused_until: Instant | None
    zone: str


@worker(for_agents=False)
def pause_agent(request: Request, invocation: Invocation) -> Reply:
    """Pause an agent or all, now or from a date. It is then suspended: it owes no run, raises no
    alert, and start-agent-run tells it not to proceed. Its open problems are kept.
    """
    agent = invocation.agent(request.agent_name) if request.agent_name else None
    now, tz = invocation.now, invocation.fleet.tz
    since = max(_time(invocation, "from", request.since) or now, now)
    until = _time(invocation, "until", request.until)
    if until and until <= since:
        wrong = "has passed" if until <= now else "is not after from"
        raise InvalidRequest(
            f"until: {show_time(until, tz)} {wrong}. Send a later time, or leave it out."
        )
    reason = masked(one_line(request.reason or "")) or None
    asked = Pause(since=since, until=until, by="operator", reason=reason)
    if agent:
        mark = request.if_unchanged
        invocation.store.until_committed(lambda: pause(invocation, agent, asked, mark=mark))
    names = [agent.name] if agent else pause_all(invocation, asked, request.if_unchanged)
    return Reply(
        agent_name=agent.name if agent else None,
        agent_names=names,
        paused=True,
        paused_from=since,
        paused_until=until,
        zone=invocation.fleet.zone,
    )


def _time(invocation: Invocation, field: str, text: str | None) -> datetime | None:
    zone = invocation.fleet.tz
    return required_time(field, text.strip(), zone, invocation.warnings) if text else None
