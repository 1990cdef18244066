"""Putting right a summary that was stored while the clock was ahead."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Slots

# Two machines' clocks can differ by this much, and neither is wrong.
CLOCK_SLACK = timedelta(minutes=5)
_INSTANT = timedelta(microseconds=1)


def without_future(
    summary: AgentRunSummary, scheduled_since: datetime | None, now: datetime
) -> AgentRunSummary:
    """What time alone did is undone and judged again. What a run reported stands, as of now."""
    limit, slots = now + CLOCK_SLACK, summary.slots
    if slots is None or not any(at > limit for at in _times(summary, slots)):
        return summary
    just_now = now - CLOCK_SLACK
    ran_at = summary.latest.last_heard_at if summary.latest else slots.since
    settled = min(max(ran_at, scheduled_since or ran_at), just_now)
    until, incidents = min(slots.until, just_now), []
    for each in summary.incidents:
        if each.known_at <= limit:
            incidents.append(each)
        elif each.kind == "missing":
            until = min(until, max(each.since - _INSTANT, settled))
            if each.since < settled:  # Its first slot was really missed.
                first = {"at": each.since, "known_at": settled, "ran_at": each.since}
                incidents.append(each.but(**first, times=1, slot=None))
        elif each.kind != "timed_out":
            times = dict.fromkeys(("at", "known_at", "ran_at"), just_now)
            incidents.append(each.but(**times, started_at=None, first_at=min(each.since, just_now)))

    def mended(run: Run | None) -> Run | None:
        return run and _as_of(run, limit, just_now)

    return summary.but(
        slots=Slots(
            since=min(slots.since, just_now),
            until=until,
            ran_until=ran_at if ran_at > limit else slots.ran_until,
            due=tuple(slot for slot in slots.due if slot.at <= until),
            early=tuple(each for each in slots.early if each.known_at <= limit),
        ),
        incidents=tuple(incidents),
        open_runs=tuple(map(mended, summary.open_runs)),
        latest=mended(summary.latest),
        last_scheduled=mended(summary.last_scheduled),
        last_success_at=summary.last_success_at and min(summary.last_success_at, just_now),
        handoffs_seen_until=summary.handoffs_seen_until
        and min(summary.handoffs_seen_until, just_now),
        refused_at=None,
        has_future_misses=True,
    )


def _times(summary: AgentRunSummary, slots: Slots) -> Iterator[datetime]:
    yield slots.until
    yield from (each.known_at for each in summary.incidents)
    yield from (each.opened_at for each in summary.open_runs)
    if summary.latest:
        yield summary.latest.last_heard_at


def _as_of(run: Run, limit: datetime, instead: datetime) -> Run:
    def mended(at: datetime) -> datetime:
        return instead if at > limit else at

    deadline = run.timed_out_at
    return run.but(
        opened_at=mended(run.opened_at),
        starts={by: mended(at) for by, at in run.starts.items()},
        reports=tuple(each.but(at=mended(each.at)) for each in run.reports),
        timed_out_at=None if deadline and deadline > limit else deadline,
    )
