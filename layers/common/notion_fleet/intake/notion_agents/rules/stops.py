"""Why an agent stopped, from what Notion says of it and of its runs."""

from datetime import datetime

from notion_fleet.base.text import clip
from notion_fleet.intake.notion_agents.rules.models import NotionAgent, Session
from notion_fleet.monitor.runs.rules.problems import PAUSED_IN_NOTION, Incident
from notion_fleet.monitor.runs.rules.reports import Report, in_a_line
from notion_fleet.monitor.runs.rules.usage import Usage

GOING = ("queued", "in_progress", "requires_action")
OVER = ("completed", "failed", "canceled", "terminated")
DISABLED_BY_API = "disabled_from_api"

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


def report_of(session: Session, *, is_personal: bool) -> Report:
    """A completed session may not have done its work, so only a stop is a verdict."""
    cause = _why_stopped(session, is_personal=is_personal)
    return Report(
        id=session.id,
        source="meter",
        at=session.updated_at,
        began_at=session.created_at,
        has_verdict=cause is not None,
        status="failed" if cause else None,
        title="Stopped in Notion" if cause else "",
        cause=cause,
        meter_status=clip(session.status, 50),
        usage=None if session.credits is None else Usage(credits=session.credits),
    )


def pause_of(agent: NotionAgent, now: datetime) -> Incident | None:
    reason = agent.pause_reason
    if agent.status == "deleted":
        cause = "it is deleted in Notion"
    elif agent.status == "disabled" or (agent.status == "active" and reason):
        code = in_a_line(reason or "")
        why = f"{_PAUSE_REASONS[code]}, {code}" if code in _PAUSE_REASONS else code
        cause = "Notion paused it" + (f" ({why})" if why else "")
    else:
        return None
    return Incident(
        kind="failed", at=now, known_at=now, ran_at=now, topic=PAUSED_IN_NOTION, cause=cause
    )


def _why_stopped(session: Session, *, is_personal: bool) -> str | None:
    """Notion's messages can echo content, so a personal agent's problem has only the code."""
    if session.status == "requires_action":
        what = "stopped to wait for approval in Notion"
        said = [] if is_personal else [each.title for each in session.required_actions]
    elif session.status in ("failed", "terminated"):
        what = "failed in Notion" if session.status == "failed" else "was terminated by Notion"
        error = session.error
        said = [error.code, *([] if is_personal else [error.message])] if error else []
    else:
        return None
    detail = in_a_line(": ".join(filter(None, said)))
    return what + (f" ({detail})" if detail else "")
