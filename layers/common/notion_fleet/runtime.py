"""The one wiring point: a container's clients and caches, and what one invocation gets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import cache

import httpx
from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics

from notion_fleet.base import cold_start
from notion_fleet.base.clock import Clock, Deadline
from notion_fleet.base.errors import (
    AwsRefused,
    Forbidden,
    InvalidFleet,
    InvalidRequest,
    NotSetUp,
    Unauthorized,
    Unavailable,
)
from notion_fleet.base.observability import failure_details
from notion_fleet.base.platform import AwsPlatform, Platform
from notion_fleet.base.proxy import EnvironmentTransport
from notion_fleet.base.store.table import Store
from notion_fleet.base.text import quoted
from notion_fleet.base.times import day_of
from notion_fleet.fleet.file import default_fleet_text, parse_fleet
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.fleet.salvage import salvage
from notion_fleet.notion.api import NotionApi
from notion_fleet.notion.errors import NotionBlocked, NotionUnavailable
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.notion.pace import Pace
from notion_fleet.notion.schema_cache import SchemaCache
from notion_fleet.notion.workspace import Workspace

NOTION_URL = "https://api.notion.com"
SEND_ALERTS = "send-alerts"
OPERATOR = "#operator"  # No agent can have this id.

_SECRET_CACHE = timedelta(minutes=4)  # This is shorter than the time between two delivery runs.
_SECONDS_KEPT_FOR_THE_TABLE = 2


@dataclass
class Runtime:
    """The clients and caches that live as long as their container."""

    platform: Platform = field(default_factory=AwsPlatform)
    transport: Callable[[], httpx.BaseTransport] = field(
        default_factory=lambda: cache(EnvironmentTransport)
    )
    clock: Clock = field(default_factory=Clock)
    log: Logger = field(default_factory=lambda: Logger(service="notion-fleet"))
    flush: Callable[[EphemeralMetrics], None] = EphemeralMetrics.flush_metrics

    def __post_init__(self) -> None:
        self.forget()
        cold_start.end()

    def forget(self) -> None:
        self._schemas: dict[str, str] = {}
        self._fleet: tuple[datetime, str | None, Fleet] | None = None
        self._secrets: dict[str, tuple[datetime, str]] = {}

    def expire_fleet(self) -> None:
        """Makes the next invocation ask the table whether the fleet has changed."""
        if cached := self._fleet:
            self._fleet = (datetime.min.replace(tzinfo=UTC), *cached[1:])

    @property
    def variables(self) -> Mapping[str, str]:
        return self.platform.variables

    def store(self, seconds: float) -> Store:
        deadline = Deadline.after(seconds, self.clock)
        return Store(self.platform.table(deadline), deadline)

    def begin(self, seconds: float, agent_id: str | None = None) -> "Invocation":
        """`agent_id` is the agent whose key was shown. The operator and schedules have none."""
        store, now = self.store(seconds), self.clock.now()
        fleet = self._fleet_in_force(store, now)
        if agent_id and not fleet.by_id(agent_id):  # The agent may have been added a moment ago.
            self.expire_fleet()
            fleet = self._fleet_in_force(store, now)
        caller = fleet.by_id(agent_id)
        if agent_id and caller is None:
            raise Unauthorized("This key's agent is no longer in the fleet.")
        api = NotionApi(
            base_url=self.variables.get("NOTION_BASE_URL") or NOTION_URL,
            token=self._notion_token,
            transport=self.transport,
            deadline=store.deadline.sooner_by(_SECONDS_KEPT_FOR_THE_TABLE),
        )
        notion = Workspace(api, SchemaCache(store, self._schemas), fleet, self.variables, now)
        return Invocation(self, store.deadline, now, fleet, caller, store, notion)

    def start_job(self, worker: str, body: object, requested_by: str | None = None) -> None:
        """Starts a worker with minutes to run, and does not wait for it.

        `requested_by` is an agent's id or OPERATOR if it continues a request; none if scheduled.
        """
        self.platform.start(worker, {"job": body, "requested_by": requested_by})

    def secret(self, name: str) -> str:
        """Gives "" for anything but a plain token, since httpx would quote it in an error."""
        now, cached = self.clock.now(), self._secrets.get(name)
        if cached and abs(now - cached[0]) < _SECRET_CACHE:
            return cached[1]
        token = self.platform.secret(name).strip()
        if not (token and token.isascii() and token.isprintable()):
            return ""
        self._secrets[name] = (now, token)
        return token

    def _fleet_in_force(self, store: Store, now: datetime) -> Fleet:
        cached = self._fleet
        if cached and abs(now - cached[0]) < self.platform.fleet_cache:
            return cached[2]
        # The item grows with the fleet, so it is parsed only when its revision is new.
        item = store.table.get(AppliedFleet.at())
        revision = item.revision if item else None
        if cached and cached[1] == revision:
            fleet = cached[2]
        else:
            fleet = fleet_of(AppliedFleet.from_item(item) if item else None)
        self._fleet = (now, revision, fleet)
        return fleet

    def _notion_token(self) -> str:
        try:
            token = self.secret("NOTION_TOKEN")
        except AwsRefused as error:
            raise NotionBlocked(
                f"The Notion token cannot be read: {error} "
                "The operator must allow it on the stack's secret."
            ) from error.__cause__
        except Unavailable as error:
            raise NotionUnavailable(
                "The Notion token could not be read from its secret."
            ) from error.__cause__
        if not token:
            raise NotionBlocked(
                "NOTION_TOKEN is not set, or holds more than a token. Put the token alone in it."
            )
        return token


def fleet_of(applied: AppliedFleet | None) -> Fleet:
    if applied is None:
        return _default_fleet()
    try:
        fleet = parse_fleet(applied.text, applied.identities)
    except InvalidFleet as error:
        fleet = salvage(applied.text, applied.identities, str(error))
    return fleet.remembering(tuple(each.as_agent() for each in applied.retired))


@cache
def _default_fleet() -> Fleet:
    return parse_fleet(default_fleet_text())


@dataclass
class Invocation:
    """Everything that one request or job works with."""

    runtime: Runtime
    deadline: Deadline
    now: datetime
    fleet: Fleet
    caller: Agent | None  # This is None for the operator.
    store: Store
    notion: Workspace
    is_scheduled: bool = False  # The job dispatcher started it.
    # Starts this request anew as a job, and says whether it could. None in a job.
    go_on_as_job: Callable[[], bool] | None = None
    starts_alerts: bool = True  # False in the functions that raise the alerts themselves.
    warnings: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def clock(self) -> Clock:
        return self.runtime.clock

    @property
    def today(self) -> date:
        return day_of(self.now, self.fleet.tz)

    @property
    def databases_in_use(self) -> list[DigestDatabase]:
        """Gives the digest databases that are set. A fleet without Notion has none."""
        return [name for name in self.fleet.digest_databases if self.notion.has(name)]

    @property
    def uses_notion(self) -> bool:
        return self.fleet.uses_notion(self.runtime.variables)

    def with_notion_for(self, seconds: float) -> "Invocation":
        """Gives the same invocation, with a deadline of its own for Notion."""
        return replace(self, notion=self.notion.within(seconds))

    def in_background(self) -> "Invocation":
        """Gives the same invocation, with its Notion calls slowed to leave room for requests."""
        api = replace(self.notion.api, pace=Pace(self.store))
        return replace(self, notion=replace(self.notion, api=api))

    def start_alerts(self, agent_id: str) -> None:
        """Has the operator told of a change to the agent's problems, and does not wait for that."""
        try:
            if self.starts_alerts:
                self.runtime.platform.start(SEND_ALERTS, {"agent_ids": [agent_id]})
        except Exception as error:  # The change is saved, so the next health check tells of it.
            self.runtime.log.warning("Alerts not started", extra=failure_details(error))

    def warn(self, *warnings: str) -> None:
        self.warnings += warnings

    def count(self, metric: str, number: int = 1) -> None:
        self.counts[metric] = self.counts.get(metric, 0) + number

    def agent(self, name: str, field: str = "agent_name") -> Agent:
        if agent := self.fleet.find(name):
            return agent
        raise InvalidRequest(
            f"{field}: no agent is called {quoted(name)}. "
            f"The closest are {self.fleet.closest_names(name)}."
        )

    def acting_as(self, name: str, field: str = "agent_name") -> Agent:
        """Gives the agent that the caller may act as. An empty name means the key's own agent."""
        agent = self.agent(name, field) if name else self.caller
        if agent is None:
            raise InvalidRequest(f"{field}: is required; add it.")
        if self.caller and self.caller.id != agent.id:
            raise Forbidden(f"{field}: this key acts only as {self.caller.name}; send that name.")
        if agent.identity.is_unreadable:
            raise NotSetUp(f"{agent.name} cannot act. {self.fleet.unreadable}")
        return agent

    def may_read(self, agent_id: str, at: datetime, written_in: DigestDatabase | None) -> bool:
        """Personal text is for the operator and for personal agents."""
        caller = self.caller
        if caller is None or (caller.is_personal and not caller.identity.is_unreadable):
            return True
        return not self.fleet.is_personal_text(agent_id, at, written_in)

    def log_fault(self, what: str, error: Exception) -> str:
        """Logs a fault that does not stop the work, and gives a message for the operator."""
        self.runtime.log.error(what, extra=failure_details(error))
        self.count("Failures")
        return f"notion-fleet met a fault of its own ({type(error).__name__}); see the logs."
