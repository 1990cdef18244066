"""What an agent's runs add up to. Every figure can be added and taken away again."""

from collections.abc import Callable, Iterable
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field

from notion_fleet.base.value import Value
from notion_fleet.monitor.runs.rules.metrics import counts_of
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.spending import measure_of, unpriced_tokens, used_no_model
from notion_fleet.monitor.runs.settings import Price

_NAMES_KEPT = 40  # This bounds a table whose keys an agent chooses.


class Totals(Value):
    runs: int = 0
    failed: int = 0
    partial: int = 0
    timed_out: int = 0
    slots_met: int = 0
    slots_missed: int = 0
    # The rates in fleet.toml can change, so a cost is kept in the unit in which it was measured.
    measured_runs: int = 0
    dollars: float = 0
    credits: float = 0
    free_runs: int = 0  # A worker did these with no model. The rest are charged the estimate.
    runs_by_unpriced_model: dict[str, int] = Field(default_factory=dict)
    # These are by unpriced model too, so that a price which is set later applies to them.
    unpriced_input_tokens: dict[str, int] = Field(default_factory=dict)
    unpriced_output_tokens: dict[str, int] = Field(default_factory=dict)
    unmeasured_runs_by_main_model: dict[str, int] = Field(default_factory=dict)
    runs_by_quarter_hour: dict[int, int] = Field(default_factory=dict)
    metric_totals: dict[str, float] = Field(default_factory=dict)
    runs_by_metric: dict[str, int] = Field(default_factory=dict)
    runs_by_seconds: dict[int, int] = Field(default_factory=dict)  # Seconds have two digits.

    @classmethod
    def of_run(cls, run: Run, zone: ZoneInfo) -> Self:
        if not (run.starts or any(each.source != "log" for each in run.reports)):
            return cls()
        began, seconds, measure = run.began_at.astimezone(zone), run.seconds, measure_of(run)
        figures: dict[str, Any] = {
            "runs": 1,
            "runs_by_quarter_hour": {began.hour * 4 + began.minute // 15: 1},
        }
        if (outcome := run.outcome) and outcome != "success":
            figures[outcome] = 1
        if seconds is not None:
            figures["runs_by_seconds"] = {round(float(f"{seconds:.2g}")): 1}
        if run.has_ended and (counts := counts_of(run)):
            figures |= {"metric_totals": counts, "runs_by_metric": dict.fromkeys(counts, 1)}
        if measure:
            figures |= {"measured_runs": 1, "dollars": measure.dollars, "credits": measure.credits}
        elif used_no_model(run):
            figures["free_runs"] = 1
        if tokens := unpriced_tokens(run):
            figures |= {
                "runs_by_unpriced_model": dict.fromkeys(tokens, 1),
                "unpriced_input_tokens": {m: each.input_tokens for m, each in tokens.items()},
                "unpriced_output_tokens": {m: each.output_tokens for m, each in tokens.items()},
                "unmeasured_runs_by_main_model": {} if measure else {next(iter(tokens)): 1},
            }
        return cls(**figures)

    @classmethod
    def sum(cls, many: Iterable[Self]) -> Self:
        return sum(many, cls())

    def __add__(self, other: Self | None) -> Self:
        return self._combined(other, 1) if other else self

    def __sub__(self, other: Self) -> Self:
        return self._combined(other, -1)

    @property
    def estimated_runs(self) -> int:
        return self.runs - self.measured_runs - self.free_runs

    def priced(self, price_of: Callable[[str], Price | None]) -> Self:
        """Adds the cost of the tokens whose model has been given a price since."""
        totals = self
        for model, runs in self.runs_by_unpriced_model.items():
            if price := price_of(model):
                tokens_in = self.unpriced_input_tokens.get(model, 0)
                tokens_out = self.unpriced_output_tokens.get(model, 0)
                unmeasured = self.unmeasured_runs_by_main_model.get(model, 0)
                totals += type(self)(
                    dollars=price.of(tokens_in, tokens_out),
                    measured_runs=unmeasured,
                    runs_by_unpriced_model={model: -runs},
                    unpriced_input_tokens={model: -tokens_in},
                    unpriced_output_tokens={model: -tokens_out},
                    unmeasured_runs_by_main_model={model: -unmeasured},
                )
        return totals

    @property
    def median_seconds(self) -> float | None:
        half, below = sum(self.runs_by_seconds.values()) / 2, 0
        in_order = sorted(self.runs_by_seconds.items())
        for number, (seconds, runs) in enumerate(in_order):
            below += runs
            if below >= half:
                return seconds if below > half else (seconds + in_order[number + 1][0]) / 2
        return None

    def _combined(self, other: Self, sign: int) -> Self:
        changes: dict[str, Any] = {}
        for name, theirs in vars(other).items():
            if not theirs:
                continue
            ours = getattr(self, name)
            if isinstance(ours, dict):
                table = ours | {key: ours.get(key, 0) + sign * n for key, n in theirs.items()}
                kept = [(key, n) for key, n in table.items() if n]
                is_by_name = isinstance(next(iter(table)), str)
                changes[name] = dict(kept[:_NAMES_KEPT] if is_by_name else kept)
            else:
                changes[name] = ours + sign * theirs
        return self.but(**changes)
