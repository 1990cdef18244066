"""A worker's declaration. Routes, OpenAPI, MCP tools and CLI help all come from it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Generic, Protocol, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from typing_extensions import TypeVar

from notion_fleet.base.text import one_line
from notion_fleet.contract.fields import OwnName
from notion_fleet.contract.request import Input
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.runtime import Invocation

Instant = Annotated[datetime, AfterValidator(lambda instant: instant.replace(microsecond=0))]


class RunRequest(Input):
    """The request of a worker that can do an agent's whole run, with no model."""

    agent_name: OwnName = ""
    apply: bool = Field(False, description="Make the changes and write the agent's digest.")


class Output(BaseModel):
    """A reply, or an object inside one."""

    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)


class Answer(Output):
    success: bool = True
    warnings: list[str] = Field([], description="What was wrong but did not stop the work.")


class Queueable(Answer):
    """The reply of a worker that writes to Notion."""

    queued: bool = Field(False, description="Saved; Notion gets it later. Do not send it again.")


RequestT = TypeVar("RequestT", bound=Input, default=Any)
ReplyT = TypeVar("ReplyT", bound=Answer, default=Any)


@dataclass(frozen=True)
class Worker(Generic[RequestT, ReplyT]):
    run: Callable[[RequestT, Invocation], ReplyT]
    for_agents: bool = True  # If it is false, only the operator's key may call the worker.
    read_only: bool = False
    started_by_handoffs: bool = True  # A handoff to an agent that it runs starts it.
    instruction: str = ""  # `notion-fleet instructions` puts this in an agent's prompt.
    # Says whether the agent writes its own digest first, so that this is only part of its run.
    follows_digest: Callable[[Fleet, Agent], bool] = lambda fleet, agent: False

    @property
    def name(self) -> str:
        return self.run.__name__.replace("_", "-")

    @property
    def description(self) -> str:
        """Gives the docstring, which is written for a model that pays for every word."""
        return one_line(self.run.__doc__ or "")

    @property
    def request(self) -> type[RequestT]:
        return cast(type[RequestT], self.run.__annotations__["request"])

    @property
    def reply(self) -> type[ReplyT]:
        return cast(type[ReplyT], self.run.__annotations__["return"])

    @property
    def does_a_run(self) -> bool:
        """Says whether it can be an agent's `worker` in fleet.toml."""
        return issubclass(self.request, RunRequest)


class _Declaring(Protocol):
    def __call__(
        self, run: Callable[[RequestT, Invocation], ReplyT], /
    ) -> Worker[RequestT, ReplyT]: ...


def worker(**options: Any) -> _Declaring:
    return partial(Worker, **options)
