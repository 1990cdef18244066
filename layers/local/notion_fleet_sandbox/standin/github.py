"""A stand-in for the part of GitHub's API that notion-fleet calls. It shares no code with it."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import Any
from urllib.parse import urlencode

from notion_fleet_local.loopback import HttpRequest, HttpResponse
from notion_fleet_sandbox.standin import github_json as shapes
from notion_fleet_sandbox.standin.github_json import Branch, Issue, Repo


@dataclass
class Fault:
    """The next `times` calls whose path has `part` get this answer."""

    part: str
    status: int
    times: float = float("inf")
    headers: dict[str, str] = field(default_factory=dict)
    message: str = "Injected fault"


class GitHubStandIn:
    def __init__(self, now: Callable[[], datetime], token: str) -> None:
        self._clock, self._first_token, self._lock = now, token, threading.RLock()
        self.url = ""
        self.reset()

    def reset(self) -> None:
        self.token, self.login, self.organisations = self._first_token, "sam", {"birchworks"}
        self.repos: list[Repo] = []
        # This is false for a token that awaits approval or has another owner.
        self.sees_private = True
        self.faults: list[Fault] = []
        self.calls: list[HttpRequest] = []
        self.calls_left, self.limit_resets_at = float("inf"), self._clock()
        self.before_call: Callable[[HttpRequest], object] = lambda request: None
        self._ids = count(1000)
        self._former_names: dict[str, Repo] = {}

    # What people do on GitHub

    def add_repo(self, full_name: str, at: datetime | None = None) -> Repo:
        at = at or self._now()
        self.repos.append(Repo(next(self._ids), full_name, at, {"main": Branch(at)}))
        return self.repos[-1]

    def add_issue(self, repo: Repo, title: str, at: datetime | None = None, **more: Any) -> Issue:
        at = (at or self._now()).replace(microsecond=0)
        issue = Issue(next(self._ids), repo, next(repo.numbers), title, at, at, **more)
        repo.issues[issue.number] = issue
        return issue

    def edit(self, issue: Issue, **changes: Any) -> None:
        vars(issue).update(changes, updated_at=self._now())

    def delete(self, issue: Issue) -> None:
        del issue.repo.issues[issue.number]
        issue.repo.left[issue.number] = None

    def transfer(self, issue: Issue, to: Repo, *, keeps_id: bool = False) -> None:
        self.delete(issue)
        issue.repo.left[issue.number] = issue
        self.edit(issue, repo=to, number=next(to.numbers))
        issue.id = issue.id if keeps_id else next(self._ids)
        to.issues[issue.number] = issue

    def rename(self, repo: Repo, full_name: str) -> None:
        self._former_names[repo.full_name], repo.full_name = repo, full_name

    # The API

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with self._lock:
            self.calls.append(request)
            self.before_call(request)
            return self._refusal(request) or self._route(request)

    def _refusal(self, request: HttpRequest) -> HttpResponse | None:
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return _error(401, "Bad credentials")
        if self.calls_left <= 0 and self._clock() < self.limit_resets_at:
            reset = str(int(self.limit_resets_at.timestamp()))
            headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}
            return _error(403, "API rate limit exceeded", headers)
        self.calls_left -= 1
        for fault in self.faults:
            if fault.times and fault.part in request.path:
                fault.times -= 1
                if fault.status == 200:  # GraphQL fails with a 200.
                    return HttpResponse.json(200, {"errors": [{"message": fault.message}]})
                return _error(fault.status, fault.message, fault.headers)
        return None

    def _route(self, request: HttpRequest) -> HttpResponse:
        match request.path.strip("/").split("/"):
            case ["graphql"]:
                return self._branch_dates(json.loads(request.body)["variables"])
            case ["user"]:
                return HttpResponse.json(200, shapes.profile(self.url, self.login))
            case ["user", "repos"]:
                return self._repos_of(request, self.login, private=True)
            case ["orgs", owner, "repos"] if owner.lower() in self.organisations:
                return self._repos_of(request, owner, private=True)
            case ["users", owner, "repos"] if any(r.owner == owner for r in self.repos):
                return self._repos_of(request, owner, private=False)
            case ["repositories", repo_id, *rest]:
                for repo in (each for each in self._visible if str(each.id) == repo_id):
                    return self._in_repo(request, repo, rest)
            case ["repos", owner, name, *rest] if found := self._named(f"{owner}/{name}"):
                if found.full_name == f"{owner}/{name}":
                    return self._in_repo(request, found, rest)
                return self._moved("/".join([str(found.id), *rest]), request)
        return _error(404, "Not Found")

    def _in_repo(self, request: HttpRequest, repo: Repo, rest: list[str]) -> HttpResponse:
        path = "/".join([f"/repositories/{repo.id}", *rest])
        match rest:
            case []:
                return HttpResponse.json(200, shapes.repo(self.url, repo))
            case ["issues", *_] if not repo.has_issues:
                return _error(410, "Issues are disabled for this repo")
            case ["issues"]:
                return self._page(request, path, _issues(request, repo), shapes.issue)
            case ["issues", number] if int(number) in repo.issues:
                return HttpResponse.json(200, shapes.issue(self.url, repo.issues[int(number)]))
            case ["issues", number] if int(number) in repo.left:
                moved = repo.left[int(number)]
                if moved and moved.repo.issues.get(moved.number) is moved:
                    return self._moved(f"{moved.repo.id}/issues/{moved.number}", request)
                return _error(410, "This issue was deleted")
            case ["branches"]:
                only = _asked(request, "protected") == "true"
                branches = [b for b in repo.branches.items() if b[1].protected or not only]
                return self._page(request, path, branches, shapes.branch)
            case ["dependabot", "alerts"]:
                if repo.alerts is None:
                    return _error(403, "Dependabot alerts are disabled for this repository.")
                alerts = list(enumerate(repo.alerts, 1))
                return self._page(request, path, alerts, shapes.alert, by="after")
        return _error(404, "Not Found")

    def _repos_of(self, request: HttpRequest, owner: str, *, private: bool) -> HttpResponse:
        repos = [
            r for r in self._visible if r.owner == owner.lower() and (private or not r.private)
        ]
        return self._page(request, request.path, repos, shapes.repo)

    def _page(
        self,
        request: HttpRequest,
        path: str,
        entries: list[Any],
        shape: Callable[[str, Any], object],
        by: str = "page",
    ) -> HttpResponse:
        size, page = min(int(_asked(request, "per_page", "30")), 100), int(_asked(request, by, "1"))
        query = urlencode({**request.query, by: [page + 1]}, doseq=True)
        link = {"Link": f'<{self.url}{path}?{query}>; rel="next"'} if entries[page * size :] else {}
        shown = entries[(page - 1) * size : page * size]
        return HttpResponse.json(200, [shape(self.url, each) for each in shown], link)

    def _branch_dates(self, variables: dict[str, Any]) -> HttpResponse:
        repo = self._named(f"{variables['owner']}/{variables['name']}")
        if repo is None or repo.hides_branches:
            errors = [{"type": "FORBIDDEN" if repo else "NOT_FOUND", "message": "Not accessible"}]
            return HttpResponse.json(200, {"data": {"repository": None}, "errors": errors})
        refs = shapes.refs(repo, int(variables.get("after") or 0))
        return HttpResponse.json(200, {"data": {"repository": refs}})

    @property
    def _visible(self) -> list[Repo]:
        return [repo for repo in self.repos if self.sees_private or not repo.private]

    def _named(self, full_name: str) -> Repo | None:
        current = next((each for each in self._visible if each.full_name == full_name), None)
        former = self._former_names.get(full_name)
        return current or (former if former in self._visible else None)

    def _moved(self, to: str, request: HttpRequest) -> HttpResponse:
        url = f"{self.url}/repositories/{to}?{urlencode(request.query, doseq=True)}".rstrip("?")
        return _error(301, "Moved Permanently", {"Location": url})

    def _now(self) -> datetime:
        return self._clock().replace(microsecond=0)


def _issues(request: HttpRequest, repo: Repo) -> list[Issue]:
    state, since = _asked(request, "state", "open"), _asked(request, "since", "1970-01-01T00:00Z")
    issues = [
        each
        for each in repo.issues.values()
        if state in ("all", each.state) and each.updated_at >= datetime.fromisoformat(since)
    ]
    order = f"{_asked(request, 'sort', 'created')}_at"
    is_descending = _asked(request, "direction", "desc") == "desc"
    return sorted(issues, key=lambda each: (getattr(each, order), each.id), reverse=is_descending)


def _asked(request: HttpRequest, name: str, default: str = "") -> str:
    return request.query.get(name, [default])[0]


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> HttpResponse:
    return HttpResponse.json(status, {"message": message, "status": str(status)}, headers)
