"""Whose run it is when a worker does an agent's fixed work."""

from notion_fleet.base.errors import Forbidden, InvalidRequest, NotSetUp
from notion_fleet.fleet.model import Agent
from notion_fleet.runtime import Invocation


def agent_doing(invocation: Invocation, worker: str, name: str) -> Agent:
    """Gives the agent named, else the caller, else the first that has this `worker`."""
    able = invocation.fleet.agents_with(worker)
    if not able:
        raise NotSetUp(f'No agent does this. In fleet.toml, give one worker = "{worker}".')
    agent = invocation.acting_as(name or (invocation.caller or able[0]).name)
    if agent.worker != worker:
        refusal = Forbidden if invocation.caller else InvalidRequest
        raise refusal(f"agent_name: {worker} runs for {' or '.join(a.name for a in able)} only.")
    return agent
