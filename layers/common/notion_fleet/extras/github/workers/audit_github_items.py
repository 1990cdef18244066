from dataclasses import replace

from pydantic import Field

from notion_fleet.contract.worker import Output, RunRequest, worker
from notion_fleet.extras.audits.audit import Audit
from notion_fleet.extras.audits.reply import ClientName
from notion_fleet.extras.audits.rules.clients import CLIENTS, find_client, without_client
from notion_fleet.extras.audits.rules.github_sync import WORKER_NAME, Sync, syncing_agent
from notion_fleet.extras.audits.rules.repos import ITEMS, is_repo
from notion_fleet.extras.audits.sync_status import observed_sync, reported_sync
from notion_fleet.extras.github.inspection import inspect_repos
from notion_fleet.extras.github.item_audit import ItemAudit, ItemsReply
from notion_fleet.extras.github.rules import github_items
from notion_fleet.extras.github.rules.repo_audit import RepoFacts, with_repos
from notion_fleet.extras.github.settings import GitHubSettings
from notion_fleet.runtime import Invocation


class Request(RunRequest):
    client: ClientName | None = Field(None, description="Only this client: its name or page.")


class InspectedRepo(Output):
    repo: str
    stale_branches: int | None = Field(description="Null if unknown.")
    open_alerts: dict[str, int] | None = Field(description="By severity. Null if off or unknown.")


class Reply(ItemsReply):
    repos: list[InspectedRepo] = Field([], description="Empty without [github] in fleet.toml.")


@worker(follows_digest=lambda fleet, agent: agent == syncing_agent(fleet))
def audit_github_items(request: Request, invocation: Invocation) -> Reply:
    """Find stale PRs and branches, vulnerabilities, archivable items and repos with no project.
    Applied, it also copies repos' links to their items and closes the tasks of merged PRs. It does
    not sync: if you do, write that digest first.
    """
    audit = Audit.begin(invocation, WORKER_NAME, request.agent_name, apply=request.apply)
    is_the_sync = audit.agent == syncing_agent(invocation.fleet)
    sync = Sync() if is_the_sync else reported_sync(invocation)
    sources = (CLIENTS, *github_items.SOURCES) if request.client else github_items.SOURCES
    evidence = audit.read(sources, main="github_items")
    client = find_client(evidence, request.client) if request.client else None
    if request.client and client is None:
        return Reply.of(invocation, audit.conclude(without_client(evidence, request.client)))

    # Downstream agents take this digest for the sync's, so it must be no better than the sync.
    # With no digest to write, the notice is enough.
    if is_the_sync:
        observed = observed_sync(invocation, evidence, this_cycle=request.apply)
        sync = observed if request.apply else Sync(doubt=observed.doubt)
    items = ItemAudit.of(audit, evidence, client, sync)
    report, repos = items.report, []
    if is_the_sync and sync.failure and report.failure != "failed":
        report = replace(report, failure=sync.failure)

    if invocation.fleet.settings(GitHubSettings).owner and not audit.needs_a_job:
        rows = [row for row in evidence[ITEMS] if is_repo(row)]
        rows = [row for row in rows if client is None or client.page.id in row.ids("client")]
        found = inspect_repos(invocation, rows, only_those=client is not None)
        audit.needs_a_job = found.ran_out_of_time and audit.apply
        report, repos = with_repos(report, found.repos, found.unlisted), found.repos
    concluded = items.conclude(report)
    return Reply.of(invocation, concluded, repos=list(map(_shown, repos)), **items.reply_fields)


def _shown(repo: RepoFacts) -> InspectedRepo:
    stale = None if repo.stale_branches is None else len(repo.stale_branches)
    return InspectedRepo(repo=repo.name, stale_branches=stale, open_alerts=repo.alerts)
