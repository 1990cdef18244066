"""What the GitHub stand-in holds, and its JSON: every field that GitHub's schemas require."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from typing import Any

Json = dict[str, Any]

SITE = "https://github.example"

_LONG_AGO = "2020-01-01T00:00:00Z"
_USER_LINKS = "avatar events followers following gists organizations received_events repos starred"
_REPO_LINKS = """archive assignees blobs branches clone collaborators comments commits compare
contents contributors deployments downloads events forks git git_commits git_refs git_tags hooks
issue_comment issue_events issues keys labels languages merges milestones notifications pulls
releases ssh stargazers statuses subscribers subscription svn tags teams trees"""
_REPO_COUNTS = """forks forks_count network_count size stargazers_count subscribers_count watchers
watchers_count"""
_REPO_FLAGS = "disabled fork has_discussions has_downloads has_pages has_projects has_wiki"


@dataclass
class Branch:
    committed_at: datetime
    protected: bool = False


@dataclass(eq=False)
class Repo:
    id: int
    full_name: str
    pushed_at: datetime
    branches: dict[str, Branch]
    private: bool = True
    archived: bool = False
    has_issues: bool = True
    hides_branches: bool = False
    # These are severities. None means that alerts are switched off.
    alerts: list[str] | None = field(default_factory=list)
    issues: dict[int, "Issue"] = field(default_factory=dict)
    # These issues were transferred or deleted.
    left: dict[int, "Issue | None"] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=lambda: count(1))

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0]


@dataclass(eq=False)
class Issue:
    id: int
    repo: Repo
    number: int
    title: str
    created_at: datetime
    updated_at: datetime
    state: str = "open"
    is_pr: bool = False
    is_merged: bool = False

    @property
    def url(self) -> str:
        return f"{SITE}/{self.repo.full_name}/{'pull' if self.is_pr else 'issues'}/{self.number}"


def profile(api: str, login: str) -> Json:
    return {
        **_user(api, login),
        **dict.fromkeys(("bio", "blog", "company", "email", "hireable", "location", "name")),
        **dict.fromkeys(("followers", "following", "public_gists", "public_repos"), 0),
        **dict.fromkeys(("created_at", "updated_at"), _LONG_AGO),
        "user_view_type": "public",
    }


def repo(api: str, it: Repo) -> Json:
    url, open_items = (
        f"{api}/repos/{it.full_name}",
        [i.state for i in it.issues.values()].count("open"),
    )
    return {
        **_links(url, _REPO_LINKS),
        **dict.fromkeys(_REPO_COUNTS.split(), 0),
        **dict.fromkeys(_REPO_FLAGS.split(), False),
        **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url")),
        **dict.fromkeys(("open_issues", "open_issues_count"), open_items),
        **dict.fromkeys(("pushed_at", "updated_at"), _time(it.pushed_at)),
        "id": it.id,
        "node_id": f"R_{it.id}",
        "name": it.full_name.partition("/")[2],
        "full_name": it.full_name,
        "owner": _user(api, it.owner),
        "private": it.private,
        "archived": it.archived,
        "has_issues": it.has_issues,
        "default_branch": "main",
        "created_at": _LONG_AGO,
        "html_url": f"{SITE}/{it.full_name}",
    }


def issue(api: str, it: Issue) -> Json:
    repo_url = f"{api}/repos/{it.repo.full_name}"
    pull = {
        **_links(f"{repo_url}/pulls/{it.number}", "diff patch"),
        "html_url": it.url,
        "merged_at": _time(it.updated_at) if it.is_merged else None,
    }
    return {
        **_links(f"{repo_url}/issues/{it.number}", "comments events labels"),
        **dict.fromkeys(("assignee", "milestone", "user")),
        **({"pull_request": pull} if it.is_pr else {}),
        "id": it.id,
        "node_id": f"I_{it.id}",
        "number": it.number,
        "title": it.title,
        "state": it.state,
        "locked": False,
        "labels": [],
        "comments": 0,
        "html_url": it.url,
        "repository_url": repo_url,
        "created_at": _time(it.created_at),
        "updated_at": _time(it.updated_at),
        "closed_at": None if it.state == "open" else _time(it.updated_at),
    }


def branch(api: str, named: tuple[str, Branch]) -> Json:
    commit = {"sha": "0" * 40, "url": f"{api}/commits/{'0' * 40}"}
    return {"name": named[0], "commit": commit, "protected": named[1].protected}


def alert(api: str, numbered: tuple[int, str]) -> Json:
    number, severity = numbered
    package = {"ecosystem": "pip", "name": "example"}
    vulnerability = {
        "package": package,
        "severity": severity,
        "vulnerable_version_range": "< 2",
        "first_patched_version": None,
    }
    advisory = {
        **dict.fromkeys(("ghsa_id", "summary", "description"), "Example"),
        **dict.fromkeys(("published_at", "updated_at"), _LONG_AGO),
        **dict.fromkeys(("cve_id", "withdrawn_at")),
        **{name: [] for name in ("cwes", "identifiers", "references")},
        "severity": severity,
        "vulnerabilities": [vulnerability],
        "cvss": {"score": 0, "vector_string": None},
    }
    return {
        **_links(f"{api}/alerts/{number}", "html"),
        **dict.fromkeys(("created_at", "updated_at"), _LONG_AGO),
        **dict.fromkeys(f"dismissed_{each}" for each in ("at", "by", "reason", "comment")),
        "number": number,
        "state": "open",
        "fixed_at": None,
        "dependency": {"package": package},
        "security_advisory": advisory,
        "security_vulnerability": vulnerability,
    }


def refs(it: Repo, start: int) -> Json:
    """Gives a repository as GraphQL does, with a hundred of its branches."""
    nodes = [
        {"name": name, "target": {"committedDate": _time(each.committed_at)}}
        for name, each in it.branches.items()
    ]
    page = {"hasNextPage": len(nodes) > start + 100, "endCursor": str(start + 100)}
    listed = {"pageInfo": page, "nodes": nodes[start : start + 100]}
    return {"defaultBranchRef": {"name": "main"}, "refs": listed}


def _user(api: str, login: str) -> Json:
    return {
        **_links(f"{api}/users/{login}", f"{_USER_LINKS} subscriptions"),
        "id": 1,
        "node_id": "U_1",
        "login": login,
        "type": "User",
        "site_admin": False,
        "gravatar_id": None,
        "html_url": f"{SITE}/{login}",
    }


def _links(url: str, names: str) -> Json:
    return {"url": url, **{f"{name}_url": f"{url}/{name}" for name in names.split()}}


def _time(instant: datetime) -> str:
    return f"{instant.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
