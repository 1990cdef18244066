"""What the sync and the repo audit ask of GitHub. The only code that knows its JSON."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, Self

from notion_fleet.base.clock import Deadline
from notion_fleet.base.errors import AwsRefused, Unavailable
from notion_fleet.base.store.table import Conflict
from notion_fleet.extras.github.api import (
    BadToken,
    GitHubApi,
    GitHubError,
    NotThere,
    Page,
    SwitchedOff,
)
from notion_fleet.extras.github.records import GitHubRateLimit
from notion_fleet.extras.github.rules.items import Item, Repo, stamp
from notion_fleet.extras.github.settings import GitHubSettings
from notion_fleet.runtime import Invocation, Runtime

BRANCHES = """
query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    defaultBranchRef { name }
    refs(refPrefix: "refs/heads/", first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { name target { ... on Commit { committedDate } } }
    }
  }
}
"""
HOW_TO_SET_THE_TOKEN = "deploy with the GithubToken parameter, or set GITHUB_TOKEN for `serve`"

_SECOND = timedelta(seconds=1)
_EPOCH = datetime.fromtimestamp(0, UTC)


class Changed(NamedTuple):
    items: list[Item]
    resume_from: datetime | None
    may_have_skipped: bool


@dataclass(frozen=True)
class GitHub:
    api: GitHubApi
    settings: GitHubSettings

    @classmethod
    def of(cls, invocation: Invocation, deadline: Deadline) -> Self:
        runtime, settings = invocation.runtime, invocation.fleet.settings(GitHubSettings)
        url = runtime.variables.get("GITHUB_BASE_URL") or settings.api_url  # set by the sandbox
        limit = invocation.store.get(GitHubRateLimit.at())

        def remember(until: datetime) -> None:
            stored = invocation.store.get(GitHubRateLimit.at())
            with suppress(Conflict):  # another job has just recorded the same limit
                invocation.store.commit(
                    GitHubRateLimit(until=until, revision=stored and stored.revision)
                )

        until = limit.until if limit else None
        api = GitHubApi(url, lambda: _token(runtime), runtime.transport, deadline, until, remember)
        return cls(api, settings)

    def repos(self) -> list[Repo]:
        """Every repo of the owner that the token sees, whether included or not."""
        owner = self.settings.owner or ""
        try:
            return self._repos(f"orgs/{owner}/repos")
        except NotThere:
            pass
        # Under a user's name, GitHub lists only public repos.
        if self.api.get("user").body["login"].lower() == owner.lower():
            return self._repos("user/repos", affiliation="owner")
        try:
            return self._repos(f"users/{owner}/repos")
        except NotThere:
            raise GitHubError(f"GitHub has no organisation or user called {owner}") from None

    def repo(self, full_name: str) -> Repo | None:
        try:
            return _repo(self.api.get(f"repos/{full_name}").body)
        except NotThere:
            return None

    def changed(self, repo: Repo, since: datetime | None) -> Iterator[Changed]:
        """Yields the changed items a page at a time, the least recently changed first.

        An item that changes moves to the end, so a numbered next page would skip another. Each
        page is asked for by time instead, unless a whole page has the same time.
        """
        next_url, has_paged = None, False
        while True:
            query = {"state": "all", "sort": "updated", "direction": "asc"}
            query |= {"since": stamp(since)} if since else {}
            path = f"repos/{repo.name}/issues"
            page = Page([], None)
            with suppress(SwitchedOff):
                page = (
                    self.api.follow(next_url)
                    if next_url
                    else self.api.get(path, per_page=100, **query)
                )
            items = [_item(each, repo) for each in page.body]
            reached = items[-1].updated_at - _SECOND if items else since
            next_url = page.next_url if reached == since or not items else None
            has_paged |= next_url is not None
            since = reached
            if not page.next_url:
                # Once a second with over 100 changes is well past, later runs start after it.
                is_over = since and self.api.deadline.clock.now() - since > timedelta(minutes=5)
                since = since + 2 * _SECOND if since and has_paged and is_over else since
                yield Changed(items, since, has_paged)
                return
            yield Changed(items, since, has_paged)

    def all_items(self, repo: Repo) -> Iterator[list[Item]]:
        """Yields pages by creation time, so that an edit cannot move an item between them."""
        path = f"repos/{repo.name}/issues"
        with suppress(SwitchedOff):
            for page in self.api.listed(path, state="all", sort="created", direction="asc"):
                yield [_item(each, repo) for each in page]

    def now(self, item: Item, repos: Mapping[str, Repo]) -> Item | None:
        """Fetches the item, following transfers. Gives None if it is in none of those repos."""
        try:
            answer = self.api.get(f"repos/{item.repo}/issues/{item.number}").body
        except NotThere:
            return None
        name = "/".join(answer["html_url"].split("/")[-4:-2])
        there = repos.get(name) or self.repo(name)  # it may have been renamed since it was listed
        is_ours = there and any(repo.id == there.id for repo in repos.values())
        return _item(answer, there) if there and is_ours else None

    def branches(self, repo: Repo) -> dict[str, datetime]:
        """The time of the last commit on each branch other than the default one."""
        owner, _, name = repo.name.partition("/")
        found, after = {}, None
        while True:
            variables = {"owner": owner, "name": name, "after": after}
            answer = self.api.graphql(BRANCHES, variables)["repository"]
            if not (answer and answer["refs"]):
                raise GitHubError("GitHub did not list its branches")
            default, refs = (answer["defaultBranchRef"] or {}).get("name"), answer["refs"]
            for ref in (each for each in refs["nodes"] if each["name"] != default):
                found[ref["name"]] = datetime.fromisoformat(ref["target"]["committedDate"])
            if not refs["pageInfo"]["hasNextPage"]:
                return found
            after = refs["pageInfo"]["endCursor"]

    def protected_branches(self, repo: Repo) -> set[str]:
        """This uses REST, since GraphQL shows the protection rules only to an administrator."""
        pages = self.api.listed(f"repos/{repo.name}/branches", protected="true")
        return {each["name"] for page in pages for each in page if each["protected"]}

    def open_alerts(self, repo: Repo) -> dict[str, int]:
        """Counts the alerts by severity. Raises SwitchedOff if Dependabot is off."""
        pages = self.api.listed(f"repos/{repo.name}/dependabot/alerts", state="open")
        return Counter(each["security_advisory"]["severity"] for page in pages for each in page)

    def _repos(self, path: str, **query: str) -> list[Repo]:
        pages = self.api.listed(path, sort="created", direction="asc", **query)
        return list({each["id"]: _repo(each) for page in pages for each in page}.values())


def _token(runtime: Runtime) -> str:
    try:
        token = runtime.secret("GITHUB_TOKEN")
    except (AwsRefused, Unavailable) as error:
        raise GitHubError("the GitHub token could not be read from its secret") from error
    if not token:
        raise BadToken(f"there is no GitHub token; {HOW_TO_SET_THE_TOKEN}")
    return token


def _repo(answer: Any) -> Repo:
    times = filter(None, (answer.get("pushed_at"), answer.get("updated_at")))
    item = Item(
        id=answer["id"],
        repo_id=answer["id"],
        title=answer["full_name"],
        type="Repo",
        status="Closed" if answer.get("archived") else "Open",
        repo=answer["full_name"],
        url=answer["html_url"],
        updated_at=max(map(datetime.fromisoformat, times), default=_EPOCH),
    )
    return Repo(item, answer.get("open_issues_count"), answer["private"])


def _item(answer: Any, repo: Repo) -> Item:
    is_merged = (answer.get("pull_request") or {}).get("merged_at")
    return Item(
        id=answer["id"],
        repo_id=repo.id,
        number=answer["number"],
        created_at=answer["created_at"],
        title=answer["title"],
        type="PR" if answer.get("pull_request") else "Issue",
        status="Merged" if is_merged else "Open" if answer["state"] == "open" else "Closed",
        repo=repo.name,
        url=answer["html_url"],
        updated_at=datetime.fromisoformat(answer["updated_at"]),
    )
