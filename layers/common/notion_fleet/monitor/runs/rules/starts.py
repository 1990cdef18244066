"""The starts that wait for a digest: noting one, ending it, and opening it again."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from notion_fleet.base.times import minute_of
from notion_fleet.monitor.runs.rules.runs import Run, Start
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary

_STARTS_KEPT = 100


def with_start(
    summary: AgentRunSummary, now: datetime, start_id: str | None, *, by_ping: bool
) -> AgentRunSummary:
    start = summary.start or Start(times=())
    overdue, waiting = start.times[: start.timed_out][-1:], start.times[start.timed_out :]
    times = (*overdue, *waiting[:1], *waiting[1:][-_STARTS_KEPT:], now)
    ids = {each: at for each, at in start.ids.items() if at in times}
    start = Start(
        times=times,
        ids=ids | ({start_id: now} if start_id else {}),
        pinged=(*(at for at in start.pinged if at in times), *[now] * by_ping),
        timed_out=len(overdue),
    )
    calls_start = summary.calls_start or not by_ping
    return summary.but(start=start, last_started_at=now, refused_at=None, calls_start=calls_start)


def ending_its_start(summary: AgentRunSummary, run: Run) -> tuple[AgentRunSummary, Run]:
    start = summary.start or Start(times=())
    overdue = start.times[: start.timed_out]
    others = [at for each, at in start.ids.items() if run.start_id not in (None, each)]
    apart = set(others).difference(overdue)  # another run's, which is still going
    ended = tuple(at for at in start.times if minute_of(at) <= run.arrived_at and at not in apart)
    if not ended:
        return summary, run
    rest = tuple(at for at in start.times if at not in ended)
    timed_out = sum(at in overdue for at in rest)
    # A page that was found late may have been in time after all.
    incidents = tuple(
        each
        for each in summary.incidents
        if not (each.kind == "timed_out" and each.at in ended and run.arrived_at <= each.known_at)
    )
    left = start.but(times=rest, timed_out=timed_out) if rest else None
    kept = sorted({ended[-1], start.but(times=ended).shown_at or ended[-1]})
    own = Start(times=tuple(kept), pinged=tuple(at for at in kept if at in start.pinged))
    return summary.but(start=left, incidents=incidents), run.but(start=own)


def with_start_of(
    summary: AgentRunSummary, withdrawn: Run, rest: Sequence[Run], timeout: timedelta
) -> AgentRunSummary:
    """A start that only a withdrawn run had ended in time is open again."""
    later = summary.start or Start(times=())
    if withdrawn.start is None or later.timed_out:
        return summary
    began = withdrawn.start.last
    is_in_time = withdrawn.arrived_at <= began + timeout
    if not is_in_time or any(run.arrived_at >= minute_of(began) for run in rest):
        return summary
    pinged = (*withdrawn.start.pinged, *later.pinged)
    return summary.but(start=later.but(times=(began, *later.times), pinged=pinged))
