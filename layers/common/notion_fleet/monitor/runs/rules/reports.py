"""A report: one thing that we were told about a run."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from notion_fleet.base.links import notion_id
from notion_fleet.base.masking import masked
from notion_fleet.base.text import clip, fold, one_line
from notion_fleet.base.times import minute_of
from notion_fleet.base.value import Value
from notion_fleet.fleet.titles import is_error_titled
from notion_fleet.monitor.runs.rules.status import StatusType, StatusValue, is_failure
from notion_fleet.monitor.runs.rules.usage import Usage
from notion_fleet.notion.content import PageRef

Failure = Literal["partial", "failed"]
# A run's words come from the first of these that it has. "page" is a digest written in Notion, and
# "worker" is one that an audit or the briefing wrote in the agent's name.
Source = Literal["digest", "page", "worker", "trace", "ping", "meter", "log"]

_NOTION_LINK = re.compile(
    r"https?://([\w-]+\.)*notion\.(so|com|site)/|[0-9a-f-]{32,36}$", re.IGNORECASE
)
_TASKS_KEPT = 10
_FLAGS_KEPT = 20
_FLAG_LENGTH = 300
_LINE_LENGTH = 200


class Client(Value):
    """The one client that a worker was run for."""

    id: str | None  # It is none if the client could not be looked up.
    name: str
    is_personal: bool = False  # A personal client's name is not shown.

    @property
    def public_name(self) -> str | None:
        return None if self.is_personal else self.name

    def is_same(self, other: "Client") -> bool:
        return self.id == other.id if self.id and other.id else fold(self.name) == fold(other.name)


class Work(Value):
    """The piece of an agent's work that was done."""

    digest_type: str | None = None
    client: Client | None = None
    is_scheduled: bool = True  # Work for one client may not be what the schedule asks for.
    # Several clients' reports are the parts of one run, and their overview ends it.
    role: Literal["whole", "part", "overview"] = "whole"

    def covers(self, client: Client | None) -> bool:
        """Says whether this speaks for that client. None stands for work with no client."""
        if self.client:
            return client is not None and self.client.is_same(client)
        return client is None or self.role != "overview"


class Report(Value):
    id: str
    source: Source
    at: datetime  # This is when it arrived, or when its page was made.
    began_at: datetime | None = None  # A meter or a trace says when the run began.
    # A log line, a span or a meter's count says nothing of how the run went.
    has_verdict: bool = True
    status: StatusValue | None = None  # It is none if a page has no readable status line.
    status_type: StatusType | None = None
    work: Work | None = None  # A ping cannot name its work, so it takes that of its run.
    run_time: datetime | None = None
    run_time_is_doubtful: bool = False
    states_day_only: bool = False
    is_imported: bool = False  # Its page is from before we watched.
    used_no_model: bool = False

    title: str = ""
    summary: str | None = None
    reason: str | None = None  # This says why the run failed or was partial.
    cause: str | None = None  # These words follow "its run of 08:00" in place of "failed".
    output: str | None = None
    exit_status: int | None = None
    is_heartbeat: bool = False
    flagged: tuple[str, ...] = ()  # These are the first few, shortened. The page has them all.
    flagged_count: int = 0
    urgent_count: int = 0  # The urgent flags come first.
    review_count: int = 0
    reviews_seen: tuple[str, ...] = ()  # An edit of the page raises only items not among these.
    escalation_count: int = 0
    tasks_created: int = 0
    delivery_id: str | None = None  # The outbox has the page under this id.
    page: PageRef | None = None

    metrics: dict[str, float] = Field(default_factory=dict)
    words_found: tuple[str, ...] = ()  # These failure words are in its whole summary.
    version: str | None = None
    task_ids: tuple[str, ...] = ()  # These are the pages that it says it created.
    meter_status: str | None = None  # This is in the platform's words.
    usage: Usage | None = None
    dollars_by_model: dict[str, float | None] = Field(default_factory=dict)  # None is unpriced.

    @property
    def failure(self) -> Failure | None:
        if not self.has_verdict:
            return None
        if self.status == "failed":
            return "failed"
        if self.title and is_error_titled(self.title) and not is_failure(self.status):
            return "partial" if self.status else "failed"
        # A report that does not say how the run went is not taken for a success.
        return "partial" if self.status in ("partial", None) else None

    @property
    def ends_run(self) -> bool:
        return self.has_verdict and not (self.work and self.work.role == "part")

    @property
    def is_agents_own(self) -> bool:
        return self.source in ("digest", "page")

    @property
    def data_time(self) -> datetime:
        """Its data is as old as this, so that a wrong clock cannot keep data fresh."""
        return min(self.run_time or self.at, self.at)

    @property
    def ran_at(self) -> datetime:
        """Gives the latest minute in which it can have run. A date stands for its whole day."""
        day = timedelta(days=1 if self.states_day_only else 0)
        return minute_of(min((self.run_time or self.at) + day, self.at))

    @property
    def known_at(self) -> datetime:
        """Notion gives only the minute of a page, so bad news counts as last in its minute."""
        if self.source == "page" and self.failure:
            return self.at + timedelta(seconds=59, microseconds=999_999)
        return self.at

    @property
    def brief(self) -> "Report":
        """Gives a copy without the parts that can be long."""
        is_long = self.output or self.flagged or self.reviews_seen or self.task_ids
        return self.but(output=None, flagged=(), reviews_seen=(), task_ids=()) if is_long else self


def kept_flags(flagged: Sequence[str]) -> tuple[str, ...]:
    return tuple(_kept(each, _FLAG_LENGTH) for each in flagged[:_FLAGS_KEPT])


def task_ids(links: Iterable[str | None]) -> tuple[str, ...]:
    """Gives the first few that are pages in Notion. No other link can be looked up."""
    in_notion = (link for link in links if link and _NOTION_LINK.match(link))
    return tuple(dict.fromkeys(filter(None, map(notion_id, in_notion))))[:_TASKS_KEPT]


def in_a_line(text: str) -> str | None:
    return _kept(text, _LINE_LENGTH) or None


def reason_from(summary: str, flagged: Sequence[str]) -> str | None:
    """A digest has no field for its reason, so agents put it in one of these."""
    return " — ".join(dict.fromkeys(filter(None, map(in_a_line, (summary, *flagged[:1]))))) or None


def _kept(text: str, length: int) -> str:
    """It is masked before it is cut, so that the cut splits no credential."""
    return clip(masked(one_line(text)[: 10 * length]), length)
