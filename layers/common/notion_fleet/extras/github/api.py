"""One call to GitHub, retried as the deadline allows. The token goes to one host only."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import httpx

from notion_fleet.base.clock import Deadline, backoff

API_VERSION = "2022-11-28"

_ATTEMPTS = 3
_REDIRECTS = 5
_CALL_SECONDS = 10.0
_LONGEST_WAIT_SECONDS = 60


class GitHubError(Exception):
    """Its message is a clause, and quotes nothing that GitHub sent."""


class BadToken(GitHubError):
    pass


class NotThere(GitHubError):
    """Deleted, or hidden from this token. GitHub does not say which."""


class SwitchedOff(NotThere):
    """The repo has turned that feature off."""


class TimeIsUp(GitHubError):
    def __init__(self) -> None:
        super().__init__("there was no time left")


@dataclass(frozen=True)
class Page:
    body: Any
    next_url: str | None


@dataclass
class GitHubApi:
    base_url: str
    token: Callable[[], str]
    transport: Callable[[], httpx.BaseTransport]
    deadline: Deadline
    # GitHub bans callers who ignore a rate limit, so its end is passed from one job to the next.
    limited_until: datetime | None
    on_limit: Callable[[datetime], None]
    calls: int = 0

    def get(self, path: str, **query: str | int) -> Page:
        return self._call("GET", httpx.URL(f"{self.base_url}/{path}", params=query))

    def follow(self, url: str) -> Page:
        return self._call("GET", httpx.URL(url))

    def listed(self, path: str, **query: str | int) -> Iterator[list[Any]]:
        """Yields a list one page at a time."""
        page = self.get(path, per_page=100, **query)
        yield page.body
        while page.next_url:
            page = self.follow(page.next_url)
            yield page.body

    def graphql(self, query: str, variables: Mapping[str, object]) -> Any:
        # Enterprise Server has REST at /api/v3, and GraphQL at /api/graphql.
        url = httpx.URL(f"{self.base_url.removesuffix('/v3')}/graphql")
        answer = self._call("POST", url, {"query": query, "variables": variables}).body
        if answer.get("errors") or not answer.get("data"):
            raise GitHubError("GitHub refused the GraphQL query")
        return answer["data"]

    def _call(self, method: str, url: httpx.URL, body: object = None) -> Page:
        for _ in range(_REDIRECTS):
            response = self._retried(method, url, body)
            if not response.has_redirect_location:
                return _page(response)
            url = url.join(response.headers["location"])
        raise GitHubError("GitHub redirects in a circle")

    def _retried(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        for attempt in range(1, _ATTEMPTS + 1):
            self._wait_out_the_limit()
            response = self._once(method, url, body)
            if response is not None and (wait := self._rate_limit_seconds(response)):
                # A limit that comes straight back is to be left alone for longer each time.
                wait = max(wait, _LONGEST_WAIT_SECONDS * (attempt - 1) * 2)
                self.limited_until = self.deadline.clock.now() + timedelta(seconds=wait)
                self.on_limit(self.limited_until)
            elif response is not None and (response.status_code < 500 or attempt == _ATTEMPTS):
                return response
            elif attempt < _ATTEMPTS and not self.deadline.wait(backoff(attempt, first=0.25)):
                raise TimeIsUp
        self._wait_out_the_limit()
        raise GitHubError("GitHub did not answer")

    def _wait_out_the_limit(self) -> None:
        now = self.deadline.clock.now()
        seconds = ((self.limited_until or now) - now).total_seconds()
        if seconds > _LONGEST_WAIT_SECONDS:
            raise GitHubError("GitHub's rate limit is used up")
        if seconds > 0 and not self.deadline.wait(seconds):
            raise TimeIsUp
        self.limited_until = None

    def _once(self, method: str, url: httpx.URL, body: object) -> httpx.Response | None:
        own = httpx.URL(self.base_url)
        if (url.scheme, url.netloc) != (own.scheme, own.netloc):
            raise GitHubError("GitHub pointed to another host, which was not asked")
        if self.deadline.remaining <= 0:
            raise TimeIsUp
        headers = {
            "Authorization": f"Bearer {self.token()}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": API_VERSION,
            "User-Agent": "notion-fleet",
        }
        seconds = min(_CALL_SECONDS, self.deadline.remaining + 1)
        self.calls += 1
        try:
            client = httpx.Client(transport=self.transport(), timeout=seconds)
            return client.request(method, url, headers=headers, json=body)
        except httpx.HTTPError:
            return None

    def _rate_limit_seconds(self, response: httpx.Response) -> float | None:
        """A secondary limit may show only in its message, and GraphQL sends that with a 200."""
        headers, says_so = response.headers, "rate limit" in _complaint(response)
        if response.status_code not in (403, 429) and not says_so:
            return None
        if headers.get("retry-after", "").isdigit():
            return max(float(headers["retry-after"]), 1)
        reset = headers.get("x-ratelimit-reset", "")
        if headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
            return max(int(reset) - self.deadline.clock.now().timestamp(), 0) + 1
        return _LONGEST_WAIT_SECONDS if says_so or response.status_code == 429 else None


def _complaint(response: httpx.Response) -> str:
    """The messages of a REST or GraphQL error, in lower case."""
    if response.is_success and response.request.method == "GET":
        return ""
    try:
        body = response.json()
    except ValueError:
        return ""
    return f"{body.get('message')} {body.get('errors')}".lower() if isinstance(body, dict) else ""


def _page(response: httpx.Response) -> Page:
    answered = f"GitHub answered {response.status_code}"
    match response.status_code:
        case 200:
            try:
                return Page(response.json(), response.links.get("next", {}).get("url"))
            except ValueError:
                raise GitHubError("GitHub's answer was not JSON") from None
        case 401:
            raise BadToken(f"{answered}: the token is wrong, expired or revoked")
        case 403 | 410 if "are disabled" in _complaint(response):
            raise SwitchedOff(f"{answered}: the repo has turned that off")
        case 404 | 410:
            raise NotThere(answered)
    raise GitHubError(answered)
