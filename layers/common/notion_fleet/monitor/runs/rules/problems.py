"""What opens a problem, and what closes it.

An incident is one bad run or missed slot. It belongs to a piece of work, and stays open until a
later good run of that work. The open incidents of one kind and one piece of work are a problem.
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
from notion_fleet.monitor.runs.rules.reports import Client, Failure, Work
from notion_fleet.monitor.runs.rules.runs import Result, RunKey

ProblemKind = Literal[Failure, "missing", "timed_out", "suspect"]

PAUSED_IN_NOTION = "Notion's pause"  # An incident with this topic is about the agent.
_KEPT_OF_A_KIND = 6  # Older open incidents of the same work are merged into one.
_KEPT_IN_ALL = 300


class Incident(Value):
    kind: ProblemKind
    digest_type: str | None = None  # With none, a run of any of the agent's types closes it.
    client: Client | None = None
    at: datetime
    known_at: datetime  # Only a run that ends after this can close it.
    ran_at: datetime  # A good run with older data than this closes nothing.
    started_at: datetime | None = None  # Nor does one that was started before this.
    run: RunKey | None = None
    slot: Slot | None = None
    times: int = 1  # It stands for this many incidents, from `first_at` to `at`.
    first_at: datetime | None = None
    is_history: bool = False  # It is from before we watched, so it raises no alert.
    closed_by: str | None = None  # This is a run's id.
    topic: str | None = None  # It is about this, such as a pause in Notion, and not about a run.
    cause: str | None = None
    wanted: str | None = None  # A suspect run should have shown this.
    is_learned: bool = False  # The agent's earlier runs set what is wanted, and not fleet.toml.
    is_tentative: bool = False  # A report of the same run that is on its way may disprove it.

    @classmethod
    def of_result(cls, result: Result) -> Self:
        """It keeps those of the result's fields, and of its work's, that it has too."""
        return cls.model_validate({"kind": result.outcome, **dict(result.work), **dict(result)})

    @classmethod
    def of_slot(cls, slot: Slot) -> Self:
        times = {"at": slot.at, "known_at": slot.deadline, "ran_at": slot.opens}
        return cls(kind="missing", digest_type=slot.digest_type, slot=slot, **times)

    @property
    def id(self) -> str:
        return _short_id(self.group, self.at.timestamp())

    @property
    def since(self) -> datetime:
        return self.first_at or self.at

    @property
    def problem_id(self) -> str:
        """Gives the id of a problem that begins with this incident."""
        return _short_id("problem", self.group, self.since.timestamp())

    @property
    def group(self) -> tuple[str, str, str]:
        client = self.client and (self.client.id or fold(self.client.name))
        return self.kind, fold(self.digest_type or ""), client or self.topic or ""

    @property
    def is_silence(self) -> bool:
        return self.kind in ("missing", "timed_out")

    def is_of(self, run_id: str) -> bool:
        return self.run is not None and self.run.id == run_id

    def is_closed_by(self, result: Result, agent: Agent) -> bool:
        if not result.is_good or self.kind == "suspect":
            return False
        if self.kind == "timed_out" and result.was_overdue:  # A late end answers for itself alone.
            return self.is_of(result.run.id)
        is_older = self.started_at and result.started_at and result.started_at < self.started_at
        is_later = result.known_at > self.known_at and result.ran_at >= minute_of(self.ran_at)
        is_another = not self.is_of(result.run.id)
        return is_later and is_another and not is_older and self.is_work_of(result.work, agent)

    def is_work_of(self, work: Work, agent: Agent) -> bool:
        """If no report names its client, only the schedule says what it was about."""
        is_unreported = self.is_silence or self.cause or self.run is None
        is_covered = work.is_scheduled if is_unreported else work.covers(self.client)
        return is_covered and is_of_type(work.digest_type, self.digest_type, agent)


@dataclass(frozen=True)
class Problem:
    incidents: Sequence[Incident]  # The oldest is first.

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
        return self.incidents[0].since

    @property
    def times(self) -> int:
        return sum(each.times for each in self.incidents)


def judged(
    incidents: Sequence[Incident], run_id: str, results: Sequence[Result], agent: Agent
) -> tuple[Incident, ...]:
    """Makes that run's incidents anew, and closes what `results` make up for."""
    # Only a run with normal metrics closes a doubt. A merged incident also stands for other runs.
    doubts = [each for each in incidents if each.kind == "suspect"]
    rest = (e for e in incidents if e.kind != "suspect" and (e.times > 1 or not e.is_of(run_id)))
    kept = [each.but(closed_by=None) if each.closed_by == run_id else each for each in rest]
    if bad := [each for each in results if each.run.id == run_id and each.outcome != "success"]:
        kept = [*bounded([*kept, *(_continuing(each, incidents, agent) for each in bad)])]
    for result in sorted(results, key=lambda each: each.known_at):
        for place, each in enumerate(kept):
            if not each.closed_by and each.is_closed_by(result, agent):
                kept[place] = each.but(closed_by=result.run.id)
    return (*kept, *doubts)


def is_of_type(digest_type: str | None, wanted: str | None, agent: Agent) -> bool:
    """A type that the agent no longer has could never be written, so any will do."""
    own = agent.digest_type(wanted) if wanted else None
    return own is None or fold(own) == fold(digest_type or agent.digest_types[0])


def grouped(incidents: Iterable[Incident]) -> list[Problem]:
    """Orders the problems by their latest incident, the newest last."""
    groups = defaultdict(list)
    for incident in sorted(incidents, key=lambda each: each.known_at):
        groups[incident.group].append(incident)
    return sorted(map(Problem, groups.values()), key=lambda problem: problem.last.known_at)


def bounded(incidents: Iterable[Incident]) -> tuple[Incident, ...]:
    """Closed ones are kept a while, since the run that closed them may yet turn out bad."""
    kept: list[Incident] = []
    for group in grouped(incidents):
        closed = [each for each in group.incidents if each.closed_by]
        still_open = [each for each in group.incidents if not each.closed_by]
        older, recent = still_open[:-_KEPT_OF_A_KIND], still_open[-_KEPT_OF_A_KIND:]
        kept += [*([_merged(older)] if older else []), *recent, *closed[-_KEPT_OF_A_KIND:]]
    kept.sort(key=lambda each: (each.closed_by is None, each.known_at))
    if excess := [each for each in kept[:-_KEPT_IN_ALL] if not each.closed_by]:
        # There are too many clients to name, so it takes a run for them all to close these.
        merged = (_merged(p.incidents) for p in grouped(e.but(client=None) for e in excess))
        return (*merged, *kept[-_KEPT_IN_ALL:])
    return tuple(kept[-_KEPT_IN_ALL:])


def _continuing(result: Result, earlier: Sequence[Incident], agent: Agent) -> Incident:
    """It stays in the problem that it prolongs or restates, so that this is not told twice.

    A ping, a digest and a renamed agent each have another name for an agent's only work.
    """
    new, has_one_type = Incident.of_result(result), len(agent.digest_types) == 1
    for each in (each for each in earlier if not each.closed_by):
        same = new.but(digest_type=each.digest_type) if has_one_type else new
        if same.group == each.group:
            is_restated = each.run == new.run and each.times == 1 and each.since != new.at
            new = same.but(first_at=each.since) if is_restated else same
    return new


@lru_cache(maxsize=16_384)  # Every health check asks for the same ones.
def _short_id(*parts: object) -> str:
    return fingerprint(*parts)[:8]


def _merged(incidents: Sequence[Incident]) -> Incident:
    whole = Problem(incidents)
    return whole.last.but(times=whole.times, first_at=whole.since)
