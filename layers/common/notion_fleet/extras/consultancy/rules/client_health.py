"""A client's ratings, weighed into its Health Grade."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from notion_fleet.base.text import counted
from notion_fleet.extras.audits.rules.clients import CLIENTS, is_active, telling_active
from notion_fleet.extras.audits.rules.digest import listing
from notion_fleet.extras.audits.rules.evidence import Evidence
from notion_fleet.extras.audits.rules.report import (
    Change,
    Finding,
    Report,
    Skip,
    failure_of,
    gaps_in,
    name_of,
    tally,
)
from notion_fleet.extras.consultancy.rules.health_dimensions import Dimension, DimensionName
from notion_fleet.extras.consultancy.rules.health_ratings import Rating
from notion_fleet.extras.consultancy.settings import AuditSettings, thresholds
from notion_fleet.notion.content import bullet, linked
from notion_fleet.notion.rows import Cells, Row

Grade = Literal["🟢 Healthy", "🟡 Watch", "🔴 At Risk"]

_WRITE_GRADE = "write_grade"
_POINTS = {"good": 100, "fair": 50, "poor": 0}
_POOR_FOR_AT_RISK = 2
_WORST_FIRST = ("🔴 At Risk", "🟡 Watch", None, "🟢 Healthy")
_RULES: dict[Grade | None, str] = {"🔴 At Risk": "at_risk", "🟡 Watch": "watch", None: "ungraded"}


@dataclass(frozen=True)
class Scorecard:
    client: Row
    ratings: Mapping[DimensionName, Rating]
    grade: Grade | None  # none if too few dimensions are available
    score: int | None
    reason: str

    @property
    def verdict(self) -> str:
        return f"{self.grade or 'not graded'} ({self.reason})"


def audit(
    evidence: Evidence, dimensions: Mapping[DimensionName, Dimension]
) -> tuple[Report, list[Scorecard]]:
    """Gives the report and the scorecards, worst first."""
    obstacles: dict[str, str | None] = {
        "active_clients": evidence.obstacle(telling_active(evidence, CLIENTS)),
        **{name: dimension.obstacle for name, dimension in dimensions.items()},
        _WRITE_GRADE: evidence.obstacle(CLIENTS.some("health_grade")),
    }
    cards = [
        _scorecard(client, {n: d.rate(client) for n, d in dimensions.items()}, thresholds(evidence))
        for client in evidence[CLIENTS]
        if is_active(evidence, client)
    ]
    cards.sort(key=lambda card: (_WORST_FIRST.index(card.grade), card.score or 0))
    findings = [
        Finding(rule, f"{name_of(card.client)} is {card.verdict}", card.client.page.url)
        for card in cards
        if (rule := _RULES.get(card.grade))
    ]
    lines = [
        bullet(linked(name_of(card.client), card.client.page.url), f" is {card.verdict}")
        for card in cards
    ]
    report = Report(
        scope="Active clients",
        summary=f"{counted(len(cards), 'active client')} read; {tally(findings)}.",
        findings=findings,
        skipped=[Skip(name, why) for name, why in obstacles.items() if why],
        doubts=gaps_in(evidence),
        failure=failure_of(evidence, CLIENTS),
        details=listing("Grades", lines, evidence.listed),
        changes=[] if obstacles[_WRITE_GRADE] else list(_grades_to_write(evidence, cards)),
    )
    return report, cards


def _scorecard(
    client: Row, ratings: Mapping[DimensionName, Rating], settings: AuditSettings
) -> Scorecard:
    levels = [rating.level for rating in ratings.values() if rating.level != "unavailable"]
    if len(levels) < settings.dimensions_needed:
        missing = ", ".join(name for name, each in ratings.items() if each.level == "unavailable")
        reason = f"only {len(levels)} of {len(ratings)} dimensions available, so its grade stays"
        return Scorecard(client, ratings, None, None, f"{reason}; unavailable: {missing}")

    score = round(sum(_POINTS[level] for level in levels) / len(levels))
    grade: Grade = "🟡 Watch"
    if levels.count("poor") >= _POOR_FOR_AT_RISK or score < settings.at_risk_score:
        grade = "🔴 At Risk"
    elif "poor" not in levels and score >= settings.healthy_score:
        grade = "🟢 Healthy"
    weak = [
        f"{name} {level}: {rating.reason}"
        for level in ("poor", "fair")
        for name, rating in ratings.items()
        if rating.level == level
    ]
    reason = "; ".join([f"score {score} on {len(levels)} dimensions", *(weak or ["all good"])])
    return Scorecard(client, ratings, grade, score, reason)


def _grades_to_write(evidence: Evidence, cards: Sequence[Scorecard]) -> Iterator[Change]:
    has_date = not evidence.obstacle(CLIENTS.some("health_grade_date"))
    for client, grade in ((card.client, card.grade) for card in cards if card.grade):
        cells: Cells = {}
        if not client.has("health_grade", grade):
            cells["health_grade"] = grade
        if has_date and client.day("health_grade_date", evidence.zone) != evidence.today:
            cells["health_grade_date"] = evidence.today.isoformat()
        if cells:
            was = client.text("health_grade") or "ungraded"
            what = f"Grade {name_of(client)} {grade} (was {was})"
            yield Change(_WRITE_GRADE, what, "clients", client, cells)
