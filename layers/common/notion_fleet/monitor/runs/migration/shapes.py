"""Format 1's records as format 2's. A run of format 1 is what is now a report."""

import json
from datetime import datetime
from typing import Any

from pydantic import Field

from notion_fleet.base.store.record import Item, Record
from notion_fleet.base.text import fingerprint
from notion_fleet.base.times import day_of
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.schedule import Slot
from notion_fleet.fleet.titles import digest_type_in
from notion_fleet.monitor.runs.rules.problems import Incident
from notion_fleet.monitor.runs.rules.reports import Report, Source, Work
from notion_fleet.monitor.runs.rules.runs import Result, Run, RunKey, Starter
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Slots
from notion_fleet.monitor.runs.rules.totals import Totals

Json = dict[str, Any]
instant = datetime.fromisoformat


class OldSummary(Record):
    pk, sk = "AGENTS", "{agent_id}"
    agent_id: str
    standing: Json = Field(default_factory=dict)
    last_delivery_id: str | None = None


class Converted(Value):
    """The moment of a summary's conversion. Anything later in format 1 is an old function's."""

    at: datetime
    last_run_at: datetime | None
    tracked_since: datetime


def run_of(item: Item) -> Run:
    return _run(json.loads(item.json)["run"])


def summary_of(old: OldSummary | None, fleet: Fleet, agent: Agent, now: datetime) -> Json:
    """Gives the fields of a StoredRunSummary."""
    missed_slot = (agent.identity.model_extra or {}).get("missed_slot")
    if old is None and not missed_slot:
        return {"agent_id": agent.id}
    was = old.standing if old else {}
    latest = _run(was["latest"]) if was.get("latest") else None
    as_they_were = ["last_success_at", "refused_at", "handoffs_seen_until", "calls_start"]
    as_they_were += ["acknowledgement", "reports_usage"]
    summary = AgentRunSummary(
        **{name: was[name] for name in as_they_were if name in was},
        pauses=(was["pause"],) if was.get("pause") else (),
        latest=latest,
        last_scheduled=_run(was["last_scheduled"]) if was.get("last_scheduled") else None,
        page_runs=tuple(map(_run, was.get("proofs", ()))),
        incidents=_incidents(was.get("incidents", ())),
    )
    if was.get("tracked_since"):
        slots = Slots(
            since=was["tracked_since"],
            until=was["slots_until"],
            due=was["due"],
            early=tuple(map(_early, was["unclaimed"])),
            met={run_id: (slot,) for run_id, slot in was["met_by_pages"].items()},
        )
        summary = summary.but(slots=slots)
    else:
        failures = was.get("consecutive_failures", 0)
        summary = _first_tracked(summary, fleet, agent, failures, missed_slot, now)
    assert summary.slots
    last_run_at = latest.key.at if latest else None
    return {
        "agent_id": agent.id,
        "summary": _with_starts(summary, was.get("start"), fleet, agent),
        "last_delivery_id": old.last_delivery_id if old else None,
        "converted": Converted(at=now, last_run_at=last_run_at, tracked_since=summary.slots.since),
    }


def waiting_starts(start: Json | None) -> list[tuple[Starter, datetime, str | None]]:
    """Gives who sent each start that has not timed out, when, and with which `rid`."""
    times = start["times"][start.get("timed_out", 0) :] if start else []
    rids = {at: rid for rid, at in (start or {}).get("ids", {}).items()}
    # One digest ended all that had no `rid`, so they are one run.
    kept = [*(at for at in times if at in rids), *[at for at in times if at not in rids][-1:]]
    return [(_starter(start, at), instant(at), rids.get(at)) for at in kept if start]


def told_of(state: Record) -> tuple[dict[str, Json], list[Json]]:
    """Gives what the operator had been told of each agent, by its id, and of notion-fleet."""
    told: dict[str, str] = (state.model_extra or {}).get("told", {})
    agents, conditions = {}, []
    for subject, value in told.items():
        kind, _, name = subject.partition("#")
        told_at = told.get(f"told-at#{subject}")
        if kind == "problems":
            ids = set(value.split())
            agents[name] = {"ids": ids - {"open"}, "is_down": "open" in ids, "told_at": told_at}
        elif kind == "agent":  # Release 06df42a kept only the agent's state.
            agents[name] = {"is_down": True, "of_kind": value}
        elif kind != "told-at":
            conditions.append({"kind": kind, "name": name, "told_at": told_at})
    return agents, conditions


def forget_told(state: Record) -> None:
    (state.model_extra or {}).pop("told", None)


