"""What a run shows besides how it went: its metrics, and a new version or model."""

from datetime import datetime

from notion_fleet.base.text import quoted
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.metrics import metrics_of
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.spending import measure_of
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.suspicion import with_expectations
from notion_fleet.monitor.runs.rules.timeline import CHANGES_KEPT, Change

_MODELS_KEPT = 5


def observed(rates: Rates, summary: AgentRunSummary, run: Run) -> AgentRunSummary:
    """Adds what is shown by a run that has just ended or changed."""
    if summary.latest and summary.latest.id == run.id:
        for report in run.reports:
            summary = with_version(rates.agent, summary, report.version, run.began_at)
            if report.usage and report.usage.model:
                summary = _with_model(summary, report.usage.model, run.began_at)
    if run.outcome != "success":
        return summary
    if any(each.next_good_run_at is None for each in summary.changes):
        summary = summary.but(changes=tuple(_tried(each, run) for each in summary.changes))
    if not run.is_scheduled_work:
        return summary
    agent = rates.agent
    if agent.expect or agent.failure_words or run.evidence or summary.open_incidents:
        summary = with_expectations(
            agent, summary, run, metrics_of(run, rates.cost_of(run).dollars)
        )
    if summary.runs_learned is None and not (agent.writes_to or measured_metrics(rates, run)):
        return summary
    since = min(summary.unlearned_since or run.key.at, run.key.at)
    return summary.but(unlearned_since=since, runs_learned=summary.runs_learned or 0)


def without_its_exit(rates: Rates, summary: AgentRunSummary, run: Run) -> AgentRunSummary:
    """Judges a good run by the metrics that it has, since its wrapper will send no more."""
    if run.outcome != "success" or not run.is_scheduled_work:
        return summary
    metrics = metrics_of(run, rates.cost_of(run).dollars)
    return with_expectations(rates.agent, summary, run.but(starts={}), metrics)


def measured_metrics(rates: Rates, run: Run) -> dict[str, float]:
    """An estimated cost is left out, since only fleet.toml can change it."""
    measure = measure_of(run)
    return metrics_of(run, rates.dollars(measure.dollars, measure.credits) if measure else None)


def with_change(summary: AgentRunSummary, change: Change) -> AgentRunSummary:
    changes = sorted((*summary.changes, change), key=lambda each: each.at)[-CHANGES_KEPT:]
    return summary.but(changes=tuple(changes)).to_save(changes=(change,))


def with_version(
    agent: Agent, summary: AgentRunSummary, version: str | None, at: datetime
) -> AgentRunSummary:
    if version is None or version == (was := summary.version):
        return summary
    summary = summary.but(version=version)
    if was is None:
        return summary
    text = f"its version changed from {quoted(was)} to {quoted(version)}"
    return with_change(
        summary, Change(at=at, kind="version", text=text, is_personal=agent.is_personal)
    )


def _with_model(summary: AgentRunSummary, model: str, at: datetime) -> AgentRunSummary:
    known = summary.models
    if model in known:
        return summary
    summary = summary.but(models=(*known, model)[-_MODELS_KEPT:])
    if not known:
        return summary
    text = f"its model changed from {quoted(known[-1])} to {quoted(model)}"
    return with_change(summary, Change(at=at, kind="model", text=text))


def _tried(change: Change, run: Run) -> Change:
    is_first = change.next_good_run_at is None and change.at <= run.began_at
    return change.but(next_good_run_at=run.arrived_at) if is_first else change
