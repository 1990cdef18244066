"""A step of the health check, and what each step is given."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from enum import IntEnum, auto
from functools import cached_property
from typing import Self

from notion_fleet.base.text import fingerprint
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.channels.records import UnsentAlert
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.runs.overview import Overview, overview, with_upstream
from notion_fleet.monitor.runs.records import HealthCheckState, Wake
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.notion.errors import NotionError
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.runtime import Invocation

_PASSING_FOR = timedelta(hours=1)
_SMALL_FLEET = 50  # One call reads so many summaries, so leaving some out would save nothing.


class Phase(IntEnum):
    """Steps run phase by phase. Those of one phase must not depend on each other's order."""

    MIGRATE = auto()  # Converts what an earlier release stored.
    READ_PAGES = auto()  # Finds the digests that were written in Notion.
    DEADLINES = auto()  # Stores the slots that were missed and the runs that timed out.
    GATHER = auto()  # Asks other services what they know of runs.
    JUDGE = auto()  # Opens problems, and may pause an agent.
    SYNC = auto()  # Takes a person's edits from Notion, and shows there how things stand.
    ENFORCE = auto()  # Acts on the pauses that the earlier phases made.
    ALERT = auto()  # Prepares what the operator is told.


@dataclass(frozen=True)
class Step:
    phase: Phase
    subject: str  # An alert about its failure says "The check of <subject> failed."
    run: Callable[["HealthCheck"], None]


@dataclass
class Unread:
    """The sources that could not be read, with the cause."""

    databases: dict[DatabaseName, str] = field(default_factory=dict)
    pages: dict[str, str] = field(default_factory=dict)  # These are by the id of their agent.
    is_at_once: bool = False  # Notion was not asked, so a health check will know more.

    @classmethod
    def everything(cls, invocation: Invocation) -> Self:
        """Use this for a judgement that is made without asking Notion."""
        return cls(dict.fromkeys(invocation.databases_in_use, "It was not asked."), is_at_once=True)

    def hides(self, agent: Agent) -> bool:
        return agent.database in self.databases or agent.id in self.pages

    def may_hide(self, health: Health) -> bool:
        """Says whether a page that we cannot read may be the run that the agent seems to lack."""
        agent, latest = health.agent, health.summary.latest
        main = latest.main if latest else None
        # One that uses the API may fall back on a page. That is worth a look, but no long wait.
        sources = ("page", "digest") if self.is_at_once else ("page",)
        writes_pages = main.source in sources if main else agent.expects_digests
        return agent.id in self.pages or (writes_pages and agent.database in self.databases)


def has_unstored_changes(health: Health, seen: Overview, unread: Unread) -> bool:
    """Says whether time has changed the summary in a way that is certain, and not yet stored."""
    if health.fault or unread.may_hide(health):
        return False
    stored, summary = seen.as_stored[health.agent.id], health.summary
    return not stored.slots or stored.incidents != summary.incidents or bool(summary.unstored_runs)


@dataclass
class HealthCheck:
    """Each capability's step is given this."""

    invocation: Invocation
    last_check: HealthCheckState
    unread: Unread = field(default_factory=Unread)
    # A step adds each database that it cannot use.
    notion_errors: dict[DatabaseName, str] = field(default_factory=dict)
    # A step adds anything else that the operator must hear of, by its subject.
    faults: dict[str, str] = field(default_factory=dict)
    # A step adds each earlier fault whose subject no longer exists, and so has not recovered.
    gone: set[str] = field(default_factory=set)
    _seen: Overview | None = None
    _first_seen: Overview | None = None

    @property
    def seen(self) -> Overview:
        """Says how the agents stand. In a large fleet, those that rest are left out."""
        self._seen = self._seen or overview(self.invocation, self.last_check, self.awake_agents())
        self._first_seen = self._first_seen or self._seen
        return self._seen

    @property
    def first_seen(self) -> Overview:
        return self._first_seen or self.seen

    @property
    def everyone(self) -> Overview:
        """Use this in a step that needs the resting agents too."""
        return self.seen if self._judges_all else overview(self.invocation, self.last_check)

    @cached_property
    def occasion(self) -> str | None:
        """Every agent is judged when this changes. It is None if the fleet is small."""
        fleet = self.invocation.fleet
        if len(fleet.agents) <= _SMALL_FLEET:
            return None
        return fingerprint(self.invocation.today, fleet.model_dump_json(exclude_defaults=True))

    @property
    def _judges_all(self) -> bool:
        return self.occasion is None or self.occasion != self.last_check.judged_all_for

    def awake_agents(self) -> Sequence[Agent]:
        invocation = self.invocation
        if self._judges_all:
            return invocation.fleet.agents
        wakes = invocation.store.query(Wake.until(invocation.now))
        return with_upstream(invocation.fleet, (wake.agent_id for wake in wakes))

    def guarded(self, subject: str, step: Callable[[], None]) -> None:
        """The alerts matter more than any step, so its fault becomes one of them."""
        try:
            step()
        except Exception as error:
            cause = self.invocation.log_fault("Step failed", error)
            self.faults[f"The check of {subject}"] = f"The check of {subject} failed. {cause}"

    def alert(self, *news: News, is_urgent: bool = False) -> UnsentAlert:
        """Makes an alert of one-off news. Commit it with its record, and it is sent once."""
        return UnsentAlert.of(Alert.of(news, is_urgent=is_urgent), self.invocation.now)

    def refresh_overview(self) -> None:
        """Call this after a step has changed how an agent stands."""
        self._seen = None

    @contextmanager
    def using(self, database: DatabaseName) -> Iterator[None]:
        """Reports a failure of Notion that needs a person. Any other may pass, for a while."""
        failing_since, now = self.last_check.failing_since, self.invocation.now
        since = min(failing_since.pop(database, now), now)
        try:
            yield
        except NotionError as error:
            in_use = set(self.invocation.databases_in_use)
            is_outage = bool(in_use) and in_use <= self.notion_errors.keys()
            failing_since[database] = since = now if is_outage else since
            if error.needs_person or now - since >= _PASSING_FOR:
                self.notion_errors[database] = str(error)
            elif cause := self.last_check.notion_errors.get(database):
                self.notion_errors[database] = cause  # It is not known to be mended.
