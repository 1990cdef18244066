"""The audits' thresholds: the `[audits]` table of fleet.toml. docs/audits.md has each."""

from typing import Annotated

from pydantic import Field

from notion_fleet.base.settings import Amount, Count, Settings
from notion_fleet.extras.audits.rules.evidence import Evidence

Percent = Annotated[float, Field(ge=0, le=100)]


class AuditSettings(Settings):
    table = "audits"
    long_session_hours: Amount = 8
    retainer_warning_percent: Percent = 80

    stale_template_days: Count = 90

    task_categories: tuple[str, ...] = ("Medical", "Financial", "Household", "Subscriptions")
    top_tasks: Count = 5

    quiet_days: Count = 30
    overdue_poor_percent: Percent = 25
    late_replies_poor_percent: Percent = 20
    underused_percent: Percent = 25
    dimensions_needed: Annotated[int, Field(ge=1, le=6)] = 4
    healthy_score: Percent = 75
    at_risk_score: Percent = 50


def thresholds(evidence: Evidence) -> AuditSettings:
    return evidence.fleet.settings(AuditSettings)
