"""All that is usual for one agent, and what each good run adds to it."""

from collections.abc import Collection, Mapping
from datetime import datetime

from pydantic import Field

from notion_fleet.base.value import Value
from notion_fleet.fleet.metrics import shown
from notion_fleet.monitor.metrics.rules.usual import Sample, Series, is_work_done
from notion_fleet.monitor.runs.rules.metrics import (
    BUILT_IN,
    COST,
    DURATION,
    ROWS_CHANGED,
    RUNS_TO_LEARN,
)
from notion_fleet.monitor.runs.rules.suspicion import Doubt

_METRICS_KEPT = 20


class Baseline(Value):
    """The metrics of one piece of work."""

    series: dict[str, Series] = Field(default_factory=dict)

    @property
    def runs_learned(self) -> int:
        return min(max((len(s.samples) for s in self.series.values()), default=0), RUNS_TO_LEARN)

    @property
    def suspect(self) -> set[str]:
        return {name for name, each in self.series.items() if each.is_suspect}

    def with_run(
        self, at: datetime, metrics: Mapping[str, float], ignored: Collection[str] = ()
    ) -> "Baseline":
        """`at` is in the fleet's zone. A count that the run lacks is zero."""
        # We measure these ourselves, so if one is absent it is unknown.
        lacking = (name for name in self.series if name not in (DURATION, COST, ROWS_CHANGED))
        values = dict.fromkeys(lacking, 0.0) | dict(metrics)
        series = {name: each for name, each in self.series.items() if name not in ignored}
        for name in values.keys() - series.keys() - set(ignored):
            if len(series) < _METRICS_KEPT or name in (DURATION, COST):
                series[name] = Series()
        samples = {n: Sample(at.weekday(), at.hour, values[n]) for n in series if n in values}
        counts = filter(is_work_done, samples)
        workload = max((series[name].workload(samples[name]) for name in counts), default=1)
        for name, sample in samples.items():
            series[name] = series[name].with_run(name, at, sample, workload)
        # A count that is gone makes room, once it has been zero for as long as is remembered.
        is_gone = {n for n, s in series.items() if s.is_learned and s.overall_range == (0, 0)}
        return Baseline(
            series={n: s for n, s in series.items() if n in metrics or n not in is_gone}
        )

    def accepting(self, still_doubted: Collection[str]) -> "Baseline":
        """A suspect metric whose problem was closed meanwhile has been accepted as normal."""
        return Baseline(
            series={
                name: each.accepted() if each.is_suspect and name not in still_doubted else each
                for name, each in self.series.items()
            }
        )

    def doubts(self, at: datetime, *, is_personal: bool) -> dict[str, Doubt]:
        """Gives those that the run at that time opened or prolonged. Alerts will quote them."""
        return {
            name: _doubt(name, each, is_named=name in BUILT_IN or not is_personal)
            for name, each in self.series.items()
            if each.is_suspect and each.recent[-1].at == at
        }


def amount(name: str, low: float, high: float) -> str:
    """Shows a range of a metric with its unit, such as "8 to 10 min"."""
    scale, unit = 1, ""
    if name == DURATION:
        scale, unit = (3600, " h") if low >= 7200 else (60, " min") if low >= 120 else (1, " s")
    is_whole = name != COST and high / scale >= 5
    ends = (round(each / scale) if is_whole else each / scale for each in (low, high))
    texts = (f"${each:,.2f}" if name == COST and high >= 0.1 else shown(each) for each in ends)
    sign = "$" if name == COST and high < 0.1 else ""
    return " to ".join(sign + each for each in dict.fromkeys(texts)) + unit


def _doubt(name: str, series: Series, *, is_named: bool) -> Doubt:
    points = series.recent
    values = [each.sample.value for each in points]
    seen = amount(name, min(values), max(values))
    verb = {DURATION: "it took", COST: "it cost"}.get(name) if is_named else "a metric was"
    seen = f"{verb} {seen}" if verb else f"{seen} {name.replace('_', ' ')}"
    usual = amount(name, min(each.low for each in points), max(each.high for each in points))
    return Doubt(seen, f"usually {usual}", points[0].at, len(points))
