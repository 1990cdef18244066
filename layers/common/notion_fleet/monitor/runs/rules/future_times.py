"""Putting right a summary that was stored while the clock was ahead."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from notion_fleet.base.times import INSTANT, day_of
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Slots
from notion_fleet.monitor.runs.rules.totals import Totals

# Two machines' clocks can differ by this much, and neither is wrong.
CLOCK_SLACK = timedelta(minutes=5)


def without_future(
    summary: AgentRunSummary, fleet: Fleet, agent: Agent, now: datetime
) -> AgentRunSummary:
    """What time alone did is undone and judged again. What a run reported stands, as of now."""
    slots = summary.slots
    if slots is None or not any(at > now + CLOCK_SLACK for at in _times(summary, slots)):
        return summary
    summary = _without_timeouts(_without_misses(summary, slots, fleet, agent, now), fleet, now)
    just_now = now - CLOCK_SLACK

    def mended(at: datetime | None) -> datetime | None:
        return just_now if at and at > now else at

    def as_of_now(run: Run | None) -> Run | None:
        return run and run.but(
            opened_at=mended(run.opened_at),
            starts={by: mended(at) for by, at in run.starts.items()},
            reports=tuple(each.but(at=mended(each.at)) for each in run.reports),
        )

    times = ("at", "known_at", "ran_at", "started_at", "first_at")
    return summary.but(
        incidents=tuple(
            e.but(**{t: mended(getattr(e, t)) for t in times}) for e in summary.incidents
        ),
        open_runs=tuple(map(as_of_now, summary.open_runs)),
        latest=as_of_now(summary.latest),
        last_scheduled=as_of_now(summary.last_scheduled),
        last_success_at=mended(summary.last_success_at),
        handoffs_seen_until=mended(summary.handoffs_seen_until),
        refused_at=mended(summary.refused_at),
        has_future_misses=True,
    )


def _times(summary: AgentRunSummary, slots: Slots) -> Iterator[datetime]:
    yield slots.until
    yield from (each.known_at for each in summary.incidents)
    yield from (each.opened_at for each in summary.open_runs)
    if summary.latest:
        yield summary.latest.last_heard_at


def _without_misses(
    summary: AgentRunSummary, slots: Slots, fleet: Fleet, agent: Agent, now: datetime
) -> AgentRunSummary:
    """The slots since the last run are counted again. An earlier miss was real, and is kept."""
    ran_at = summary.latest.last_heard_at if summary.latest else slots.since
    settled = min(max(ran_at, agent.identity.scheduled_since or ran_at), now)
    until, due, incidents = min(slots.until, now), [s for s in slots.due if s.at <= now], []
    for each in summary.incidents:
        if each.kind != "missing" or each.known_at <= now:
            incidents.append(each)
        elif each.since > settled:
            until = min(until, each.since - INSTANT)
        else:
            first = fleet.schedule_of(agent).expected_at(each.since)[0]
            first, until = first.but(digest_type=each.digest_type), min(until, settled)
            if first.deadline > now:
                due.append(first)
            else:
                incidents.append(each.of_slot(first))
    last = summary.latest_scheduled
    return summary.but(
        incidents=tuple(incidents),
        slots=Slots(
            since=min(slots.since, now),
            until=until,
            ran_until=ran_at if ran_at > now else slots.ran_until,
            due=tuple(slot for slot in due if slot.at <= until),
            # The last run may have come early for a slot that is now ahead again.
            early=tuple(last.results()) if last and ran_at <= now else (),
            met={run_id: met for run_id, met in slots.met.items() if met[-1].at <= until},
        ),
    )


def _without_timeouts(summary: AgentRunSummary, fleet: Fleet, now: datetime) -> AgentRunSummary:
    for run in (each for each in summary.open_runs if (each.timed_out_at or now) > now):
        assert summary.slots
        slots = summary.slots
        met = dict(slots.met)
        for slot in (freed := met.pop(run.id, ())):
            summary = summary.adding(day_of(slot.at, fleet.tz), Totals(slots_met=-1))
        summary = summary.adding(run.counted_on or now.date(), Totals(timed_out=-1)).but(
            slots=slots.but(met=met, due=(*freed, *slots.due)),
            open_runs=tuple(r.but(timed_out_at=None) if r is run else r for r in summary.open_runs),
            unstored_runs=tuple(each for each in summary.unstored_runs if each.id != run.id),
        )
    timeouts = [each for each in summary.incidents if each.kind == "timed_out"]
    unreal = [each for each in timeouts if each.known_at > now]
    return summary.but(incidents=tuple(each for each in summary.incidents if each not in unreal))
