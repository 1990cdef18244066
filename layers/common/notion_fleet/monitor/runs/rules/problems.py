"""What opens a problem, and what closes it.

An incident is one failed or partial run, missed slot or timeout. It belongs to a piece of work (a
digest type, and perhaps one client) and stays open until a later good run of that work. The open
incidents of one kind and one piece of work are a problem.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Literal, Self

from notion_fleet.base.text import fingerprint, fold
from notion_fleet.base.times import minute_of
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.schedule import Slot
from notion_fleet.monitor.runs.rules.runs import ONE_RUN_WITHIN, Client, Failure, Run

ProblemKind = Literal[Failure, "missing", "timed_out"]

_KEPT_OF_A_KIND = 6  # for one piece of work; older open ones are counted in the oldest
_KEPT_IN_ALL = 300


class Incident(Value):
    kind: ProblemKind
    digest_type: str | None  # none if any of the agent's will do
    client: Client | None = None
    at: datetime  # the run, the slot or the start
    known_at: datetime  # when it could first be known
    ran_at: datetime  # a good run that ran before this is old news
    run_id: str | None = None
    slot: Slot | None = None
    awaits: Literal["audit", "digest"] | None = None  # the other part of its run
    began_at: datetime | None = None  # of a run that an id pairs with its start
    ping_id: str | None = None  # of the ping that ended its run; a later one is another run's
    times: int = 1  # the runs that it stands for; none if its run's other part is counted
    first_at: datetime | None = None  # of the earliest that it counts
    is_history: bool = False  # from before we watched, so it raises no alert
    closed_by: str | None = None  # a run's id
    source: str | None = None  # of one that the agent's platform reported
    cause: str | None = None  # and what it said

    @classmethod
    def of_run(cls, run: Run, kind: Failure, *, is_second_part: bool) -> Self:
        return cls(
            kind=kind,
            digest_type=run.digest_type,
            client=run.client,
            at=run.arrived_at,
            known_at=run.arrival_order[0],
            ran_at=run.ran_at,
            run_id=run.id,
            awaits=(None if is_second_part else "digest") if run.by_audit else "audit",
            began_at=run.began_at if run.start_id and run.start else None,
            ping_id=run.id if run.by_ping else None,
            is_history=run.origin == "imported",
        )

    @classmethod
    def of_slot(cls, slot: Slot) -> Self:
        return cls(
            kind="missing",
            digest_type=slot.digest_type,
            at=slot.at,
            known_at=slot.deadline,
            ran_at=slot.opens,
            slot=slot,
        )

    @property
    def id(self) -> str:
        return _short_id(self.group, self.at.timestamp())

    @property
    def problem_id(self) -> str:
        """Of a problem that begins with it."""
        return _short_id("problem", self.group, (self.first_at or self.at).timestamp())

    @property
    def group(self) -> tuple[str, str, str]:
        client = self.client and (self.client.id or fold(self.client.name))
        return self.kind, fold(self.digest_type or ""), client or self.source or ""

    @property
    def client_name(self) -> str | None:
        return self.client.name if self.client and not self.client.is_personal else None

    @property
    def is_silence(self) -> bool:
        return self.kind in ("missing", "timed_out")

    def is_closed_by(self, run: Run, agent: Agent, last_start: datetime | None) -> bool:
        if run.failure or not self.is_work_of(run, agent) or run.arrived_at <= self.known_at:
            return False
        if self.began_at and run.start_id and run.began_at < self.began_at:
            return False  # runs may overlap, and this is the older one
        return run.ran_at >= minute_of(self.ran_at) and not self.is_part_of(run, last_start)

    def is_work_of(self, run: Run, agent: Agent) -> bool:
        if not is_of_type(run.digest_type, self.digest_type, agent):
            return False
        if self.run_id is None:  # nothing says what it was about but the schedule
            return run.is_scheduled_work
        if run.is_overview:
            return self.client is None
        return run.client is None or (self.client is not None and self.client.is_same(run.client))

    def is_part_of(self, run: Run, last_start: datetime | None) -> bool:
        """Parts of one run take the worst status, so one cannot close the other's incident."""
        is_restarted = last_start is not None and self.at < last_start <= run.arrived_at
        is_soon = run.arrived_at - self.at <= ONE_RUN_WITHIN
        if run.by_ping:
            is_awaited = self.run_id is not None and self.ping_id in (None, run.id)
        else:
            is_awaited = self.awaits == ("audit" if run.by_audit else "digest")
        return is_awaited and is_soon and not is_restarted


@dataclass(frozen=True)
class Problem:
    incidents: Sequence[Incident]  # oldest first

    @property
    def id(self) -> str:
        return self.incidents[0].problem_id

    @property
    def last(self) -> Incident:
        return self.incidents[-1]

    @property
    def kind(self) -> ProblemKind:
        return self.last.kind

    @property
    def since(self) -> datetime:
        return self.incidents[0].first_at or self.incidents[0].at

    @property
    def times(self) -> int:
        return sum(each.times for each in self.incidents)


def is_of_type(digest_type: str | None, wanted: str | None, agent: Agent) -> bool:
    """A type that the agent no longer has could never be written, so any will do."""
    own = agent.digest_type(wanted) if wanted else None
    return own is None or fold(own) == fold(digest_type or agent.digest_types[0])


def grouped(incidents: Iterable[Incident]) -> list[Problem]:
    """Ordered by their latest incident, the newest last."""
    groups = defaultdict(list)
    for incident in sorted(incidents, key=lambda each: each.known_at):
        groups[incident.group].append(incident)
    return sorted(map(Problem, groups.values()), key=lambda problem: problem.last.known_at)


def bounded(incidents: Iterable[Incident]) -> tuple[Incident, ...]:
    """Closed ones are kept a while, since the page that closed them may yet be withdrawn."""
    kept: list[Incident] = []
    for group in grouped(incidents):
        older, recent = group.incidents[:-_KEPT_OF_A_KIND], group.incidents[-_KEPT_OF_A_KIND:]
        still_open = [each for each in older if not each.closed_by]
        kept += [*([_merged(still_open)] if still_open else []), *recent]
    kept.sort(key=lambda each: (each.closed_by is None, each.known_at))
    if excess := [each for each in kept[:-_KEPT_IN_ALL] if not each.closed_by]:
        # Too many clients to name, so it takes a run for them all.
        merged = (_merged(p.incidents) for p in grouped(e.but(client=None) for e in excess))
        return (*merged, *kept[-_KEPT_IN_ALL:])
    return tuple(kept[-_KEPT_IN_ALL:])


@lru_cache(maxsize=16_384)  # every health check asks for the same ones
def _short_id(*parts: object) -> str:
    return fingerprint(*parts)[:8]


def _merged(incidents: Sequence[Incident]) -> Incident:
    whole = Problem(incidents)
    return whole.last.but(times=whole.times, first_at=whole.since)
