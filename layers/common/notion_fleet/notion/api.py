"""One call to Notion, retried as far as is safe and as the deadline allows."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import httpx
from notion_client import Client
from notion_client.errors import HTTPResponseError, RequestTimeoutError

from notion_fleet.base.clock import Deadline, backoff
from notion_fleet.notion.errors import (
    NotionBlocked,
    NotionError,
    NotionForbidden,
    NotionNotFound,
    NotionRefused,
    NotionUnavailable,
    OutcomeUnknown,
    OutOfTime,
)
from notion_fleet.notion.pace import Pace

Json = dict[str, Any]

API_VERSION = "2025-09-03"

_FAILURES = 3
_ATTEMPTS = 10
_CALL_SECONDS = 10.0
_SHORTEST_CALL_SECONDS = 1.0
_NO_WAIT_SECONDS = 1.0
_BLOCKED_SECONDS = 50 * 60
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)

# notion-client logs Notion's messages, which can echo a digest.
_SILENT = logging.Logger("notion_client")
_SILENT.disabled = True


@dataclass(frozen=True)
class NotionApi:
    base_url: str
    token: Callable[[], str]
    transport: Callable[[], httpx.BaseTransport]
    deadline: Deadline
    pace: Pace | None = None  # Only background work has one.

    def within(self, seconds: float) -> "NotionApi":
        return replace(self, deadline=self.deadline.within(seconds))

    def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: Mapping[str, Any] | None = None,
        *,
        repeatable: bool = True,
        after_a_wait: Callable[[], None] | None = None,
    ) -> Json:
        """A create or an append is not `repeatable`: a second one would be a second copy.

        `after_a_wait` runs before a delayed attempt, and raises if the call is no longer wanted.
        """
        spare = self.deadline.sooner_by(_SHORTEST_CALL_SECONDS)
        failures, began = 0, spare.remaining
        for attempt in count(1):
            if self.pace:
                self.pace.wait_for_turn(spare, is_retry=attempt > 1)
            if after_a_wait and (attempt > 1 or began - spare.remaining > _NO_WAIT_SECONDS):
                after_a_wait()
            try:
                return self._once(method, path, body, query)
            except OutcomeUnknown as unknown:
                if not repeatable:
                    raise
                failure = NotionUnavailable(str(unknown))
            except NotionUnavailable as unavailable:
                failure = unavailable
            if self.pace:
                self.pace.pause(failure.retry_after)
            failures += not failure.retry_after  # Being told to wait is not a failure.
            if failures == _FAILURES or attempt == _ATTEMPTS:
                break
            if not spare.wait(failure.retry_after or backoff(failures, first=0.25)):
                raise OutOfTime(str(failure), retry_after=failure.retry_after)
        raise failure

    def _once(
        self, method: str, path: str, body: Json | None, query: Mapping[str, Any] | None
    ) -> Json:
        token = self.token()
        seconds = min(_CALL_SECONDS, self.deadline.remaining)
        if seconds < _SHORTEST_CALL_SECONDS:
            raise OutOfTime("There was no time left to call Notion.")
        # The timeout belongs to the client, so each call has its own, over one connection pool.
        client = Client(
            client=httpx.Client(transport=self.transport()),
            auth=token,
            base_url=self.base_url,
            notion_version=API_VERSION,
            timeout_ms=int(seconds * 1000),
            retry=False,
            logger=_SILENT,
        )
        try:
            answer: Json = client.request(path, method, dict(query or {}), body)
        except HTTPResponseError as error:
            raise _from_answer(error) from None
        except (RequestTimeoutError, httpx.HTTPError) as error:
            if isinstance(error, _NEVER_SENT) or isinstance(error.__context__, _NEVER_SENT):
                raise NotionUnavailable("Notion could not be reached.") from None
            raise OutcomeUnknown("Notion did not answer.", answered=False) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise OutcomeUnknown("Notion's answer was not JSON.", answered=False) from None
        return answer


def _from_answer(error: HTTPResponseError) -> NotionError:
    try:
        body = json.loads(error.body)
    except ValueError:
        body = None
    # Any other body came from the proxy in front of Notion.
    from_notion = isinstance(body, dict) and "code" in body
    details = (body.get("additional_data") or {}) if from_notion else {}
    said = str(body.get("message", "")) if from_notion else ""
    answered = f"Notion answered {error.status}" + (f" ({body['code']})" if from_notion else "")

    match error.status:
        case 429 if details.get("rate_limit_reason") == "public_api_request_blocked":
            return NotionBlocked(
                f"{answered}: it has blocked this connection. Ask Notion's support why.",
                retry_after=_BLOCKED_SECONDS,
            )
        case 429 | 529:
            wait = error.headers.get("retry-after", "")
            return NotionUnavailable(
                f"{answered}.", retry_after=max(int(wait), 1) if wait.isdigit() else 1
            )
        case status if status >= 500:
            # A proxy's error, or a gateway's timeout, says nothing of whether Notion has finished.
            finished = from_notion and status != 504
            saved_id = details.get("committed_resource_id")
            return OutcomeUnknown(f"{answered}.", answered=finished, saved_id=saved_id)
        case 401:
            return NotionBlocked(f"{answered}: the token is wrong or revoked. Store a new one.")
        case 403 if from_notion:
            return NotionForbidden(
                f"{answered}: let the connection read, insert and update content, "
                "and check the workspace's block limit."
            )
        case 404 if from_notion:
            return NotionNotFound(f"{answered}: a page is gone or not shared.", said=said)
        case 400 | 413:
            return NotionRefused(f"{answered}.", said=said)
    return NotionUnavailable(f"{answered}.")
