from collections.abc import Iterator, Mapping

from notion_fleet.fleet.model import Fleet

WORKER = "compose-morning-briefing"


def warnings(fleet: Fleet, variables: Mapping[str, str]) -> Iterator[str]:
    # A fleet without Notion may be of plain jobs, which raise no reviews.
    if fleet.uses_notion(variables) and not fleet.agents_with(WORKER):
        yield (
            "The fleet has no briefing agent, so nothing will surface its reviews or remind you of "
            f'them. Add an agent with a schedule, worker = "{WORKER}" and run_on_schedule = true.'
        )
