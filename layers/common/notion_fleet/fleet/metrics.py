"""Metrics as agents send them, and what fleet.toml expects of them."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from notion_fleet.base.text import fold, quoted

MOST_METRICS = 12  # One report can give this many.

_NAME_LENGTH = 40
_LARGEST = 1e15
_NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?"
_PAIR = re.compile(rf"(?P<name>[^\W\d][\w .-]{{0,80}}?)[ *`'\"]*[=:][ *`]*(?P<number>{_NUMBER})")
_COUNT = re.compile(rf"(?:^|[,;])[ *]*(?P<number>{_NUMBER}) +(?P<name>[^\W\d][\w -]{{0,80}})")
_EXPECTATION = re.compile(rf"(?P<name>.+?) *(?P<sign>[<>=!]=|[<>=≤≥≠]) *(?P<number>{_NUMBER})")
_SIGNS: dict[str, Callable[[float, float], bool]] = {
    **dict.fromkeys((">=", "≥"), operator.ge),
    **dict.fromkeys(("<=", "≤"), operator.le),
    **dict.fromkeys(("==", "="), operator.eq),
    **dict.fromkeys(("!=", "≠"), operator.ne),
    ">": operator.gt,
    "<": operator.lt,
}


class Expectation(NamedTuple):
    metric: str
    sign: str
    number: float

    @classmethod
    def read(cls, text: str) -> "Expectation":
        match = _EXPECTATION.fullmatch(text.strip())
        if not (match and (name := metric_name(match["name"]))):
            raise ValueError('is no comparison; write a metric, a sign and a number: "emails >= 1"')
        return cls(name, match["sign"], float(match["number"].replace(",", "")))

    def holds(self, value: float) -> bool:
        return _SIGNS[self.sign](value, self.number)


def metric_name(text: str) -> str:
    """`Emails read` and `emails_read` are one metric."""
    return "_".join(re.findall(r"[^\W_]+", fold(text[:200])))[:_NAME_LENGTH]


def pairs_in(text: str) -> list[tuple[str, object]]:
    """The names and numbers of a line such as `emails=12, drafts=3`, `rows:120` or `12 emails`."""
    matches = list(_PAIR.finditer(text[:2000])) or _COUNT.finditer(text[:2000])
    return [(match["name"], match["number"]) for match in matches]


def read_metrics(pairs: Iterable[tuple[str, object]], warnings: list[str]) -> dict[str, float]:
    """What cannot be read is left out with a warning, since it must not cost a run its report."""
    metrics: dict[str, float] = {}
    for sent, value in pairs:
        name, number = metric_name(sent), _number(value)
        if not name or number is None:
            warnings.append(f"metrics: {quoted(sent)} was left out, since it needs a number.")
        elif name in metrics or len(metrics) < MOST_METRICS:
            metrics[name] = number
        else:
            warnings.append(f"metrics: only the first {MOST_METRICS} were kept.")
            break
    return metrics


def shown(number: float) -> str:
    """Shows a number with three significant digits, or whole if it is larger."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _number(value: object) -> float | None:
    if isinstance(value, str) and re.fullmatch(_NUMBER, value.strip()):
        value = float(value.replace(",", ""))
    if not isinstance(value, int | float) or abs(value) > _LARGEST or math.isnan(value):
        return None
    return float(value)
