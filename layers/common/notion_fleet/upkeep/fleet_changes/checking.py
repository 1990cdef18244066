"""Checking a whole fleet.toml. This imports every worker, so a function should not import it."""

from collections.abc import Iterator

from notion_fleet.base.errors import InvalidFleet, InvalidRequest
from notion_fleet.base.text import closest
from notion_fleet.contract.catalog import WORKERS
from notion_fleet.fleet.file import parse_fleet
from notion_fleet.fleet.mistakes import mistakes_in_options, mistakes_in_settings, settings_kinds
from notion_fleet.fleet.model import Agent, Fleet


def check_fleet(text: str) -> Fleet:
    """Makes all of parse_fleet's checks, and those that need the capabilities."""
    fleet = parse_fleet(text)
    problems = [problem for agent in fleet.agents for problem in _worker_problems(agent)]
    kinds = settings_kinds()
    in_tables = [*mistakes_in_settings(fleet, kinds)] or [*mistakes_in_options(fleet, kinds)]
    if problems := [*in_tables, *problems]:
        raise InvalidFleet("fleet.toml has mistakes:\n" + "\n".join(problems))
    return fleet


def _worker_problems(agent: Agent) -> Iterator[str]:
    at = f'agents["{agent.name}"]'
    tools = [name for name, worker in WORKERS.items() if worker.for_agents]
    for name in agent.tools or ():
        if name not in tools:
            yield f'{at}.tools: no tool is called "{name}"; did you mean {closest(name, tools)[0]}?'
    if agent.worker is None:
        return
    worker = WORKERS.get(agent.worker)
    if worker is None or not worker.does_a_run:
        able = ", ".join(name for name, each in WORKERS.items() if each.does_a_run)
        yield f'{at}.worker: "{agent.worker}" cannot do an agent\'s run; use one of {able}'
    elif agent.run_on_schedule:
        request = agent.scheduled_request()
        warnings = [
            f"{name} is set by the schedule; remove it"
            for name, value in agent.worker_input.items()
            if request[name] != value
        ]
        try:
            worker.request.read(request, warnings)
        except InvalidRequest as error:
            warnings.append(str(error))
        yield from (f"{at}.worker_input: {warning}" for warning in warnings)
