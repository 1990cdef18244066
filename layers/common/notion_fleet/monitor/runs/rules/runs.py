"""One run of an agent."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from notion_fleet.base.text import clip, fold, one_line
from notion_fleet.base.times import minute_of
from notion_fleet.base.value import Value
from notion_fleet.fleet.titles import is_error_titled
from notion_fleet.monitor.runs.rules.status import StatusType, StatusValue, is_failure, severity
from notion_fleet.monitor.runs.rules.usage import Usage
from notion_fleet.notion.content import PageRef
from notion_fleet.notion.layouts import DigestDatabase

Failure = Literal["partial", "failed"]
Origin = Literal["worker", "typed", "imported"]

ONE_RUN_WITHIN = timedelta(hours=1)
_FLAGS_KEPT = 20
_FLAG_LENGTH = 300
_LINE_LENGTH = 200
_OF_THE_WORK = (
    *("digest_type", "client", "is_scheduled_work", "is_overview"),
    *("run_time", "states_day_only"),
)


class Start(Value):
    """The calls to start-agent-run that no digest has followed yet."""

    times: tuple[datetime, ...]
    ids: dict[str, datetime] = Field(default_factory=dict)  # of those that a ping gave one
    pinged: tuple[datetime, ...] = ()  # those that were pings, which show an agent nothing
    timed_out: int = 0  # how many of them have
    notice: str | None = None  # what the last one was told of degraded data

    @property
    def last(self) -> datetime:
        return self.times[-1]

    @property
    def shown_at(self) -> datetime | None:
        """When the agent was last given its handoffs and answers."""
        return max((at for at in self.times if at not in self.pinged), default=None)


class Client(Value):
    """The one client that a worker was run for."""

    id: str | None  # none if it could not be looked up
    name: str
    is_personal: bool = False  # so its name is not shown

    def is_same(self, other: "Client") -> bool:
        return self.id == other.id if self.id and other.id else fold(self.name) == fold(other.name)


class Run(Value):
    id: str
    agent_id: str
    origin: Origin
    arrived_at: datetime
    run_time: datetime | None
    run_time_is_doubtful: bool = False  # its page states one that is unreadable, or took a guess
    states_day_only: bool = False  # its run time is a date
    digest_type: str | None = None
    client: Client | None = None
    is_scheduled_work: bool = True  # a run for one client may not be
    is_overview: bool = False  # of reports that are each a run, and answer for their own clients
    written_in: DigestDatabase | None = None
    title: str
    status_type: StatusType | None
    status: StatusValue | None  # none if the page has no readable status line
    is_heartbeat: bool = False
    by_ping: bool = False  # so it has no page
    is_exit: bool = False  # a ping that only says how the run of the digest before it ended
    start_id: str | None = None  # of the start that it ends, where runs may overlap
    output: str | None = None  # the end of a failed ping's
    by_audit: bool = False  # an audit wrote it in the agent's name
    delivery_id: str | None = None  # where its page is looked up, if a worker wrote it
    page: PageRef | None = None
    start: Start | None = None
    noticed_at: datetime | None = None  # when its status was read from its page
    flagged: tuple[str, ...] = ()  # the first few, shortened; the page has them all
    flagged_count: int = 0
    urgent_count: int = 0  # of those, which come first
    summary: str | None = None  # in a line
    reason: str | None = None  # why it failed or was partial, in a line
    review_count: int = 0
    reviews_seen: tuple[str, ...] = ()  # of a typed page, so that an edit raises only new ones
    escalation_count: int = 0
    tasks_created: int = 0
    usage: Usage | None = None

    @property
    def failure(self) -> Failure | None:
        if self.status == "failed":
            return "failed"
        if is_error_titled(self.title) and not is_failure(self.status):
            return "partial" if self.status else "failed"
        # A run that does not say how it went is not taken for a success.
        return "partial" if self.status in ("partial", None) else None

    @property
    def began_at(self) -> datetime:
        return self.start.last if self.start else self.arrived_at

    @property
    def brief(self) -> "Run":
        """As a summary keeps it, without the parts that can be long."""
        return self.but(output=None, flagged=(), reviews_seen=())

    @property
    def data_time(self) -> datetime:
        """How old its data is counts from here, so that a wrong clock cannot keep data fresh."""
        return min(self.run_time or self.arrived_at, self.arrived_at)

    @property
    def ran_at(self) -> datetime:
        """When it ran at the latest, to the minute. A date stands for its whole day."""
        day = timedelta(days=1 if self.states_day_only else 0)
        return minute_of(min((self.run_time or self.arrived_at) + day, self.arrived_at))

    @property
    def arrival_order(self) -> tuple[datetime, int]:
        """Notion gives only the minute of a typed page. Within that minute, bad news is last."""
        if self.origin != "worker" and self.failure:
            return self.arrived_at + timedelta(seconds=59, microseconds=999_999), self._severity
        return self.arrived_at, self._severity

    def concludes(self, before: "Run") -> bool:
        """An agent's own digest and its audit, with no new start between them, are one run."""
        is_soon = self.arrived_at - before.arrived_at <= ONE_RUN_WITHIN
        return (self.is_exit or self.by_audit != before.by_audit) and self.start is None and is_soon

    def after(self, before: "Run") -> "Run":
        """A wrapper's ping, from a job that has just written its digest, is of that same work."""
        ending = self.but(is_exit=True)
        if not (self.by_ping and not before.by_ping and ending.concludes(before)):
            return self
        return ending.but(**{name: getattr(before, name) for name in _OF_THE_WORK})

    def is_overview_of(self, before: "Run") -> bool:
        is_soon = self.arrived_at - before.arrived_at <= ONE_RUN_WITHIN
        return self.is_overview and not before.is_scheduled_work and is_soon

    @property
    def _severity(self) -> int:
        return severity(self.failure or self.status)


def separate_runs(runs: Sequence[Run]) -> list[Run]:
    """The first digest of each run, from one agent's digests in order."""
    firsts: list[Run] = []
    for run in runs:
        reports = []
        while firsts and run.is_overview_of(firsts[-1]):
            reports.append(firsts.pop())
        if reports:
            firsts.append(reports[-1])
        elif not (firsts and run.concludes(firsts[-1])):
            firsts.append(run)
    return firsts


def kept_flags(flagged: Sequence[str]) -> tuple[str, ...]:
    return tuple(clip(one_line(each), _FLAG_LENGTH) for each in flagged[:_FLAGS_KEPT])


def in_a_line(text: str) -> str | None:
    return clip(one_line(text), _LINE_LENGTH) or None


def reason_from(summary: str, flagged: Sequence[str]) -> str | None:
    """A digest has no field for its reason, so agents put it in one of these."""
    return " — ".join(dict.fromkeys(filter(None, map(in_a_line, (summary, *flagged[:1]))))) or None
