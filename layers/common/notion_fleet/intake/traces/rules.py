"""Adding up a trace's spans, which come in any order and may come again.

Spans' times are microseconds since 1970, by the sender's clock.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, Self

from pydantic import Field

from notion_fleet.base.value import Value
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.usage import Calls, Usage

# A root has no parent, and an entry has its parent in another process.
Place = Literal["root", "entry", "inner"]

CALLS_KEPT = 2000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LONGEST_DELAY = timedelta(minutes=20)  # A Collector tries for five. A wrong zone is further off.
_LONGEST_RUN = timedelta(days=30)


class Call(Value):
    """One call to a model or a tool."""

    end: int
    parent: str | None = None
    is_tool: bool = False
    has_failed: bool = False
    tokens: Calls | None = None
    is_counted: bool = False  # The call inside it is among a trace's older ones.


@dataclass(frozen=True)
class Span:
    trace_id: str
    id: str
    start: int
    end: int
    place: Place
    has_failed: bool
    reason: str | None
    call: Call | None
    total: Calls | None  # A span that is no call may sum up the tokens of those under it.
    hides_failure: bool  # Its status is good whatever happened.
    is_plain_request: bool  # It is an outgoing request, to neither a model nor an agent.


class Top(Value):
    """The span that covers the run."""

    start: int
    end: int
    is_root: bool = False
    has_failed: bool = False
    hides_failure: bool = False
    reason: str | None = None

    @classmethod
    def of(cls, span: Span) -> Self:
        return cls(
            start=span.start,
            end=span.end,
            is_root=span.place == "root",
            has_failed=span.has_failed,
            hides_failure=span.hides_failure,
            reason=span.reason,
        )

    def with_other(self, other: Self) -> Self:
        """A span within the other is a part of it. Two side by side both belong to the run."""
        outer, rest = sorted((self, other), key=lambda top: (not top.is_root, top.start, -top.end))
        if outer.is_root != rest.is_root or rest.end <= outer.end:
            return outer
        worse = outer if outer.has_failed else rest
        return worse.but(start=outer.start, end=rest.end)


class Tally(Value):
    model_calls: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    tokens: tuple[Calls, ...] = ()

    def adding(self, calls: Sequence[Call]) -> "Tally":
        tools = [each for each in calls if each.is_tool]
        tokens = [*self.tokens, *(each.tokens for each in calls if each.tokens)]
        return Tally(
            model_calls=self.model_calls + len(calls) - len(tools),
            tool_calls=self.tool_calls + len(tools),
            tool_errors=self.tool_errors + sum(each.has_failed for each in tools),
            tokens=Usage.of_calls(tokens).calls,
        )


class Trace(Value):
    clock_error: int = 0  # The sender's clock is behind ours by this much.
    start: int | None = None
    end: int = 0
    top: Top | None = None
    total: Calls | None = None  # This is the largest that any span stated.
    calls: dict[str, Call] = Field(default_factory=dict)  # These are the newest, by span id.
    # Older calls are only added up. Without their ids, none that ended by then can be taken again.
    older: Tally = Field(default_factory=Tally)
    older_until: tuple[int, str] = (0, "")

    def is_too_late(self, span: Span) -> bool:
        return span.call is not None and (span.end, span.id) <= self.older_until

    def with_spans(self, spans: Sequence[Span]) -> Self:
        top = self.top
        for other in (Top.of(span) for span in spans if span.place != "inner"):
            top = top.with_other(other) if top else other
        new = {span.id: span.call for span in spans if span.call and not self.is_too_late(span)}
        totals = filter(None, (self.total, *(span.total for span in spans)))
        return self.but(
            start=min(filter(None, (self.start, *(span.start for span in spans)))),
            end=max(self.end, *(span.end for span in spans)),
            top=top,
            total=max(totals, key=lambda t: t.input_tokens + t.output_tokens, default=None),
            calls=new | self.calls,
        )._bounded()

    def report(self, now: datetime) -> Report:
        assert self.start
        tally, top = self.older.adding(list(self._distinct_calls().values())), self.top
        tokens = tally.tokens
        if self.total and not tokens:
            tokens = (self.total.but(requests=max(tally.model_calls, 1)),)
        # An entry that began after other spans is a service that the run called.
        top = top if top and (top.is_root or top.start <= self.start) else None
        start, end = (top.start, top.end) if top else (self.start, self.end)
        at = self._by_our_clock(end, now)
        report = Report(
            id="trace",
            source="trace",
            at=at,
            began_at=at - min((end - start) * _MICROSECOND, _LONGEST_RUN),
            has_verdict=False,
            usage=Usage.of_calls(tokens) if tokens else None,
            metrics=tally.model_dump(exclude={"tokens"}),
        )
        if top is None:
            return report
        has_failed, reason = top.has_failed, top.reason
        if top.hides_failure and self._has_last_model_call_failed():
            has_failed, reason = True, reason or "Its last call to a model failed."
        return report.but(
            has_verdict=True,
            title="Trace",
            run_time=at,
            status_type="sync",
            status="failed" if has_failed else "complete",
            summary=reason,
            reason=reason,
        )

    def _by_our_clock(self, time: int, now: datetime) -> datetime:
        age = max(_microseconds(now) - time - self.clock_error, 0) * _MICROSECOND
        return now - min(age, _LONGEST_RUN)

    def _has_last_model_call_failed(self) -> bool:
        models = [each for each in self.calls.values() if not each.is_tool]
        return bool(models) and max(models, key=lambda each: each.end).has_failed

    def _distinct_calls(self) -> dict[str, Call]:
        """Two libraries may each trace one model call, the one's span inside the other's."""
        calls = {span_id: call for span_id, call in self.calls.items() if not call.is_counted}
        for span_id, inner in self.calls.items():
            outer = self.calls.get(inner.parent or "")
            if outer and inner.parent and not (inner.is_tool or outer.is_tool):
                calls.pop(inner.parent if inner.tokens else span_id, None)
        return calls

    def _bounded(self) -> Self:
        if len(self.calls) <= CALLS_KEPT:
            return self
        in_order = sorted((call.end, span_id) for span_id, call in self.calls.items())
        older, distinct = in_order[:-CALLS_KEPT], self._distinct_calls()
        gone = {span_id for _, span_id in older}
        # The span around a call that is added up stays, so that it is known if it comes again.
        wrappers = {self.calls[span_id].parent for span_id in gone} - distinct.keys()
        return self.but(
            calls={
                span_id: call.but(is_counted=True) if span_id in wrappers else call
                for span_id, call in self.calls.items()
                if span_id not in gone
            },
            older=self.older.adding([distinct[each] for _, each in older if each in distinct]),
            older_until=older[-1],
        )


def clock_error(spans: Sequence[Span], now: datetime) -> int:
    """Spans are sent as they end, so a request's newest shows the time on the sender's clock."""
    behind = _microseconds(now) - max(span.end for span in spans)
    return 0 if 0 <= behind <= _LONGEST_DELAY // _MICROSECOND else behind


def is_run(spans: Sequence[Span]) -> bool:
    """A library that traces HTTP makes a trace of each request that is sent outside a run."""
    return not all(span.is_plain_request and span.place == "root" for span in spans)


def _microseconds(instant: datetime) -> int:
    return (instant - _EPOCH) // _MICROSECOND
