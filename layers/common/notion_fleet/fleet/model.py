"""The fleet, as fleet.toml describes it."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self, TypeVar, cast
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    PrivateAttr,
    model_validator,
)

from notion_fleet.base.links import notion_id
from notion_fleet.base.settings import Amount, Count, Limits, Minutes, Section, Settings
from notion_fleet.base.text import bare, closest, fold, is_emoji, one_line
from notion_fleet.base.times import start_of
from notion_fleet.base.value import Value
from notion_fleet.fleet.metrics import Expectation, metric_name
from notion_fleet.fleet.schedule import Interval, Recurrence, Schedule, ZoneName
from notion_fleet.fleet.titles import digest_title, digest_type_in, is_alarm
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName, DigestDatabase

S = TypeVar("S", bound=Settings)

MOST_AGENTS = 10_000


def _emoji(text: str) -> str:
    if not is_emoji(text) or is_alarm(text):
        raise ValueError('must be one emoji, such as "📧", and neither ⚠️ nor ❌')
    return text


def _id(text: str) -> str:
    if found := notion_id(text):
        return found
    raise ValueError("is no Notion id; paste its link, or its 32 hex digits")


def _suspension(value: object) -> object:
    if isinstance(value, str | int) and not isinstance(value, bool):
        raise ValueError("must be true, false, or a date without quotes, such as 2027-03-01")
    return value


def _expectation(text: str) -> str:
    Expectation.read(text)
    return one_line(text)


def _database(text: str) -> str:
    """Gives one of our databases' names, or the id of any other."""
    names = {bare(word): name for name, each in LAYOUTS.items() for word in (name, each.title)}
    if found := names.get(bare(text)) or notion_id(text):
        return found
    raise ValueError(f"is no database; paste its link, or use one of {', '.join(LAYOUTS)}")


def _default_digest_type(name: str) -> str:
    """Gives the name as a title shows it, without an emoji before it or ERROR after it."""
    return digest_type_in(digest_title("🤖", name, date(2000, 1, 1), is_error=False)) or name


_one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value)

Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(one_line)]
Names = Annotated[tuple[Name, ...], _one_or_many]
ExpectationText = Annotated[str, AfterValidator(_expectation)]
MetricName = Annotated[str, AfterValidator(metric_name)]
DatabaseRef = Annotated[str, AfterValidator(_database)]
NotionId = Annotated[str, AfterValidator(_id)]


class Identity(Value):
    """The facts that `apply` remembers about an agent, which its entry does not state."""

    model_config = ConfigDict(extra="allow")  # The migration reads what a release left here.

    id: str
    scheduled_since: datetime | None = None
    added_at: datetime | None = None  # A name can be used again, and this is the latest time.
    # Older text is taken as personal, unless it says where it was written.
    personal_until: datetime | None = None
    has_personal_past: bool = False  # It took over a retired personal agent's name and totals.
    # Its entry in the stored fleet.toml cannot be read, so this agent is a placeholder.
    is_unreadable: bool = False


