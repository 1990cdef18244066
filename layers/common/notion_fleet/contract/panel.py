"""What a capability adds to the dashboard: panels, and the actions of their buttons.

Its `dashboard_panel.py` declares PANELS, and a template beside it draws each one's content.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.contract.worker import ReplyT, RequestT, Worker
from notion_fleet.runtime import Invocation

Values = Mapping[str, object]  # A template is filled with these.


class Ask(Protocol):
    def __call__(self, worker: Worker[RequestT, ReplyT], request: RequestT, /) -> ReplyT:
        """Gives the worker's reply to the operator. A refusal is raised as a FleetError."""


class Form(dict[str, str]):
    """The fields that a form sent. A missing field reads as empty."""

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
    # This form takes the change back. Its `do` names the action.
    undo: Mapping[str, str] | None = None
    secret: tuple[str, Values] | None = None  # This template and its values are shown only once.
    # It is set to show another page, by its path and query below /dashboard.
    next_page: str | None = None


Action = Callable[[Press], Done]


@dataclass(frozen=True)
class PanelRequest:
    ask: Ask
    invocation: Invocation
    agent_name: str | None  # It is set on an agent's page.
    limit: int  # A panel lists at most this many entries.


@dataclass(frozen=True)
class PanelContent:
    values: Values
    # This is the length of its whole list, so that the page can offer the rest.
    total: int | None = None
    needs_person: bool = False  # This puts the panel at the top.
    alarm: str | None = None  # This headline takes the place of "The fleet is healthy".


@dataclass(frozen=True)
class Shortcut:
    """A link under the first page's headline, in place of a panel."""

    text: str
    url: str | None
    delivery_id: str | None = None  # With no url, the dashboard shows this delivery's page.


@dataclass(frozen=True)
class Panel:
    name: str  # Addresses use this name.
    title: str
    # If it gives None, the panel is left out.
    gather: Callable[[PanelRequest], PanelContent | Shortcut | None]
    actions: Mapping[str, Action] = field(default_factory=dict)
    template: str = "dashboard_panel.html"
