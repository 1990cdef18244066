from collections.abc import Iterator
from datetime import timedelta
from urllib.parse import urlsplit

from notion_fleet.base.checks import CheckResult, DoctorOptions
from notion_fleet.base.text import counted, quoted
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.schedule import Recurrence
from notion_fleet.intake.notion_agents.api import TOKEN, AgentsApi, Unknown
from notion_fleet.intake.notion_agents.rules.models import NotionAgent
from notion_fleet.intake.notion_agents.rules.schedules import lines_of
from notion_fleet.runtime import Invocation

_SECONDS = 30
_COMPARED_OVER = timedelta(days=70)


def _linked_agents(invocation: Invocation, _: DoctorOptions) -> Iterator[CheckResult]:
    linked = {id_: agent for agent in invocation.fleet.agents if (id_ := agent.notion_agent_id)}
    if not linked:
        return
    try:
        api = AgentsApi.of(invocation, _SECONDS)
        listed = api.agents(list(linked))
        hidden = [linked[id_] for id_, its in listed.items() if api.hides_sessions(its)]
    except Unknown as why:
        fix = f"Keep a personal access token as {TOKEN}; docs/notion-agents.md says how."
        yield CheckResult("warning", f"Their state is unknown. {why}", fix)
        return
    found = [
        result
        for id_, agent in linked.items()
        for result in _differences(invocation, agent, listed.get(id_))
    ]
    found += (
        CheckResult(
            "warning",
            f"Notion lists {agent.name} but hides its runs, failed ones too.",
            "Let the token's user edit the agent, or give the connection Edit selected agents.",
        )
        for agent in hidden
    )
    yield from found or [CheckResult("ok", f"{counted(len(linked), 'agent')} found, as expected")]


def _differences(
    invocation: Invocation, agent: Agent, its: NotionAgent | None
) -> Iterator[CheckResult]:
    if its is None:
        fix = "Check its notion_agent_id, and share the agent with the token's user."
        yield CheckResult("warning", f"Notion does not list {agent.name}.", fix)
        return
    servers = [each for each in its.connections if each.type == "custom_mcp_server"]
    # A tunnel or a domain of one's own hides which server is ours, so then any may be.
    host = urlsplit(invocation.runtime.variables.get("API_URL", "")).hostname
    for server in [each for each in servers if host and each.host == host] or servers:
        if server.run_tools_automatically.get("write") is False:
            yield CheckResult(
                "warning",
                f"{agent.name} needs approval to write through {quoted(server.name)}, "
                "so a scheduled run would stall.",
                "In the agent's settings, let that connection's write tools run automatically.",
            )
    fleet, now = invocation.fleet, invocation.now
    lines = lines_of(its, fleet.tz, now)
    if lines is None:
        yield CheckResult("warning", f"The schedule of {agent.name} in Notion is unknown to us.")
        return
    ours, theirs = (fleet.schedule_of(each) for each in (agent, agent.but(schedule=tuple(lines))))
    if list(ours.slots(now, now + _COMPARED_OVER)) != list(theirs.slots(now, now + _COMPARED_OVER)):
        shown = ", ".join(_shown(each, fleet.zone) for each in lines) or "none"
        yield CheckResult(
            "warning",
            f"The schedule of {agent.name} differs from fleet.toml. In Notion it is {shown}.",
            "Change one of them to match the other.",
        )


def _shown(line: Recurrence, zone: str) -> str:
    ending = f" with until = {line.until.isoformat()}" if line.until else ""
    return f'"{line.cron}" ({line.zone or zone}){ending}'


CHECKS = {"Notion's agents": _linked_agents}
