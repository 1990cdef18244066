from pydantic import Field

from notion_fleet.contract.fields import AgentName
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.monitor.runs.pausing import resume
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.runtime import Invocation


class Request(Input):
    agent_name: AgentName


class Reply(Answer):
    agent_name: str
    resumed: bool = Field(description="False if it was not paused.")
    next_due_at: Instant | None


@worker(for_agents=False)
def resume_agent(request: Request, invocation: Invocation) -> Reply:
    """End an agent's pause. It owes no run from the time that it was paused."""
    agent, now = invocation.agent(request.agent_name), invocation.now
    summary = invocation.store.until_committed(lambda: resume(invocation, agent))
    resumed = summary.pause is not None and summary.pause.until == now
    if invocation.fleet.is_suspended(agent, now):
        invocation.warn(f"fleet.toml suspends {agent.name}, and only a change to it ends that.")
    elif not resumed:
        invocation.warn(f"{agent.name} was not paused.")
    next_due_at = Tracker(invocation.fleet, agent).next_due_at(summary, now)
    return Reply(agent_name=agent.name, resumed=resumed, next_due_at=next_due_at)
