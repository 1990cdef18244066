"""What a run is known to have cost."""

from typing import Literal, NamedTuple

from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.usage import UNNAMED, Calls

# Each of these measures the whole run, so the first that has a figure stands alone.
_MEASURES = (("meter",), ("digest", "page", "worker"), ("trace",))


class Measure(NamedTuple):
    dollars: float
    credits: float
    basis: Literal["meter", "reported", "tokens"]


def measure_of(run: Run) -> Measure | None:
    if not (found := list(filter(None, map(_measure, _measuring(run))))):
        return None
    dollars, credits = sum(m.dollars for m in found), sum(m.credits for m in found)
    return Measure(dollars, credits, found[0].basis)


def cost_by_model(run: Run) -> dict[str, float | None]:
    """Gives nothing unless its cost comes from tokens. A model with no price has None."""
    found: dict[str, float | None] = {}
    for model, dollars in (pair for r in _measuring(run) for pair in r.dollars_by_model.items()):
        found[model] = None if dollars is None else (found.get(model) or 0) + dollars
    return found


def unpriced_tokens(run: Run) -> dict[str, Calls]:
    """Gives the tokens that its cost leaves out, by model, with the most first."""
    calls = [each for r in _measuring(run) if r.usage for each in r.usage.all_calls]
    return {
        model: Calls.total(model, [each for each in calls if (each.model or UNNAMED) == model])
        for model, dollars in cost_by_model(run).items()
        if dollars is None
    }


def used_no_model(run: Run) -> bool:
    is_workers = set(run.starts) <= {"worker"} and bool(run.reports)
    return is_workers and all(each.used_no_model for each in run.reports)


def _measure(report: Report) -> Measure | None:
    usage = report.usage
    assert usage
    if usage.dollars is not None:
        return Measure(usage.dollars, 0, "reported")
    if usage.credits is not None:
        return Measure(0, usage.credits, "meter" if report.source == "meter" else "reported")
    priced = [each for each in report.dollars_by_model.values() if each is not None]
    return Measure(sum(priced), 0, "tokens") if priced else None


def _measuring(run: Run) -> list[Report]:
    """Gives the reports that its cost comes from, or else those with unpriced tokens."""
    with_usage = [each for each in run.reports if each.usage]
    if not with_usage:
        return []
    groups = [[each for each in with_usage if each.source in sources] for sources in _MEASURES]
    measured = (group for group in groups if any(map(_measure, group)))
    return next(measured, None) or next(filter(None, groups), [])
