"""Stale branches and vulnerabilities. What GitHub will not say is unknown, never none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from notion_fleet.base.text import clip, counted
from notion_fleet.extras.audits.rules.report import Finding, Report, Skip, tally
from notion_fleet.extras.github.rules.outcome import named

STALE_BRANCH, VULNERABILITY = "stale_branch", "vulnerability"
SEVERITIES = ("critical", "high", "medium", "low")


@dataclass
class RepoFacts:
    name: str
    page_url: str | None  # of its row
    stale_branches: dict[str, int] | None = None  # the days that each has been idle
    alerts: dict[str, int] | None = None  # by severity
    has_alerts_off: bool = False
    unknown: dict[str, str] = field(default_factory=dict)  # by rule: why


def idle_branches(branches: Mapping[str, datetime], now: datetime, days: int) -> dict[str, int]:
    """Gives each idle branch with its days, the longest idle first."""
    oldest_first = sorted(branches.items(), key=lambda each: (each[1], each[0]))
    return {name: (now - at).days for name, at in oldest_first if (now - at).days >= days}


def with_repos(report: Report, repos: Sequence[RepoFacts], unlisted: str | None) -> Report:
    """`unlisted` says why the repos could not be listed."""
    findings = [*_vulnerabilities(repos), *_alerts_off(repos), *_stale_branches(repos)]
    skipped = []
    for rule in (STALE_BRANCH, VULNERABILITY):
        unknown = named({repo.name: repo.unknown[rule] for repo in repos if rule in repo.unknown})
        if unlisted or unknown:
            which = f"every repo ({unlisted})" if unlisted else "; ".join(unknown)
            skipped.append(Skip(rule, f"{rule} is unknown for {which}"))
    return replace(
        report,
        summary=f"{report.summary} On GitHub, {counted(len(repos), 'repo')}: {tally(findings)}.",
        findings=[*findings, *report.findings],
        skipped=[*report.skipped, *skipped],
    )


def _vulnerabilities(repos: Sequence[RepoFacts]) -> Iterator[Finding]:
    """Yields a finding for each repo with alerts, the worst first."""
    counts = [([(r.alerts or {}).get(each, 0) for each in SEVERITIES], r) for r in repos]
    for numbers, repo in sorted(counts, key=lambda each: each[0], reverse=True):
        if parts := [f"{n:,} {each}" for n, each in zip(numbers, SEVERITIES, strict=True) if n]:
            what = f"{repo.name} has {counted(sum(numbers), 'open alert')}: {', '.join(parts)}"
            yield Finding(VULNERABILITY, what, repo.page_url)


def _alerts_off(repos: Sequence[RepoFacts]) -> Iterator[Finding]:
    for repo in (each for each in repos if each.has_alerts_off):
        yield Finding("alerts_off", f"{repo.name} has Dependabot alerts turned off", repo.page_url)


def _stale_branches(repos: Sequence[RepoFacts]) -> Iterator[Finding]:
    for repo in repos:
        for branch, days in (repo.stale_branches or {}).items():
            what = (
                f"{clip(branch, 100)} of {repo.name} has had no commit for {counted(days, 'day')}"
            )
            yield Finding(STALE_BRANCH, what, repo.page_url)
