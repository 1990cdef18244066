"""What a run is known to have cost."""

from typing import Literal, NamedTuple

from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.runs import Run

# Each of these measures the whole run, so the first that has a figure stands alone.
_MEASURES = (("meter",), ("digest", "page", "worker"), ("trace",))


class Measure(NamedTuple):
    dollars: float
    credits: float
    basis: Literal["meter", "reported", "tokens"]


def measure_of(run: Run) -> Measure | None:
    with_usage = [each for each in run.reports if each.usage]
    for sources in _MEASURES if with_usage else ():
        if found := [m for each in with_usage if each.source in sources and (m := _measure(each))]:
            dollars, credits = sum(m.dollars for m in found), sum(m.credits for m in found)
            return Measure(dollars, credits, found[0].basis)
    return None


def unpriced_models(run: Run) -> list[str]:
    """Those whose tokens its cost leaves out."""
    measure = measure_of(run)
    if measure and measure.basis != "tokens":
        return []
    prices = (pair for each in run.reports for pair in each.dollars_by_model.items())
    return list(dict.fromkeys(model for model, dollars in prices if dollars is None))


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
