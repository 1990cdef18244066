"""What a run says that it used, and what a run cost."""

from dataclasses import dataclass
from typing import Literal

from notion_fleet.base.value import Value

CostBasis = Literal["meter", "reported", "tokens", "estimate", "unpriced"]


class Usage(Value):
    credits: float | None = None
    dollars: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str | None = None


@dataclass(frozen=True)
class Cost:
    dollars: float | None  # none if unpriced
    basis: CostBasis

    @property
    def is_measured(self) -> bool:
        return self.basis not in ("estimate", "unpriced")


UNPRICED = Cost(None, "unpriced")
