"""Warning before an audit's first scheduled run that it has nothing to read."""

from collections.abc import Iterator, Mapping

from notion_fleet.fleet.model import Fleet
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName


def unset_databases(
    fleet: Fleet, variables: Mapping[str, str], main: Mapping[str, DatabaseName]
) -> Iterator[str]:
    """`main` names the database without which each worker cannot run."""
    for worker, name in main.items():
        layout = LAYOUTS[name]
        if fleet.databases.get(name) or variables.get(layout.variable):
            continue
        for agent in fleet.agents_with(worker):
            if agent.run_on_schedule:
                yield (
                    f"{agent.name} cannot run, since the {layout.title} database is not set. "
                    f"Put its link in fleet.toml as databases.{name}, or create it with "
                    f"`notion-fleet init --page <link> --only {name}`."
                )
