from collections.abc import Iterator, Mapping

from notion_fleet.extras.audits.databases import unset_databases
from notion_fleet.extras.audits.rules.github_sync import SYNC_WORKER
from notion_fleet.extras.github.settings import GitHubSettings
from notion_fleet.fleet.model import Fleet


def warnings(fleet: Fleet, variables: Mapping[str, str]) -> Iterator[str]:
    owner, agents = fleet.settings(GitHubSettings).owner, fleet.agents_with(SYNC_WORKER)
    if owner and not agents:
        yield (
            f'No agent has worker = "{SYNC_WORKER}", so GitHub is audited but not synced. '
            "Unless something else syncs it, give an agent that worker and run_on_schedule = true."
        )
    if agents and not owner:
        yield f'{agents[0].name} has nothing to sync. Add [github] with owner = "…".'
    yield from unset_databases(
        fleet, variables, {SYNC_WORKER: "github_items", "audit-github-items": "github_items"}
    )
