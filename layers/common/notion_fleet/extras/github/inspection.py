"""Asking GitHub about each repo's branches and alerts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from notion_fleet.base.text import fold
from notion_fleet.extras.github.api import GitHubError, SwitchedOff, TimeIsUp
from notion_fleet.extras.github.client import GitHub
from notion_fleet.extras.github.rules.items import Repo, address
from notion_fleet.extras.github.rules.repo_audit import (
    SEVERITIES,
    STALE_BRANCH,
    VULNERABILITY,
    RepoFacts,
    idle_branches,
)
from notion_fleet.extras.github.settings import StalenessSettings
from notion_fleet.notion.rows import Row
from notion_fleet.runtime import Invocation

_SHARE_OF_THE_TIME_LEFT = 0.6  # the rest is for the changes and the digest


@dataclass
class Inspection:
    repos: list[RepoFacts] = field(default_factory=list)
    unlisted: str | None = None
    ran_out_of_time: bool = False


def inspect_repos(invocation: Invocation, rows: Sequence[Row], *, only_those: bool) -> Inspection:
    """`rows` are the repos' rows. Archived repos are skipped, since nobody can change them."""
    deadline = invocation.notion.api.deadline
    github = GitHub.of(invocation, deadline.within(deadline.remaining * _SHARE_OF_THE_TIME_LEFT))
    days, inspection = invocation.fleet.settings(StalenessSettings).stale_branch_days, Inspection()
    by_name = {fold(row.text("repo") or row.title): row for row in rows}
    by_url = {address(row.text("url")): row for row in rows}

    @contextmanager
    def asking(facts: RepoFacts, rule: str) -> Iterator[None]:
        try:
            yield
        except GitHubError as error:
            facts.unknown[rule] = str(error)
            inspection.ran_out_of_time |= isinstance(error, TimeIsUp)

    try:
        repos = [repo for repo in github.repos() if github.settings.wants(repo.name)]
    except GitHubError as error:
        return Inspection(unlisted=str(error), ran_out_of_time=isinstance(error, TimeIsUp))
    if not repos:
        return Inspection(unlisted="the token sees none that [github] in fleet.toml includes")
    for repo in (each for each in repos if each.item.status == "Open"):
        row = by_url.get(address(repo.item.url)) or by_name.get(fold(repo.name))
        if row or not only_those:
            facts = RepoFacts(repo.name, row.page.url if row else repo.item.url)
            inspection.repos.append(facts)
            with asking(facts, STALE_BRANCH):
                idle = idle_branches(github.branches(repo), invocation.now, days)
                facts.stale_branches = _unprotected(github, repo, idle)
            with asking(facts, VULNERABILITY):
                try:
                    facts.alerts = dict.fromkeys(SEVERITIES, 0) | github.open_alerts(repo)
                except SwitchedOff:
                    facts.has_alerts_off = True
    return inspection


def _unprotected(github: GitHub, repo: Repo, branches: dict[str, int]) -> dict[str, int]:
    protected = github.protected_branches(repo) if branches else set()
    return {name: days for name, days in branches.items() if name not in protected}