class Agent(Section):
    name: Name
    emoji: Annotated[str, AfterValidator(_emoji)] = "🤖"
    aliases: Names = ()
    digest_types: Annotated[Names, Field(min_length=1)]  # The default is the agent's name.
    database: DigestDatabase = "docs"
    schedule: Annotated[tuple[Recurrence, ...], _one_or_many] = ()
    every: Interval | None = None
    depends_on: Names = ()
    suspended: Annotated[bool | date, BeforeValidator(_suspension)] = False
    max_age_hours: Amount | None = None
    run_timeout_minutes: Count | None = None
    alert_after_failures: Annotated[int, Field(ge=1, le=1000)] = 1
    grace_minutes: Minutes | None = None
    early_minutes: Minutes | None = None
    expect: Annotated[tuple[ExpectationText, ...], _one_or_many, Field(max_length=20)] = ()
    failure_words: Annotated[Names, Field(max_length=50)] = ()
    ignore_metrics: Annotated[tuple[MetricName, ...], _one_or_many] = ()
    writes_to: Annotated[tuple[DatabaseRef, ...], _one_or_many, Field(max_length=5)] = ()
    credits_per_run: Annotated[float, Field(ge=0, le=1e6)] | None = None
    monthly_budget_dollars: Amount | None = None
    pause_over_budget: bool = False
    notion_agent_id: NotionId | None = None
    pause_in_notion: bool = False
    tools: Names | None = None
    worker: str | None = None
    worker_input: dict[str, JsonValue] = Field(default_factory=dict)
    run_on_schedule: bool = False

    @cached_property
    def identity(self) -> Identity:
        return Identity(id=fold(self.name))

    @property
    def id(self) -> str:
        """Its stored state and its keys are filed under this id, which a rename does not change."""
        return self.identity.id

    @property
    def is_personal(self) -> bool:
        return self.database == "home_docs"

    @property
    def is_scheduled(self) -> bool:
        return bool(self.schedule or self.every)

    @property
    def expects_digests(self) -> bool:
        """Says whether its entry asks for digests. Any other agent may be a job that only pings."""
        return bool(self.worker) or self.digest_types != (_default_digest_type(self.name),)

    def known_as(self, identity: Identity) -> Self:
        # The identity is not a field, so that fleet.toml cannot set it.
        return self.but(identity=identity)

    def digest_type(self, name: str) -> str | None:
        return next((each for each in self.digest_types if fold(each) == fold(name)), None)

    def scheduled_request(self) -> dict[str, object]:
        """Gives the request that makes its worker do this agent's whole run."""
        return {**self.worker_input, "agent_name": self.name, "apply": True}

    @model_validator(mode="before")
    @classmethod
    def _with_a_digest_type(cls, entry: object) -> object:
        name = entry.get("name") if isinstance(entry, dict) else None
        if not (isinstance(entry, dict) and isinstance(name, str)):
            return entry
        return {"digest_types": _default_digest_type(name), **entry}

    @model_validator(mode="after")
    def _has_what_its_switches_need(self) -> Self:
        if self.pause_over_budget and not self.monthly_budget_dollars:
            raise ValueError("sets pause_over_budget, so give it monthly_budget_dollars")
        if self.pause_in_notion and not self.notion_agent_id:
            raise ValueError("sets pause_in_notion, so give it a notion_agent_id")
        if self.every and self.schedule:
            raise ValueError("has both every and schedule; keep one")
        if self.run_on_schedule and not (self.worker and self.is_scheduled):
            raise ValueError("sets run_on_schedule, so give it a worker and a schedule")
        return self


