from pydantic import Field

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.masking import masked
from notion_fleet.base.text import one_line
from notion_fleet.base.times import show_time
from notion_fleet.contract.fields import AgentName
from notion_fleet.contract.request import Input
from notion_fleet.contract.time_input import required_time
from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.monitor.runs.pausing import pause
from notion_fleet.monitor.runs.rules.summary import Pause
from notion_fleet.runtime import Invocation


class Request(Input):
    time_fields = ("until",)
    agent_name: AgentName
    until: str | None = Field(
        None, description="ISO 8601; a date is its first minute. Default: until resume-agent."
    )
    reason: str | None = Field(None, max_length=300, description="A note for get-fleet-status.")


class Reply(Answer):
    agent_name: str
    paused: bool
    paused_until: Instant | None
    zone: str


@worker(for_agents=False)
def pause_agent(request: Request, invocation: Invocation) -> Reply:
    """Pause an agent. It is then suspended: it owes no run, raises no alert, and start-agent-run
    tells it not to proceed. Its open problems are kept.
    """
    agent, now, tz = invocation.agent(request.agent_name), invocation.now, invocation.fleet.tz
    stated = (request.until or "").strip()
    until = required_time("until", stated, tz, invocation.warnings) if stated else None
    if until and until <= now:
        raise InvalidRequest(
            f"until: {show_time(until, tz)} has passed. Send a later time, or leave it out."
        )
    reason = masked(one_line(request.reason or "")) or None
    asked = Pause(since=now, until=until, by="operator", reason=reason)
    invocation.store.until_committed(lambda: pause(invocation, agent, asked))
    return Reply(agent_name=agent.name, paused=True, paused_until=until, zone=invocation.fleet.zone)
