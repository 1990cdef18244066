from pydantic import Field

from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.monitor.runs.absence import resume_all
from notion_fleet.monitor.runs.one_or_all import OneOrAll
from notion_fleet.monitor.runs.pausing import resume
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.summaries import read_summary
from notion_fleet.runtime import Invocation


class Request(OneOrAll):
    pass


class Reply(Answer):
    agent_name: str | None = Field(description="Null for all.")
    agent_names: list[str] = Field(description="Those that were resumed.")
    resumed: bool = Field(description="False if there was no pause.")
    next_due_at: Instant | None = None


@worker(for_agents=False)
def resume_agent(request: Request, invocation: Invocation) -> Reply:
    """End an agent's pause, or call off a planned one. It owes no run from the time that it was
    paused. With all, this undoes the pause of the whole fleet, and leaves any other.
    """
    mark = request.if_unchanged
    if request.agent_name is None:
        names = resume_all(invocation, mark)
        if not (names or invocation.warnings):
            invocation.warn("The fleet was not paused as a whole.")
        return Reply(agent_name=None, agent_names=names, resumed=bool(names))
    agent, now = invocation.agent(request.agent_name), invocation.now
    resumed = invocation.store.until_committed(lambda: resume(invocation, agent, mark))
    if invocation.fleet.is_suspended(agent, now):
        invocation.warn(f"fleet.toml suspends {agent.name}, and only a change to it ends that.")
    elif not resumed:
        invocation.warn(f"{agent.name} was not paused.")
    summary = read_summary(invocation, agent)
    return Reply(
        agent_name=agent.name,
        agent_names=[agent.name] if resumed else [],
        resumed=resumed,
        next_due_at=Tracker(invocation.fleet, agent).slots(summary).next_due_at(),
    )
