"""What a sync has done, over all its jobs, and how it is reported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel, Field

from notion_fleet.base.text import clip, counted, one_line
from notion_fleet.extras.audits.rules.report import Finding, Made, Report
from notion_fleet.extras.github.rules.items import Item
from notion_fleet.monitor.runs.rules.reports import Failure

Action = Literal["create_row", "adopt_row", "update_row", "mark_gone"]

_VERBS = {"create_row": "Add", "adopt_row": "Adopt", "update_row": "Update", "mark_gone": "Gone:"}
_KEPT = 100
_NAMED = 20


class Tally(BaseModel):
    counts: dict[Action, int] = Field(default_factory=dict)
    first: list[Finding] = Field(default_factory=list)

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    def add(self, action: Action, item: Item, page_url: str | None) -> None:
        self.counts[action] = self.counts.get(action, 0) + 1
        if len(self.first) < _KEPT:
            name = f"{item.repo}#{item.number} {item.title}" if item.number else item.repo
            what = f"{_VERBS[action]} {clip(one_line(name), 150)}"
            self.first.append(Finding(action, what, page_url))


@dataclass
class Outcome:
    repos: int = 0
    synced: int = 0
    troubles: dict[str, str] = field(default_factory=dict)  # by repo: why it is behind
    fatal: str | None = None  # what stopped it, and would stop it again
    interruption: str | None = None  # what stopped it, though a later job may get further

    @property
    def failure(self) -> Failure | None:
        if self.fatal:
            return "failed"
        return "partial" if self.troubles or self.interruption else None

    @property
    def doubts(self) -> list[str]:
        cause = self.fatal or self.interruption
        stopped = [f"the GitHub sync stopped ({cause})"] if cause else []
        return [*stopped, *(f"{each} could not be synced" for each in named(self.troubles))]

    def progress(self, tally: Tally) -> str:
        repos = f"{self.synced:,} of {counted(self.repos, 'repo')}"
        return f"Syncing GitHub: {repos} done, {counted(tally.total, 'row')} written"


def named(troubles: Mapping[str, str]) -> Sequence[str]:
    """Gives one phrase for each cause, naming its repos."""
    phrases = []
    for cause in sorted(set(troubles.values())):
        names = sorted(name for name, why in troubles.items() if why == cause)
        more = f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else ""
        phrases.append(f"{', '.join(names[:_NAMED])}{more} ({cause})")
    return phrases


def with_sync(
    report: Report, outcome: Outcome, tally: Tally, run_id: str, *, applied: bool
) -> Report:
    """Adds the outcome of the sync to the audit's report."""
    failures = (outcome.failure, report.failure)
    repos = f"{outcome.synced:,} of {counted(outcome.repos, 'repo')}"
    return replace(
        report,
        status_type="sync",
        summary=f"{repos} {'synced' if applied else 'compared'}; {report.summary}",
        doubts=[*outcome.doubts, *report.doubts],
        failure="failed" if "failed" in failures else outcome.failure or report.failure,
        made=Made(run_id, tally.first, tally.total) if tally.total else None,
    )
