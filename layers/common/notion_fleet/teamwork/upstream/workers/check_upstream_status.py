from pydantic import Field

from notion_fleet.base.text import quoted
from notion_fleet.contract.fields import AgentName, Hours
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, worker
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.upstream.checking import check_upstream
from notion_fleet.teamwork.upstream.reply import Upstream
from notion_fleet.teamwork.upstream.rules import Verdict


class Request(Input):
    agent_name: AgentName = Field(description="The agent whose data you are about to use.")
    max_age_hours: Hours | None = Field(None, description="Default 24, or that agent's setting.")
    require_current_cycle: bool = Field(
        False, description="Stale if the agent has missed a scheduled run since."
    )


class Reply(Upstream, Answer):
    pass


@worker(read_only=True)
def check_upstream_status(request: Request, invocation: Invocation) -> Reply:
    """Check another agent's latest digest before you rely on its data. If degraded is true, copy
    data_completeness_notice into your own digest.
    """
    name = request.agent_name
    agent = invocation.fleet.find(name)
    if agent is None:
        closest = invocation.fleet.closest_names(name)
        doubt = f"no agent is called {quoted(name)} (the closest are {closest})"
        return Reply.of(name, Verdict("not_found", doubt), invocation.fleet)
    verdict = check_upstream(
        invocation,
        agent,
        max_age_hours=request.max_age_hours,
        by_cycle=request.require_current_cycle,
    )
    return Reply.of(agent.name, verdict, invocation.fleet)