def _run(old: Json) -> Run:
    source: Source = "digest" if old["origin"] == "worker" else "page"
    source = "ping" if old.get("by_ping") else "worker" if old.get("by_audit") else source
    work = Work(
        digest_type=old.get("digest_type"),
        client=old.get("client"),
        is_scheduled=old.get("is_scheduled_work", True),
        role="overview" if old.get("is_overview") else "whole",
    )
    report = Report(
        **{name: old[name] for name in old.keys() & Report.model_fields.keys()},
        source=source,
        at=old["arrived_at"],
        work=None if old.get("is_exit") else work,
        is_imported=old["origin"] == "imported",
        used_no_model=source == "worker",
    )
    start = old.get("start")
    return Run(
        id=report.id,
        agent_id=old["agent_id"],
        opened_at=report.at,
        stored_at=report.at,
        ids={"rid": old["start_id"]} if old.get("start_id") else {},
        starts={_starter(start, start["times"][-1]): start["times"][-1]} if start else {},
        reports=(report,),
        slot_type=work.digest_type,
        written_in=old.get("written_in"),
    )


def _starter(start: Json, at: str) -> Starter:
    return "ping" if at in start.get("pinged", ()) else "agent"


def _incidents(old: list[Json]) -> tuple[Incident, ...]:
    incidents: list[Incident] = []
    for each in old:
        incident = Incident(
            **{name: each[name] for name in each.keys() & Incident.model_fields.keys()},
            run=RunKey(instant(each["at"]), each["run_id"]) if each.get("run_id") else None,
            started_at=each.get("began_at"),
            topic=each.get("source"),
        )
        # An incident with no count was the second part of a run that the first part counted.
        is_counted = any(e.group == incident.group and not e.closed_by for e in incidents)
        incidents.append(incident if incident.times or is_counted else incident.but(times=1))
    return tuple(incidents)


def _early(old: Json) -> Result:
    return Result(
        run=RunKey(instant(old["arrived_at"]), old["id"]),
        work=Work(digest_type=old["digest_type"]),
        outcome=old["failure"] or "success",
        at=old["arrived_at"],
        began_at=old["began_at"],
        known_at=old["arrived_at"],
        ran_at=old["ran_at"],
        may_be_withdrawn=old["origin"] != "worker",
    )


def _with_starts(
    summary: AgentRunSummary, start: Json | None, fleet: Fleet, agent: Agent
) -> AgentRunSummary:
    if not start:
        return summary
    assert summary.slots
    slots, timeout = summary.slots, fleet.timeout_of(agent)

    def run(by: Starter, at: datetime, rid: str | None) -> Run:
        return Run(
            id=fingerprint(agent.id, at),
            agent_id=agent.id,
            opened_at=at,
            ids={"rid": rid} if rid else {},
            starts={by: at},
            briefed_at=at if by == "agent" else None,
            notice=start.get("notice"),
            slot_type=next((s.digest_type for s in slots.due if s.opens <= at <= s.deadline), None),
            written_in=agent.database,
            counted_on=day_of(at, fleet.tz),
        )

    rids = {at: rid for rid, at in start.get("ids", {}).items()}
    overdue = start["times"][: start.get("timed_out", 0)]
    hung = {instant(at): run(_starter(start, at), instant(at), rids.get(at)) for at in overdue}
    hung = {at: r.but(timed_out_at=at + timeout, stored_at=at + timeout) for at, r in hung.items()}
    runs = [*hung.values(), *(run(*each) for each in waiting_starts(start))]
    for each in runs:
        summary = summary.adding(day_of(each.opened_at, fleet.tz), Totals.of_run(each, fleet.tz))
    due = tuple(s for s in slots.due if not any(s.opens <= at <= s.deadline for at in hung))
    return summary.but(
        open_runs=tuple(runs),
        unstored_runs=tuple(hung.values()),
        slots=slots.but(due=due),
        incidents=tuple(
            each.but(run=hung[each.at].key)
            if each.kind == "timed_out" and each.at in hung
            else each
            for each in summary.incidents
        ),
    )


def _first_tracked(
    summary: AgentRunSummary,
    fleet: Fleet,
    agent: Agent,
    failures: int,
    missed_slot: str | None,
    now: datetime,
) -> AgentRunSummary:
    """Release 06df42a stored no slots or incidents, so they are worked out from its latest run."""
    latest, limits = summary.latest, fleet.limits
    accounted_for = latest.arrived_at + limits.early if latest else None
    since = max(filter(None, (accounted_for, agent.identity.scheduled_since)), default=now)
    incidents = []
    if latest and latest.main and latest.failure:
        digest_type = agent.digest_type(digest_type_in(latest.main.title) or "")
        failure = Incident.of_result(latest.results()[-1]).but(digest_type=digest_type)
        # It did not store which client an audit was for.
        run = None if latest.main.source == "worker" else failure.run
        incidents.append(failure.but(run=run, times=max(failures, 1)))
    if missed_slot and (at := instant(missed_slot)) > (accounted_for or at - limits.early):
        opens, deadline = at - limits.early, at + limits.grace
        slot = Slot(at=at, digest_type=None, opens=opens, deadline=deadline, cycle_began=opens)
        incidents.append(Incident.of_slot(slot))
    return summary.but(
        slots=Slots(since=since, until=since),
        incidents=tuple(incidents),
        page_runs=(latest,) if latest and latest.is_only_a_page else (),
    )
