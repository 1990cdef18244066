from datetime import timedelta

from pydantic import Field

from notion_fleet.base.times import HISTORY
from notion_fleet.contract.fields import AgentName
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.marks import Mark, problems_mark, require_unchanged
from notion_fleet.monitor.runs.rules.health import Health, assess, describe, describe_all
from notion_fleet.monitor.runs.rules.summary import Acknowledgement
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation


class Request(Input):
    agent_name: AgentName
    hours: float = Field(24, ge=0, le=24 * HISTORY.days, description="Default 24; 0 takes it back.")
    is_normal: bool = Field(
        False, description="What was suspect is the new normal: close it, and learn it anew."
    )
    if_unchanged: Mark = None


class Reply(Answer):
    agent_name: str
    acknowledged: bool = Field(description="False if it has no open problem.")
    acknowledged_until: Instant | None
    problems: list[str] = Field(description="Those that are open.")


@worker(for_agents=False)
def acknowledge_problem(request: Request, invocation: Invocation) -> Reply:
    """Say that you know of an agent's open problems. The fleet then counts as healthy until the
    time is up or a new one opens. Its state and its upstream check stay as they are.
    """
    agent = invocation.agent(request.agent_name)
    return invocation.store.until_committed(lambda: _settle(invocation, agent, request))


def _settle(invocation: Invocation, agent: Agent, request: Request) -> Reply:
    log = RunLog.as_of_now(invocation, agent)
    health, said = assess(log.tracker, log.summary, invocation.now), log.summary.acknowledgement
    until = said.until if said and health.is_acknowledged else None
    mark = problems_mark(((each.kind, each.since) for each in health.problems), until)
    require_unchanged(agent.name, request.if_unchanged, mark)
    return _accept(log, health) if request.is_normal else _acknowledge(log, health, request.hours)


def _accept(log: RunLog, health: Health) -> Reply:
    invocation, agent = log.invocation, log.agent
    fleet, now = invocation.fleet, invocation.now
    doubted = [each for each in log.summary.open_incidents if each.kind == "suspect"]
    if not doubted:
        invocation.warn(f"Nothing about {agent.name} is suspect.")
    else:
        incidents = (
            e.but(closed_by="operator") if e in doubted else e for e in log.summary.incidents
        )
        log.summary = log.summary.but(incidents=tuple(incidents))
        log.commit()
    if any(not each.is_learned for each in doubted):
        invocation.warn("The next such run is suspect again, unless you change its entry.")
    return Reply(
        agent_name=agent.name,
        acknowledged=bool(doubted),
        acknowledged_until=None,
        problems=[describe(p, health, fleet, now) for p in health.problems if p.kind == "suspect"],
    )


def _acknowledge(log: RunLog, health: Health, hours: float) -> Reply:
    invocation, agent = log.invocation, log.agent
    fleet, now = invocation.fleet, invocation.now
    problems, until = health.problem_ids, now + timedelta(hours=hours)
    if problems:
        ids = {*problems, *(each.problem_id for each in health.summary.open_incidents)}
        said = Acknowledgement(until=until, problem_ids=tuple(sorted(ids)))
        log.summary = log.summary.but(acknowledgement=said)
        log.commit()
    else:
        invocation.warn(f"{agent.name} has no open problem.")
    return Reply(
        agent_name=agent.name,
        acknowledged=bool(problems and hours),
        acknowledged_until=until if problems and hours else None,
        problems=describe_all(health, fleet, now),
    )
