"""The parts of Notion's agents and sessions that we read. Any text may be a value new to us."""

from pydantic import AwareDatetime, Field

from notion_fleet.base.value import Value
from notion_fleet.fleet.model import NotionId


class TriggerEnd(Value):
    end_at: str | None = None
    occurrences: int | None = None


class TriggerSchedule(Value):
    frequency: str
    interval: int
    weekdays: tuple[str, ...] = ()
    monthdays: tuple[int, ...] = ()
    week_numbers: tuple[int, ...] = ()
    hour: int | None = None
    minute: int | None = None
    timezone: str | None = None
    start_date: str | None = None
    end: TriggerEnd | None = None


class Trigger(Value):
    enabled: bool
    schedule: TriggerSchedule | None = None


class Connection(Value):
    type: str
    name: str
    account: object = None
    run_tools_automatically: dict[str, bool] = Field(default_factory=dict)

    @property
    def host(self) -> str | None:
        """Gives the host of an MCP server, unless Notion hides it."""
        return self.account.get("server_host") if isinstance(self.account, dict) else None


class NotionAgent(Value):
    id: NotionId
    name: str
    status: str
    pause_reason: str | None = None
    last_edited_time: object = None
    # The only text that Notion sends here is "hidden".
    last_run_at: AwareDatetime | str | None = Field(None, union_mode="left_to_right")
    triggers: tuple[Trigger, ...] = ()
    connections: tuple[Connection, ...] = ()


class SessionError(Value):
    code: str
    message: str


class RequiredAction(Value):
    title: str


class Session(Value):
    """One run of an agent."""

    id: str = Field(max_length=200)
    agent_id: NotionId
    status: str
    created_at: AwareDatetime
    updated_at: AwareDatetime
    required_actions: tuple[RequiredAction, ...] = ()
    error: SessionError | None = None
    credits_used: object = None

    @property
    def credits(self) -> float | None:
        used = self.credits_used
        return float(used) if isinstance(used, int | float) and 0 <= used < 1e12 else None
