"""Failures that a test can order, and what each looks like on the wire."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from notion_fleet_sandbox.standin.calls import Call
from notion_fleet_sandbox.standin.errors import Refusal, invalid
from notion_fleet_sandbox.standin.model import Json
from notion_fleet_sandbox.standin.render import cut_off


class Fault(Enum):
    RATE_LIMITED = auto()
    RATE_LIMITED_LONG = auto()  # The wait is longer than any caller can afford.
    BLOCKED = auto()  # This is a 429 that must not be retried.
    OVERLOADED = auto()
    CONFLICT = auto()
    REFUSED = auto()
    HTML_403 = auto()
    HTML_502 = auto()
    HTML_200 = auto()
    UNAVAILABLE = auto()
    SAVED_THEN_503 = auto()
    SAVED_THEN_503_WITH_ID = auto()
    DROPPED = auto()
    SAVED_THEN_DROPPED = auto()
    INCOMPLETE = auto()  # This affects only a query, and other calls pass it by.


@dataclass(frozen=True)
class Outcome:
    """The end of a call: JSON, the edge's HTML, or status 0 for a dropped connection."""

    status: int
    body: Json | None = None
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def refused(cls, refusal: Refusal) -> "Outcome":
        wait = refusal.additional_data.get("retry_after")
        return cls(refusal.status, refusal.body(), {"Retry-After": str(wait)} if wait else {})


def rate_limited(reason: str, seconds: int) -> Outcome:
    message = "You have been rate limited. Please try again later."
    details = {"rate_limit_reason": reason, "retry_after": str(seconds)}
    return Outcome.refused(Refusal(429, "rate_limited", message, **details))


def _unavailable(**details: object) -> Outcome:
    message = "Notion is unavailable, please try again later."
    return Outcome.refused(Refusal(503, "service_unavailable", message, **details))


def _committed(answer: Json) -> Outcome:
    guidance = ["The write was saved. Do not repeat it."]
    if answer["object"] == "list":
        ids = [result["id"] for result in answer["results"]]
        return _unavailable(retry_guidance=guidance, committed_child_ids=ids)
    return _unavailable(retry_guidance=guidance, committed_resource_id=answer["id"])


def _halved(answer: Json) -> Outcome:
    rows = answer["results"]
    return Outcome(200, cut_off(answer) | {"results": rows[: len(rows) // 2]})


_INSTEAD_OF_THE_CALL = {
    Fault.RATE_LIMITED: rate_limited("public_api_request_rate_limit", 1),
    Fault.RATE_LIMITED_LONG: rate_limited("public_api_space_request_rate_limit", 120),
    Fault.BLOCKED: rate_limited("public_api_request_blocked", 1),
    Fault.OVERLOADED: Outcome.refused(
        Refusal(529, "service_overload", "Notion is overloaded.", retry_after="1")
    ),
    Fault.CONFLICT: Outcome.refused(
        Refusal(409, "conflict_error", "Conflict occurred while saving. Please try again.")
    ),
    Fault.REFUSED: Outcome.refused(invalid("This block type is not supported via the API.")),
    Fault.HTML_403: Outcome(403),
    Fault.HTML_502: Outcome(502),
    Fault.HTML_200: Outcome(200),
    Fault.UNAVAILABLE: _unavailable(),
    Fault.DROPPED: Outcome(0),
}
_AFTER_THE_CALL: dict[Fault, Callable[[Json], Outcome]] = {
    Fault.SAVED_THEN_503: lambda _: _unavailable(),
    Fault.SAVED_THEN_503_WITH_ID: _committed,
    Fault.SAVED_THEN_DROPPED: lambda _: Outcome(0),
    Fault.INCOMPLETE: _halved,
}


def suffer(fault: Fault, perform: Callable[[], Json]) -> Outcome:
    """Gives the outcome of a call under `fault`, which decides whether it is performed at all."""
    if fault in _AFTER_THE_CALL:
        return _AFTER_THE_CALL[fault](perform())
    return _INSTEAD_OF_THE_CALL[fault]


@dataclass
class Injection:
    fault: Fault
    remaining: int | None  # None means that it has no end.
    when: Callable[[Call], bool]

    def suits(self, call: Call) -> bool:
        possible = self.fault is not Fault.INCOMPLETE or call.path.endswith("/query")
        return possible and self.remaining != 0 and self.when(call)


class Injections:
    def __init__(self) -> None:
        self._pending: list[Injection] = []
        self._lock = threading.Lock()

    def add(self, injection: Injection) -> None:
        self._pending.append(injection)

    def clear(self) -> None:
        self._pending.clear()

    def take(self, call: Call) -> Fault | None:
        """Use up the first that suits. No lock is held in `when`, so it may block or call in."""
        for injection in self._pending.copy():
            if injection.suits(call) and self._claim(injection):
                return injection.fault
        return None

    def _claim(self, injection: Injection) -> bool:
        with self._lock:
            if injection.remaining == 0:
                return False
            if injection.remaining is not None:
                injection.remaining -= 1
            return True
