"""What a run says that it used, and what a run cost."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field

from notion_fleet.base.value import Value

CostBasis = Literal["meter", "reported", "tokens", "estimate", "unpriced"]

MODEL_LENGTH = 200
UNNAMED = "unnamed"  # Tokens that came with no model are listed under this.
# Some models charge more for a call whose input is longer than one of these.
PRICE_STEPS = (32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000, 524_288)

_MOST_GROUPS = 24


class Calls(Value):
    """One call to a model, or the totals of several."""

    model: str | None = None
    requests: int = 1
    input_tokens: int = Field(0, description="With those read from or written to a cache.")
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = Field(0, description="Those of the above kept for an hour.")

    @classmethod
    def total(cls, model: str | None, parts: Sequence["Calls"]) -> Self:
        counts = cls.model_fields.keys() - {"model"}
        return cls(model=model, **{key: sum(getattr(p, key) for p in parts) for key in counts})

    def consistent(self) -> Self:
        """Some senders count cached tokens apart from the input, which shows if they exceed it."""
        written = max(self.cache_write_tokens, self.cache_write_1h_tokens)
        cached = self.cache_read_tokens + written
        return self.but(
            model=self.model[:MODEL_LENGTH] if self.model else None,
            requests=max(self.requests, 1),
            input_tokens=self.input_tokens + (cached if cached > self.input_tokens else 0),
            cache_write_tokens=written,
        )


class Usage(Value):
    credits: float | None = None
    dollars: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str | None = Field(None, description="Of several, the one that took the most tokens.")
    calls: tuple[Calls, ...] = Field((), repr=False, description="Totals by model and price tier.")

    @classmethod
    def of_calls(cls, calls: Iterable[Calls]) -> Self:
        """Sums calls of one model and price tier, which bounds the size and keeps the price.

        To add calls to a usage, pass its `all_calls` with them.
        """
        alike: dict[tuple[str | None, int], list[Calls]] = defaultdict(list)
        for each in map(Calls.consistent, calls):
            tier = bisect_left(PRICE_STEPS, each.input_tokens / each.requests)
            alike[each.model, tier].append(each)
        groups = [Calls.total(model, parts) for (model, _), parts in alike.items()]
        if not groups:
            return cls()
        groups.sort(key=lambda each: -each.input_tokens - each.output_tokens)
        if len(groups) > _MOST_GROUPS:  # The smallest lose their model, and so have no price.
            groups[_MOST_GROUPS - 1 :] = [Calls.total(None, groups[_MOST_GROUPS - 1 :])]
        whole = Calls.total(groups[0].model, groups)
        return cls(
            input_tokens=whole.input_tokens,
            output_tokens=whole.output_tokens,
            model=whole.model,
            calls=tuple(groups),
        )

    @property
    def all_calls(self) -> tuple[Calls, ...]:
        """Totals that came without a word on calls count as one call."""
        if self.calls or (self.input_tokens, self.output_tokens) == (None, None):
            return self.calls
        tokens_in, tokens_out = self.input_tokens or 0, self.output_tokens or 0
        return (Calls(model=self.model, input_tokens=tokens_in, output_tokens=tokens_out),)


@dataclass(frozen=True)
class Cost:
    dollars: float | None  # This is None if the run is unpriced.
    basis: CostBasis

    @property
    def is_measured(self) -> bool:
        return self.basis not in ("estimate", "unpriced")


UNPRICED = Cost(None, "unpriced")
