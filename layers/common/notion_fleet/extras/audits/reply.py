"""The reply that all audits share."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field

from notion_fleet.contract.fields import Text
from notion_fleet.contract.worker import Output, Queueable
from notion_fleet.extras.audits.audit import Concluded
from notion_fleet.extras.audits.rules.report import Made
from notion_fleet.extras.audits.settings import ListSettings
from notion_fleet.monitor.runs.rules.status import StatusValue
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.upstream.rules import notice

ClientName = Annotated[Text, Field(max_length=2000)]


class Finding(Output):
    rule: str
    description: str
    page_url: str | None = Field(description="Null if it is about something that is missing.")


class SkippedRule(Output):
    rule: str
    reason: str


class AuditReply(Queueable):
    status_value: StatusValue = Field(
        description="After partial or failed, no findings does not mean that all is well."
    )
    summary: str
    findings: list[Finding] = Field(description="If there are many, the first of each rule.")
    finding_counts: dict[str, int] = Field(description="By rule, listed or not.")
    skipped_rules: list[SkippedRule] = Field(description="What could not be checked, and why.")
    data_completeness_notice: str
    changes: list[Finding] = Field(description="Made if applied; otherwise what apply would do.")
    change_count: int
    truncated: bool = Field(description="A list was cut; the warnings say which.")
    applied: bool
    page_url: str | None = Field(description="The digest, if applied.")
    page_id: str | None

    @classmethod
    def of(cls, invocation: Invocation, concluded: Concluded, **own: Any) -> Self:
        """`own` holds the fields that only one audit has. Lists among them are shortened too."""
        report, page, limit = (
            concluded.report,
            concluded.digest_page,
            invocation.fleet.settings(ListSettings).listed,
        )
        made = report.made or Made("", (), 0)
        changes = [Finding(**each._asdict()) for each in made.first]
        changes += [
            Finding(rule=each.rule, description=each.description, page_url=each.row.page.url)
            for each in report.changes
        ]
        lists: dict[str, Sequence[object]] = {"findings": report.findings, "changes": changes}
        lists |= {name: value for name, value in own.items() if isinstance(value, list)}
        totals = {name: len(entries) for name, entries in lists.items()}
        totals["changes"] = made.total + len(report.changes)
        listed = {name: min(len(entries), limit) for name, entries in lists.items()}
        cut = {name: total for name, total in totals.items() if total > listed[name]}
        invocation.warn(
            *(f"{name}: only {listed[name]} of {n:,} are listed." for name, n in cut.items())
        )

        shown: dict[str, Any] = own | {name: entries[:limit] for name, entries in lists.items()}
        shown["findings"] = [Finding(**each._asdict()) for each in report.listed_findings(limit)]
        doubts = [*report.doubts, *(skip.reason for skip in report.skipped)]
        return cls(
            queued=concluded.queued,
            status_value=report.status,
            summary=report.summary,
            finding_counts=report.counts,
            skipped_rules=[SkippedRule(**each._asdict()) for each in report.skipped],
            data_completeness_notice=notice(list(dict.fromkeys(doubts))),
            change_count=totals["changes"],
            truncated=bool(cut),
            applied=concluded.applied,
            page_url=page.url if page else None,
            page_id=page.id if page else None,
            **shown,
        )
