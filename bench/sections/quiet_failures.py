"""Faults planted in series of healthy runs: how soon they are found, and the false alarms.

`SERIES=<folder>` adds real series: CSV files whose two columns are a run's time and its count.
"""

import csv
import os
import random
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from math import exp, sin, tau
from pathlib import Path

from bench.tables import at_most, table
from notion_fleet.monitor.metrics.rules.baseline import Baseline

Series = Sequence[tuple[datetime, dict[str, float]]]

_RUNS, _FIRST_FAULT, _FAULT_EVERY = 210, 21, 4
_HOURS = ((8,), (7, 17), (7, 12, 17), (0, 4, 8, 12, 16, 20))


def _to_a_fifth(metrics, chance):
    return metrics | {"items": sum(chance.random() < 0.2 for _ in range(int(metrics["items"])))}


# Each has its change to a run, and the runs within which it is to be found.
_FAULTS: dict[str, tuple[Callable, int]] = {
    "Falls to zero, in 3 runs (≥ 95%)": (lambda metrics, _: metrics | {"items": 0}, 3),
    "Falls to a fifth, in 6 (≥ 90%)": (_to_a_fifth, 6),
    "Threefold slowdowns, in 6 (≥ 90%)": (lambda m, _: m | {"duration": 3 * m["duration"]}, 6),
}


def measure() -> Iterator[str]:
    groups = {"Seeded": [made_up(seed) for seed in range(24)]}
    if folder := os.environ.get("SERIES"):
        groups["Real"] = [_read(file) for file in sorted(Path(folder).glob("*.csv"))]
    scores = {name: [score(each) for each in group] for name, group in groups.items()}
    if len(scores) > 1:
        scores["Both"] = [each for group in scores.values() for each in group]
    yield table([_row(name, group) for name, group in scores.items()])


def made_up(seed: int) -> Series:
    """Counts with a rhythm by day and week, a slow drift, busy days and chance."""
    chance = random.Random(seed)
    level, hours = chance.choice((12, 25, 60, 300)), chance.choice(_HOURS)
    weekend, swing = chance.choice((1, 1, 0.6, 0.3)), chance.choice((0.05, 0.15, 0.3))
    by_hour = {hour: chance.uniform(0.6, 1.6) for hour in hours}
    start, counts = datetime(2027, 1, 4) + timedelta(days=chance.randrange(7)), []  # noqa: DTZ001
    for number in range(_RUNS // len(hours)):
        day = start + timedelta(days=number)
        mean = level * (weekend if day.weekday() >= 5 else 1) * (1 + 0.15 * sin(tau * number / 90))
        mean *= chance.uniform(2, 4) if chance.random() < 0.04 else 1
        for hour in hours:
            rate = mean * by_hour[hour] * exp(chance.gauss(0, swing))
            counts.append((day.replace(hour=hour), _arrivals(rate, chance)))
    return _with_durations(counts, chance)


def score(series: Series) -> tuple[int, int, dict[str, list[bool]]]:
    """Its healthy runs, its false alarms, and for each fault whether each planting was found."""
    baseline, alarms, chance = Baseline(), 0, random.Random(0)
    found: dict[str, list[bool]] = {name: [] for name in _FAULTS}
    for number, (at, metrics) in enumerate(series):
        is_planted = number >= _FIRST_FAULT and number % _FAULT_EVERY == 0
        for name, (fault, runs) in _FAULTS.items():
            if is_planted and number + runs <= len(series):
                faulty = [(t, fault(m, chance)) for t, m in series[number : number + runs]]
                found[name].append(_is_found(baseline, faulty))
        before, baseline = baseline, baseline.with_run(at, metrics)
        alarms += _is_suspect(baseline) and not _is_suspect(before)
    return len(series), alarms, found


def _is_found(baseline: Baseline, runs: Series) -> bool:
    return any(_is_suspect(baseline := baseline.with_run(*run)) for run in runs)


def _is_suspect(baseline: Baseline) -> bool:
    return any(each.is_suspect for each in baseline.series.values())


def _row(name: str, scores: list) -> dict[str, str]:
    runs, alarms = sum(each[0] for each in scores), sum(each[1] for each in scores)
    found = {fault: [hit for each in scores for hit in each[2][fault]] for fault in _FAULTS}
    return {
        "Series": f"{name}: {len(scores)}, of {runs:,} runs",
        **{fault: f"{sum(hits) / len(hits):.1%}" for fault, hits in found.items()},
        "False alarms": str(alarms),
        "In 1,000 runs (≤ 1)": at_most(1, 1000 * alarms / runs),
    }


def _read(file: Path) -> Series:
    _, *rows = csv.reader(file.read_text("utf-8-sig").splitlines())
    counts = [(datetime.fromisoformat(at), float(count)) for at, count in rows]
    return _with_durations(counts, random.Random(file.name))


def _with_durations(counts: list[tuple[datetime, float]], chance: random.Random) -> Series:
    """A run takes a fixed time, and at the median count as long again for its items."""
    median = sorted(count for _, count in counts)[len(counts) // 2] or 1
    return [
        (at, {"items": n, "duration": 120 * (1 + n / median) * exp(chance.gauss(0, 0.15))})
        for at, n in counts
    ]


def _arrivals(rate: float, chance: random.Random) -> int:
    count, waited = 0, chance.expovariate(1)
    while waited < rate:
        count, waited = count + 1, waited + chance.expovariate(1)
    return count
