"""What is usual for one metric of one piece of work, and when runs have left it.

The usual range is the middle three fifths of earlier runs at that time of day and kind of day.
A count is suspect after three runs in a row under a third of the range's low end, or six that
average under five eighths of it. A duration or cost is suspect after three runs over 1.75 times
the high end, or six that average over 1.5 times, beyond what a busy day explains.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from math import exp, log
from statistics import fmean, pstdev, quantiles
from typing import NamedTuple

from notion_fleet.base.value import Value
from notion_fleet.monitor.runs.rules.metrics import COST, DURATION, RUNS_TO_LEARN

_FEW, _MANY = 3, 6
_FALL = {_FEW: 3.0, _MANY: 1.6}
_JUMP = {_FEW: 1.75, _MANY: 1.5}
_STEADY_LOW = 0.75  # Even a count that never varies may dip to this share of its high end.
_NORMAL_WITHIN = 1.25
_ONE_RUN_COUNTS_UP_TO = 2.5  # This many times the limit, so that no single run decides an average.
_ENOUGH_ALIKE = 3
_SAMPLES_KEPT, _KEPT_FOR_AN_HOUR = 120, 8
_SUSPECT_KEPT = 12
_NOISE = {DURATION: 2.0, COST: 0.002}  # Smaller differences than these mean nothing.
_SATURDAY = 5
# Fewer of these is good news.
_UNWANTED = re.compile(r"error|fail|warn|retr(y|ies)|skip|timeout|reject|invalid")
_EFFORT = re.compile(r"(^|_)(calls|tokens|attempts)$")


class Sample(NamedTuple):
    weekday: int
    hour: int
    value: float

    @property
    def time(self) -> tuple[bool, int]:
        return self.weekday >= _SATURDAY, self.hour


class Point(NamedTuple):
    """A run that is not learned from yet, since it may turn out to begin a fault."""

    at: datetime
    sample: Sample
    low: float
    high: float
    beyond: float  # This is how many times beyond the range it lies. Inside, it is at most 1.


class Series(Value):
    samples: tuple[Sample, ...] = ()
    recent: tuple[Point, ...] = ()
    is_suspect: bool = False

    @property
    def is_learned(self) -> bool:
        return len(self.samples) >= RUNS_TO_LEARN

    @property
    def overall_range(self) -> tuple[float, float] | None:
        return _middle([each.value for each in self.samples]) if self.is_learned else None

    def accepted(self) -> "Series":
        """What was suspect is all that is known, and the rest is learned anew."""
        return Series(samples=tuple(each.sample for each in self.recent))

    def with_run(self, name: str, at: datetime, sample: Sample, workload: float = 1) -> "Series":
        """`workload` is how many times its usual work the run did, if that was more."""
        point = self._point(name, at, sample, workload) if self.is_learned else None
        if point is None:  # It can show no fault, and no recovery.
            return self if self.is_suspect else self._learning(sample)
        if self.is_suspect and point.beyond <= _NORMAL_WITHIN:
            # What ended by itself, at hours that had never been seen, was its first quiet night.
            hours = {each.hour for each in self.samples}
            first = [each.sample for each in self.recent if each.sample.hour not in hours]
            return Series(samples=(*self.samples, *first), recent=(point,))
        recent = (*self.recent, point)
        if self.is_suspect:
            return self.but(recent=recent[-_SUSPECT_KEPT:])
        learned = self._learning(recent[0].sample) if len(recent) > _MANY else self
        for runs, limit in (_JUMP if name in _NOISE else _FALL).items():
            if len(recent) >= runs and _are_beyond(recent[-runs:], limit):
                return learned.but(recent=recent[-runs:], is_suspect=True)
        return learned.but(recent=recent[-_MANY:])

    def workload(self, sample: Sample) -> float:
        usual = self._range(sample) if self.is_learned else None
        return max(sample.value / usual[1], 1) if usual and usual[1] > 0 else 1

    def _point(self, name: str, at: datetime, sample: Sample, workload: float) -> Point | None:
        values = [each.value for each in self.samples]
        usual = self._range(sample) or (_middle(values) if name in _NOISE else None)
        if usual is None or min(*values, sample.value) < 0 or _UNWANTED.search(name):
            return None
        low, high = usual
        if name in _NOISE:
            noise = _NOISE[name]
            # A metric that swings widely by itself must go further.
            width = max((high + noise) / (low + noise) / 4, 1)
            beyond = (sample.value + noise) / ((high + noise) * workload * width)
        elif low > 0:
            noise = min(max(pstdev(values), low / 100), 0.5)  # A small count is zero by chance.
            beyond = (min(low, _STEADY_LOW * high) + noise) / (sample.value + noise)
        else:
            return None
        return Point(at, sample, low, high, beyond)

    def _range(self, sample: Sample) -> tuple[float, float] | None:
        """Gives None on a day of the weekend that has not been seen yet."""
        is_weekend = sample.weekday >= _SATURDAY
        kind = [each for each in self.samples if (each.weekday >= _SATURDAY) == is_weekend]
        day = [each for each in kind if each.weekday == sample.weekday] if is_weekend else kind
        if not day:
            return None
        hour = [each for each in kind if (each.hour - sample.hour) % 24 in (23, 0, 1)]
        exact = [each for each in hour if each.hour == sample.hour]
        on_any_day = [each for each in self.samples if each.hour == sample.hour]
        groups = [exact] if len(exact) >= _ENOUGH_ALIKE else [exact or hour, on_any_day, kind]
        groups += [day] if is_weekend and len(exact) < 2 * _ENOUGH_ALIKE else []
        ranges = [_middle([each.value for each in group]) for group in groups if group]
        return min(low for low, _ in ranges), max(high for _, high in ranges)

    def _learning(self, sample: Sample) -> "Series":
        """It keeps the newest runs of each hour, so that a frequent job still knows its nights."""
        samples = [*self.samples, sample]
        if len(samples) > _SAMPLES_KEPT:
            time, count = Counter(each.time for each in samples).most_common(1)[0]
            if count > _KEPT_FOR_AN_HOUR:
                samples.remove(next(each for each in samples if each.time == time))
        return self.but(samples=tuple(samples))


def is_work_done(name: str) -> bool:
    """Says whether more of it makes a busy day. A loop only makes more calls or retries."""
    return not (name in _NOISE or _UNWANTED.search(name) or _EFFORT.search(name))


def _are_beyond(points: Sequence[Point], limit: float) -> bool:
    times = [each.beyond for each in points]
    if len(points) == _FEW:
        return min(times) > limit
    most = limit * _ONE_RUN_COUNTS_UP_TO
    average = exp(fmean(log(min(max(each, 1 / most), most)) for each in times))
    return times[-1] > _NORMAL_WITHIN and average > limit


def _middle(values: Sequence[float]) -> tuple[float, float]:
    if len(values) == 1:
        return values[0], values[0]
    fifths = quantiles(values, n=5, method="inclusive")
    return fifths[0], fifths[-1]
