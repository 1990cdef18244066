"""What a capability adds to the dashboard: panels, and the actions of their buttons.

Its `dashboard_panel.py` declares PANELS, and a template beside it draws each one's content.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.contract.worker import ReplyT, RequestT, Worker
from notion_fleet.runtime import Invocation

Values = Mapping[str, object]  # for a template


class Ask(Protocol):
    def __call__(self, worker: Worker[RequestT, ReplyT], request: RequestT, /) -> ReplyT:
        """The worker's reply to the operator. A refusal is raised as a FleetError."""


class Form(dict[str, str]):
    """What a form sent. A field that is missing reads as empty."""

    def __missing__(self, name: str) -> str:
        return ""


class BadField(InvalidRequest):
    """The page shows this beside the field, and keeps what was typed."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


class OutOfDate(InvalidRequest):
    """The form was drawn from a state that has changed since, so nothing was done."""


@dataclass(frozen=True)
class Press:
    """One press of a button."""

    form: Form
    ask: Ask
    invocation: Invocation


@dataclass(frozen=True)
class Done:
    notice: str
    undo: Mapping[str, str] | None = None  # the form that takes it back; `do` names its action
    secret: tuple[str, Values] | None = None  # a template and its values, to be shown once
    next_page: str | None = None  # its path and query below /dashboard, if it is another


Action = Callable[[Press], Done]


@dataclass(frozen=True)
class PanelRequest:
    ask: Ask
    invocation: Invocation
    agent_name: str | None  # set on an agent's page
    limit: int  # the most entries to list


@dataclass(frozen=True)
class PanelContent:
    values: Values
    total: int | None = None  # the length of its list, so that the page can offer the rest
    needs_person: bool = False  # puts it at the top
    alarm: str | None = None  # a headline that takes the place of "The fleet is healthy"


@dataclass(frozen=True)
class Shortcut:
    """A link under the first page's headline, in place of a panel."""

    text: str
    url: str | None
    delivery_id: str | None = None  # With no url, the dashboard shows this delivery's page.


@dataclass(frozen=True)
class Panel:
    name: str  # used in addresses
    title: str
    gather: Callable[[PanelRequest], PanelContent | Shortcut | None]  # none leaves it out
    actions: Mapping[str, Action] = field(default_factory=dict)
    template: str = "dashboard_panel.html"
