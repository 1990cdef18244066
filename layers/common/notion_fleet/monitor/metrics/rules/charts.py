"""An agent's daily totals as charts, in the coordinates of their pictures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil, floor, log10
from typing import NamedTuple

from notion_fleet.monitor.metrics.rules.baseline import amount
from notion_fleet.monitor.runs.rules.metrics import COST, DURATION
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.totals import Totals

LEFT, RIGHT, TOP, BOTTOM = 48, 316, 10, 100
_MOST_CHARTS = 6

Figure = Callable[[Totals], float | None]


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    label: str


class Mark(NamedTuple):
    at: float
    label: str


@dataclass(frozen=True)
class Chart:
    title: str
    bars: Sequence[Bar]
    scale: Sequence[Mark]
    dates: Sequence[Mark]
    changes: Sequence[Mark]
    band: tuple[float, float] | None  # These are its top and its bottom.
    usual: str | None


@dataclass(frozen=True)
class Charts:
    rates: Rates
    totals: Mapping[date, Totals]
    usual: Mapping[str, tuple[float, float]]
    changes: Sequence[tuple[date, str]]
    today: date

    def of_last(self, days: int, days_a_bar: int) -> list[Chart]:
        first = self.today - timedelta(days=days - 1)
        starts = [first + timedelta(days=n) for n in range(0, days, days_a_bar)]
        bins = {
            start: Totals.sum(
                self.totals[day]
                for n in range(days_a_bar)
                if (day := start + timedelta(days=n)) in self.totals
            )
            for start in starts
        }
        charts = (
            self._chart(name, title, values, days)
            for name, title, figure in self._figures(Totals.sum(bins.values()))
            if any((values := {start: figure(each) for start, each in bins.items()}).values())
            or (name in self.usual and self.usual[name][1])
        )
        return list(charts)[:_MOST_CHARTS]

    def _figures(self, whole: Totals) -> Iterator[tuple[str, str, Figure]]:
        def mean_of(name: str) -> Figure:
            return lambda t: t.metric_totals.get(name, 0) / t.runs if t.runs else None

        for name in sorted(whole.runs_by_metric)[: _MOST_CHARTS - 2]:
            yield name, f"{name.replace('_', ' ').capitalize()} per run", mean_of(name)
        yield DURATION, "Median duration", lambda t: t.median_seconds
        yield COST, "Cost per run", lambda t: self.rates.spent(t) / t.runs if t.runs else None
        yield "runs", "Runs", lambda t: t.runs

    def _chart(
        self, name: str, title: str, values: Mapping[date, float | None], days: int
    ) -> Chart:
        usual, first, step = self.usual.get(name), min(values), (RIGHT - LEFT) / len(values)
        unit = 60 if name == DURATION and max(v or 0 for v in values.values()) >= 240 else 1
        highest = max(*(v or 0 for v in values.values()), usual[1] if usual else 0)
        top = _round_up(highest / unit) * unit

        def y(value: float) -> float:
            return round(BOTTOM - (BOTTOM - TOP) * max(value, 0) / top, 1)

        def x(day: date) -> float:
            return round(LEFT + (RIGHT - LEFT) * ((day - first).days + 0.5) / days, 1)

        def said(value: float) -> str:
            return amount(name, value, value)

        ticks = (first, first + timedelta(days=days // 2), self.today)
        return Chart(
            title,
            bars=[
                # A zero keeps a sliver, so that it differs from a day with no run.
                Bar(
                    LEFT + step * (n + 0.15),
                    min(y(v), BOTTOM - 1),
                    step * 0.7,
                    f"{d:%d %b}: {said(v)}",
                )
                for n, (d, v) in enumerate(values.items())
                if v is not None
            ],
            scale=[Mark(y(each), said(each) if each else "0") for each in (0, top / 2, top)],
            dates=[Mark(x(day), f"{day:%b %Y}" if days > 90 else f"{day:%d %b}") for day in ticks],
            changes=[Mark(x(d), f"{d:%d %b}: {text}") for d, text in self.changes if d >= first],
            band=(y(usual[1]), y(usual[0])) if usual else None,
            usual=amount(name, *usual) if usual else None,
        )


def _round_up(value: float) -> float:
    """Rounds up to an even number of steps, so that half of it is round too."""
    step = 10.0 ** floor(log10(value)) / 5 if value > 0 else 1
    step = step * 5 if value / step > 10 else step
    return max(2 * step * ceil(value / step / 2), 2 * step)
