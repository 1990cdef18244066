"""Templates that nobody has looked after."""

from collections.abc import Iterator

from notion_fleet.base.text import counted
from notion_fleet.base.times import day_of
from notion_fleet.extras.audits.rules.evidence import Evidence, Source
from notion_fleet.extras.audits.rules.report import (
    Hit,
    Report,
    Rule,
    check,
    failure_of,
    gaps_in,
    name_of,
    tally,
)
from notion_fleet.extras.consultancy.rules.docs import documents
from notion_fleet.extras.consultancy.settings import thresholds
from notion_fleet.notion.rows import HasOption, Row

_TEMPLATE = "Template"

DOCS = Source("docs", ("doc_type", "status"), only=HasOption("doc_type", _TEMPLATE))
SOURCES = (DOCS,)


def audit(evidence: Evidence) -> Report:
    rule = Rule("stale_template", _stale, [DOCS.option("doc_type", _TEMPLATE)])
    findings, skipped = check(evidence, [rule])
    return Report(
        scope="Templates",
        summary=f"{counted(len(_templates(evidence)), 'template')} read; {tally(findings)}.",
        findings=findings,
        skipped=skipped,
        doubts=gaps_in(evidence),
        failure=failure_of(evidence, DOCS),
    )


def _stale(evidence: Evidence) -> Iterator[Hit]:
    for template in _templates(evidence):
        days = (evidence.today - day_of(template.edited_at, evidence.zone)).days
        if days >= thresholds(evidence).stale_template_days:
            yield f"{name_of(template)} was last edited {counted(days, 'day')} ago", template


def _templates(evidence: Evidence) -> list[Row]:
    docs = documents(evidence[DOCS], evidence.fleet)
    return [d for d in docs if d.has("doc_type", _TEMPLATE) and not d.has("status", "Archived")]
