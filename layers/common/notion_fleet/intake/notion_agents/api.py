"""Notion's API for Custom Agents, a beta. No other module knows its routes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Self, TypeVar
from uuid import UUID

from pydantic import ValidationError

from notion_fleet.base.errors import AwsRefused, FleetError, Unavailable
from notion_fleet.base.value import Value
from notion_fleet.intake.notion_agents.rules.models import NotionAgent, Session
from notion_fleet.notion.api import Json, NotionApi
from notion_fleet.notion.errors import NotionError, NotionForbidden
from notion_fleet.runtime import Invocation

V = TypeVar("V", bound=Value)

# A personal access token, or that of a connection which may edit the agents.
TOKEN = "NOTION_AGENTS_TOKEN"

_PAGE_SIZE = 100
_AROUND_A_RUN = timedelta(hours=1)


class Unknown(FleetError):
    """Notion gave no answer, and the message says why."""

    def __init__(self, message: str, *, may_pass: bool = False) -> None:
        super().__init__(message)
        self.may_pass = may_pass


@dataclass(frozen=True)
class AgentsApi:
    api: NotionApi

    @classmethod
    def of(cls, invocation: Invocation, seconds: float) -> Self:
        try:
            token = invocation.runtime.secret(TOKEN)
        except (AwsRefused, Unavailable) as error:
            raise Unknown(str(error), may_pass=isinstance(error, Unavailable)) from None
        if not token:
            raise Unknown(f"The secret {TOKEN} holds no token.")
        return cls(replace(invocation.notion.api.within(seconds), token=lambda: token))

    def all_agents(self) -> list[NotionAgent]:
        custom = {"property": "agent_type", "string": {"equals": "custom_agent"}}
        return self._agents({"filter": custom})

    def agents(self, ids: Sequence[str]) -> dict[str, NotionAgent]:
        found: list[NotionAgent] = []
        for start in range(0, len(ids), _PAGE_SIZE):
            some = ids[start : start + _PAGE_SIZE]
            any_of = [{"property": "id", "id": {"equals": str(UUID(each))}} for each in some]
            found += self._agents({"filter": {"or": any_of}, "include_deleted": True})
        return {each.id: each for each in found}

    def sessions(self, agent_ids: Sequence[str], since: datetime) -> Iterator[list[Session]]:
        """Yields pages of the sessions that have changed since then, the oldest change first."""
        wanted: list[Json] = [
            {"property": "updated_at", "timestamp": {"on_or_after": since.isoformat()}}
        ]
        if len(agent_ids) <= _PAGE_SIZE:  # Notion does not take a longer list.
            each_id = ({"equals": str(UUID(each))} for each in agent_ids)
            wanted.append({"or": [{"property": "agent_id", "string": it} for it in each_id]})
        order = [{"property": "updated_at", "direction": "ascending"}]
        return self._pages(Session, "sessions/query", {"filter": {"and": wanted}, "sorts": order})

    def hides_sessions(self, agent: NotionAgent) -> bool:
        """Notion silently omits the sessions that a token may not read, which looks like no runs.

        This makes one call if the agent is said to have run.
        """
        if not isinstance(agent.last_run_at, datetime):
            return agent.last_run_at is not None
        return not any(self.sessions([agent.id], agent.last_run_at - _AROUND_A_RUN))

    def set_enabled(self, agent_id: str, *, enabled: bool) -> None:
        self._call(
            "PATCH", f"agents/{UUID(agent_id)}", {"status": "active" if enabled else "disabled"}
        )

    def _agents(self, body: Json) -> list[NotionAgent]:
        return [each for page in self._pages(NotionAgent, "agents/query", body) for each in page]

    def _pages(self, kind: type[V], path: str, body: Json) -> Iterator[list[V]]:
        body = {**body, "page_size": _PAGE_SIZE}
        while True:
            answer = self._call("POST", path, body)
            try:
                page = [kind.model_validate(each) for each in answer["results"]]
                cursor = answer["next_cursor"] if answer["has_more"] else None
            except (ValidationError, LookupError, TypeError):
                raise Unknown(f"Notion's answer to {path} has a form that is new to us.") from None
            yield page
            if cursor is None:
                return
            body["start_cursor"] = cursor

    def _call(self, method: str, path: str, body: Json) -> Json:
        try:
            return self.api.call(method, path, body)
        except NotionForbidden:
            raise Unknown(f"Notion answered 403: the user of {TOKEN} may not do this.") from None
        except NotionError as error:
            raise Unknown(str(error), may_pass=not error.needs_person) from None
