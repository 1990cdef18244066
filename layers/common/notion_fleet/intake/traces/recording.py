"""Recording each trace of a request as a run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from notion_fleet.base.errors import Forbidden
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.traces.records import StoredTrace
from notion_fleet.intake.traces.rules import Span, Trace, clock_error, is_run
from notion_fleet.monitor.runs.prices import price_warnings
from notion_fleet.monitor.runs.rules.attaching import Ids
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.runs.summaries import summary_keys
from notion_fleet.runtime import Invocation

_TRACES_AT_ONCE = 8  # Each takes a few of a transaction's 100 items.


def sender(invocation: Invocation) -> Agent:
    if invocation.caller is None:
        raise Forbidden("Send traces with the agent's own key: `notion-fleet keys create <agent>`.")
    return invocation.caller


def record_spans(invocation: Invocation, agent: Agent, spans: Sequence[Span]) -> int:
    """Gives the number of spans that came too late to count. Sending them all again is safe."""
    by_trace: dict[str, list[Span]] = defaultdict(list)
    for span in sorted(spans, key=lambda each: each.end):
        by_trace[span.trace_id].append(span)
    in_order, too_late = sorted(by_trace.items(), key=lambda each: each[1][-1].end), 0
    new = Trace(clock_error=clock_error(spans, invocation.now) if spans else 0)
    for first in range(0, len(in_order), _TRACES_AT_ONCE):
        some = dict(in_order[first : first + _TRACES_AT_ONCE])
        too_late += invocation.store.until_committed(partial(_commit, invocation, agent, some, new))
    return too_late


def _commit(
    invocation: Invocation, agent: Agent, traces: Mapping[str, Sequence[Span]], new: Trace
) -> int:
    keys = {trace_id: StoredTrace.at(agent.id, trace_id) for trace_id in traces}
    found = invocation.store.get_many([*keys.values(), *summary_keys(agent)])
    log, now = RunLog.read(invocation, agent, found), invocation.clock.now()
    changed, too_late = [], 0
    for trace_id, spans in traces.items():
        stored, ids = found[keys[trace_id]], _ids(trace_id)
        if stored is None:
            if log.run_with(ids):  # The ids of its spans have expired.
                too_late += len(spans)
                continue
            if not is_run(spans):
                continue
            stored = StoredTrace(agent_id=agent.id, trace_id=trace_id, heard_at=now, trace=new)
        too_late += sum(map(stored.trace.is_too_late, spans))
        trace = stored.trace.with_spans(spans)
        if trace != stored.trace:
            stored.trace, stored.heard_at = trace, now
            changed.append(stored)
            _report(log, trace.report(now), ids)
    if changed:
        log.commit(*changed)
    return too_late


def _report(log: RunLog, report: Report, ids: Ids) -> None:
    assert report.began_at
    if log.run_of_report(report, ids) is None:
        log.start("trace", report.began_at, ids)
    run = log.report(report, ids)
    if run.starts.get("trace") != report.began_at:  # Its first spans did not show its start.
        log.replace(run, run.but(starts=run.starts | {"trace": report.began_at}))
    if report.usage:
        log.invocation.warn(*price_warnings(report.usage, report.at, log.invocation.fleet))


def _ids(trace_id: str) -> Ids:
    return {"trace": trace_id}
