"""A step of the health check, and what each step is given."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from enum import IntEnum, auto

from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.channels.records import UnsentAlert
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.runs.overview import Overview, overview
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.notion.errors import NotionError
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.runtime import Invocation

_PASSING_FOR = timedelta(hours=1)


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
    """What could not be read, with the cause."""

    databases: dict[DatabaseName, str] = field(default_factory=dict)
    pages: dict[str, str] = field(default_factory=dict)  # by the id of their agent

    def hides(self, agent: Agent) -> bool:
        return agent.database in self.databases or agent.id in self.pages

    def may_hide(self, health: Health) -> bool:
        """Whether a page that we cannot read may be the run that the agent seems to lack."""
        agent, latest = health.agent, health.summary.latest
        main = latest.main if latest else None
        writes_pages = main.source == "page" if main else agent.expects_digests
        return agent.id in self.pages or (writes_pages and agent.database in self.databases)


@dataclass
class HealthCheck:
    """What each capability's step is given."""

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

    @property
    def seen(self) -> Overview:
        self._seen = self._seen or overview(self.invocation, self.last_check)
        return self._seen

    def guarded(self, subject: str, step: Callable[[], None]) -> None:
        """The alerts matter more than any step, so its fault becomes one of them."""
        try:
            step()
        except Exception as error:
            cause = self.invocation.log_fault("Step failed", error)
            self.faults[f"The check of {subject}"] = f"The check of {subject} failed. {cause}"

    def alert(self, *news: News, is_urgent: bool = False) -> UnsentAlert:
        """One-off news. Commit it with the record that says so, and this check sends it once."""
        return UnsentAlert.of(Alert.of(news, is_urgent=is_urgent), self.invocation.now)

    def refresh_overview(self) -> None:
        """After a step has changed how an agent stands."""
        self._seen = None

    @contextmanager
    def using(self, database: DatabaseName) -> Iterator[None]:
        """Reports a failure of Notion that needs a person. Any other may pass, for a while."""
        failing_since, now = self.last_check.failing_since, self.invocation.now
        since = failing_since.pop(database, now)
        try:
            yield
        except NotionError as error:
            in_use = set(self.invocation.databases_in_use)
            is_outage = bool(in_use) and in_use <= self.notion_errors.keys()  # and told as that
            failing_since[database] = since = now if is_outage else since
            if error.needs_person or now - since >= _PASSING_FOR:
                self.notion_errors[database] = str(error)
            elif cause := self.last_check.notion_errors.get(database):
                self.notion_errors[database] = cause  # not known to be mended
