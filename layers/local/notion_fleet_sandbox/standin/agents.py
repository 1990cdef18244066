"""Custom Agents and their sessions, and the controls that a test has over them."""

from collections.abc import Callable
from datetime import datetime
from typing import Any
from uuid import uuid4

from notion_fleet_sandbox.standin.model import Json


class Agents:
    """Each agent is kept as the API shows it. A keyword replaces the field of that name."""

    def __init__(self, now: Callable[[], datetime]) -> None:
        self._now = now
        self.by_id: dict[str, Json] = {}
        self.sessions: dict[str, Json] = {}
        self.read_only: set[str] = set()  # The token's user may only view these agents.

    def add(self, name: str, **fields: Any) -> str:
        agent = {
            "object": "agent",
            "id": str(uuid4()),
            "agent_type": "custom_agent",
            "name": name,
            "description": None,
            "instructions_page_id": None,
            "icon": None,
            "model": {"mode": "auto"},
            "connections": [],
            "status": "active",
            "pause_reason": None,
            "created_by": None,
            "agent_version": None,
            "created_time": self._timestamp(),
            "last_edited_time": self._timestamp(),
            "last_run_at": None,
            "credit_limit": "hidden",
            "triggers": [],
            **fields,
        }
        self.by_id[agent["id"]] = agent
        return str(agent["id"])

    def pause(self, agent_id: str, reason: str) -> None:
        self.change(agent_id, status="disabled", pause_reason=reason)

    def change(self, agent_id: str, **fields: Any) -> None:
        self.by_id[agent_id].update(fields, last_edited_time=self._timestamp())

    def run(self, agent_id: str, status: str = "in_progress", **fields: Any) -> str:
        """A trigger starts a session."""
        session = {
            "object": "session",
            "id": str(uuid4()),
            "agent_id": agent_id,
            "title": "Scheduled run",
            "status": status,
            "created_by": {"id": agent_id, "type": "bot"},
            "agent_version": None,
            "models": {"type": "auto"},
            "created_at": self._timestamp(),
            "updated_at": self._timestamp(),
            **fields,
        }
        self.sessions[session["id"]] = session
        self.by_id[agent_id]["last_run_at"] = self._timestamp()
        return str(session["id"])

    def update_run(self, session_id: str, status: str, **fields: Any) -> None:
        self.sessions[session_id].update(fields, status=status, updated_at=self._timestamp())

    def _timestamp(self) -> str:
        return self._now().isoformat(timespec="milliseconds").replace("+00:00", "Z")
