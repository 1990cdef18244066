"""Why an agent stopped, from what Notion says of it and of its runs."""

from datetime import datetime

from notion_fleet.intake.notion_agents.rules.models import NotionAgent, Session
from notion_fleet.monitor.runs.rules.runs import in_a_line
from notion_fleet.monitor.runs.rules.stops import Stop

GOING = ("queued", "in_progress", "requires_action")
OVER = ("completed", "failed", "canceled", "terminated")
DISABLED_BY_API = "disabled_from_api"
PAUSE = "Notion's pause"

_PAUSE_REASONS = {
    "run_limit": "it reached its limit of runs",
    "credit_limit": "it reached its credit limit",
    "runaway_credit_usage": "it used credits unusually fast",
    "workspace_credit_limit": "the workspace is out of credits",
    "failure_limit": "too many of its runs failed",
    "disabled_from_workspace_settings": "it was disabled in the workspace's settings",
    "disabled_from_agent_settings": "it was disabled in its settings",
    DISABLED_BY_API: "another program disabled it",
}


def stop_of_session(session: Session, *, is_personal: bool) -> Stop | None:
    """Notion's messages can echo content, so a personal agent's problem has only the code."""
    if session.status == "requires_action":
        source, what = "Notion's approval", "stopped to wait for approval in Notion"
        said = [] if is_personal else [each.title for each in session.required_actions]
    elif session.status in ("failed", "terminated"):
        source, error = "Notion's run", session.error
        what = "failed in Notion" if session.status == "failed" else "was terminated by Notion"
        said = [error.code, *([] if is_personal else [error.message])] if error else []
    else:
        return None
    detail = in_a_line(": ".join(filter(None, said)))
    return Stop(
        source, session.created_at, session.updated_at, what + (f" ({detail})" if detail else "")
    )


def stop_of_agent(agent: NotionAgent, now: datetime) -> Stop | None:
    reason = agent.pause_reason
    if agent.status == "deleted":
        return Stop(PAUSE, None, now, "it is deleted in Notion")
    if agent.status != "disabled" and not (agent.status == "active" and reason):
        return None
    code = in_a_line(reason or "")
    why = f"{_PAUSE_REASONS[code]}, {code}" if code in _PAUSE_REASONS else code
    return Stop(PAUSE, None, now, "Notion paused it" + (f" ({why})" if why else ""))