class Fleet(Section):
    format: Literal[1] = 1
    zone: ZoneName = "America/Chicago"
    operator: NotionId | None = None
    agents: tuple[Agent, ...] = ()
    databases: dict[DatabaseName, NotionId] = Field(default_factory=dict)
    columns: dict[DatabaseName, dict[str, Name]] = Field(default_factory=dict)
    options: dict[DatabaseName, dict[str, Name]] = Field(default_factory=dict)

    model_config = ConfigDict(extra="allow")  # The extra keys are the capabilities' tables.
    _unreadable: str | None = PrivateAttr(None)
    _retired: tuple[Agent, ...] = PrivateAttr(())

    def settings(self, kind: type[S]) -> S:
        if kind not in self._settings:
            self._settings[kind] = kind.readable_part((self.model_extra or {}).get(kind.table))
        return cast(S, self._settings[kind])

    @property
    def unreadable(self) -> str | None:
        """Says what was wrong with the stored file, if only a part of it could be read."""
        return self._unreadable

    def read_in_part(self, why: str) -> Self:
        self._unreadable = why
        return self

    @property
    def retired(self) -> tuple[Agent, ...]:
        """Agents that were removed. They keep their history, costs and names."""
        return self._retired

    def remembering(self, retired: tuple[Agent, ...]) -> Self:
        self._retired = retired
        return self

    @property
    def limits(self) -> Limits:
        return self.settings(Limits)

    @property
    def tz(self) -> ZoneInfo:
        return ZoneInfo(self.zone)

    def find(self, name: str) -> Agent | None:
        return self._by_name.get(fold(name))

    def by_id(self, agent_id: str | None) -> Agent | None:
        return self._by_id.get(agent_id or "")

    def name_of(self, agent_id: str) -> str:
        agent = self.by_id(agent_id) or next((a for a in self.retired if a.id == agent_id), None)
        return agent.name if agent else agent_id

    def closest_names(self, name: str) -> str:
        return ", ".join(closest(name, (agent.name for agent in self.agents)))

    def author_of(self, title: str, database: DatabaseName) -> Agent | None:
        """Gives the agent whose digest has this title, or None if it is not a digest's title."""
        return self._by_digest_type.get((database, fold(digest_type_in(title) or "")))

    def upstream_of(self, agent: Agent) -> list[Agent]:
        return [self._by_name[fold(name)] for name in agent.depends_on]

    def agents_with(self, worker: str) -> list[Agent]:
        return [agent for agent in self.agents if agent.worker == worker]

    def schedule_of(self, agent: Agent, last_run_at: datetime | None = None) -> Schedule:
        """An agent with `every` is due that long after `last_run_at`."""
        own = (agent.early_minutes, agent.grace_minutes)
        early, grace = (None if each is None else timedelta(minutes=each) for each in own)
        windows = (self.limits.early, self.limits.grace, early, grace)
        anchor = last_run_at or agent.identity.scheduled_since or Schedule.anchor
        return Schedule(agent.schedule, self.tz, *windows, agent.every, anchor)

    def is_personal_text(
        self, agent_id: str, written_at: datetime, written_in: DigestDatabase | None
    ) -> bool:
        """Text is personal by where it was written, whatever has become of its agent."""
        if written_in:
            return written_in == "home_docs"
        agent = self.by_id(agent_id)
        until = agent.identity.personal_until if agent else None
        return agent is None or agent.is_personal or (until is not None and written_at <= until)

    def timeout_of(self, agent: Agent) -> timedelta:
        return timedelta(minutes=agent.run_timeout_minutes or self.limits.run_timeout_minutes)

    def resumes_at(self, agent: Agent) -> datetime | None:
        return start_of(agent.suspended, self.tz) if isinstance(agent.suspended, date) else None

    def is_suspended(self, agent: Agent, at: datetime) -> bool:
        resumes_at = self.resumes_at(agent)
        return at < resumes_at if resumes_at else agent.suspended is True

    def uses_notion(self, variables: Mapping[str, str]) -> bool:
        """Says whether any database is set, here or in a variable."""
        return bool(self.databases) or any(variables.get(db.variable) for db in LAYOUTS.values())

    @property
    def digest_databases(self) -> list[DigestDatabase]:
        return sorted({a.database for a in self.agents if not a.identity.is_unreadable})

    @cached_property
    def upstream_first(self) -> list[Agent]:
        graph = {a.name: [up.name for up in self.upstream_of(a)] for a in self.agents}
        return [self._by_name[fold(name)] for name in TopologicalSorter(graph).static_order()]

    def but(self, **changes: Any) -> Self:
        # A plain copy would keep the look-up tables of the old agents.
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        fields |= self.model_extra or {}
        return cast(Self, self.model_construct(**{**fields, **changes}))

    @cached_property
    def _settings(self) -> dict[type[Settings], Settings]:
        return {}

    @cached_property
    def _by_name(self) -> dict[str, Agent]:
        return {fold(name): a for a in self.agents for name in (a.name, *a.aliases)}

    @cached_property
    def _by_id(self) -> dict[str, Agent]:
        return {agent.id: agent for agent in self.agents}

    @cached_property
    def _by_digest_type(self) -> dict[tuple[DatabaseName, str], Agent]:
        return {(a.database, fold(each)): a for a in self.agents for each in a.digest_types}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(self.agents) > MOST_AGENTS:
            raise ValueError(f"a fleet has at most {MOST_AGENTS:,} agents; split this one")
        if problems := [*self._agent_problems(), *self._link_problems(), *self._column_problems()]:
            raise ValueError("\n".join(problems))
        try:
            _ = self.upstream_first
        except CycleError as error:
            circle = " → ".join(error.args[1])
            raise ValueError(f"depends_on goes in a circle ({circle}); remove one link") from None
        return self

    def _agent_problems(self) -> Iterator[str]:
        for agent in self.agents:
            at = f'agents["{agent.name}"]'
            for name in (agent.name, *agent.aliases):
                if self.find(name) is not agent:
                    yield f'{at}: another agent has the name or alias "{name}"; change one'
            for each in agent.digest_types:
                if self._by_digest_type[agent.database, fold(each)] is not agent:
                    yield f'{at}.digest_types: another agent writes "{each}"; change one'
            for each in filter(None, (line.digest_type for line in agent.schedule)):
                if not agent.digest_type(each):
                    yield f'{at}.schedule: "{each}" is not in its digest_types; add it there'
            for name in agent.depends_on:
                if not self.find(name):
                    yield (
                        f'{at}.depends_on: no agent is called "{name}"; '
                        f"the closest are {self.closest_names(name)}"
                    )

    def _link_problems(self) -> Iterator[str]:
        by_notion_id = {agent.notion_agent_id: agent for agent in self.agents}
        for agent in self.agents:
            if agent.notion_agent_id and by_notion_id[agent.notion_agent_id] is not agent:
                yield f'agents["{agent.name}"].notion_agent_id: another agent has it; change one'

    def _column_problems(self) -> Iterator[str]:
        for database, names in self.columns.items():
            roles = LAYOUTS[database].columns
            for role in names.keys() - roles.keys():
                yield f"columns.{database}.{role}: is no column; use one of {', '.join(roles)}"
