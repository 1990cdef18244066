"""The price of tokens: the operator's own, or else from the list that genai-prices ships."""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from notion_fleet.base.text import quoted
from notion_fleet.fleet.model import Fleet
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.usage import UNNAMED, Calls, Usage
from notion_fleet.monitor.runs.settings import Price, Prices

if TYPE_CHECKING:  # The import takes half a second, which only a fleet that reports tokens pays.
    from genai_prices.types import ModelInfo, Provider

# A local server's prefix, a tag as Ollama writes it, or OpenRouter's free tier.
_NOT_BILLED = re.compile(
    r"^(?:ollama(?:_chat)?|lm[_-]?studio|(?:hosted_)?vllm|llama[._-]?cpp|llamafile|local)[/:]"
    r"|:(?:free|[\d.]+b(?:-\w+)*)$"
)


def dollars_by_model(usage: Usage, at: datetime, fleet: Fleet) -> dict[str, float | None]:
    """Gives what its tokens cost at that time's prices. A model with no price has None."""
    found: dict[str, float | None] = {}
    for calls in usage.all_calls:
        name, dollars = calls.model or UNNAMED, _dollars(calls, at, fleet)
        found[name] = None if dollars is None else (found.get(name) or 0) + dollars
    return found


def own_price(fleet: Fleet, model: str) -> Price | None:
    own = {_plain(name): price for name, price in fleet.settings(Prices)}
    return next((own[rest] for _, rest in _splits(_plain(model)) if rest in own), None)


def is_local(model: str) -> bool:
    """Says whether the model runs where nobody bills for it."""
    return bool(_NOT_BILLED.search(_plain(model)))


def price_warnings(usage: Usage, at: datetime, fleet: Fleet) -> list[str]:
    """Warns the sender of tokens that cannot be priced, unless it stated the cost itself."""
    if usage.dollars is not None or usage.credits is not None:
        return []
    return [
        "Tokens with no model have no price. Send usage.model, or usage.dollars."
        if model == UNNAMED
        else f"The model {quoted(model)} has no price. Send usage.dollars, or set its input and "
        f"output prices under [prices.{quoted(model)}] in fleet.toml."
        for model, dollars in dollars_by_model(usage, at, fleet).items()
        if dollars is None
    ]


def priced(report: Report, fleet: Fleet) -> Report:
    """Adds the price of its tokens, unless it has them all or states its cost."""
    usage, known = report.usage, report.dollars_by_model
    if usage is None or (usage.dollars, usage.credits) != (None, None):
        return report
    if known and None not in known.values():
        return report
    kept = {model: dollars for model, dollars in known.items() if dollars is not None}
    return report.but(dollars_by_model=dollars_by_model(usage, report.at, fleet) | kept)


def with_prices(run: Run, fleet: Fleet) -> Run:
    return run.but(reports=tuple(priced(each, fleet) for each in run.reports))


def _dollars(calls: Calls, at: datetime, fleet: Fleet) -> float | None:
    name = _plain(calls.model or "")
    if price := own_price(fleet, name or UNNAMED):
        return price.of(calls.input_tokens, calls.output_tokens)
    if is_local(name):
        return 0.0
    if not (name and (model := _listed(name))):
        return None
    # The average call is priced, since the tier depends on the length of one call's input.
    tokens = calls.model_dump(exclude={"model", "requests"})
    average = {
        key: Decimal(count * 10**9 // calls.requests) / 10**9 for key, count in tokens.items()
    }
    return round(float(model.get_prices(at).calc_price(average)["total_price"] * calls.requests), 9)


def _plain(model: str) -> str:
    return "-".join(model.lower().split())


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Pairs the first prefix of a name such as "openai:gpt-5" with each possible rest."""
    yield "", name
    for separator in re.finditer("[/:]", name):
        yield re.split("[/:]", name)[0], name[separator.end() :]


@lru_cache(maxsize=1024)
def _listed(name: str) -> "ModelInfo | None":
    """Asks the provider that the prefix names, then the model's maker, then any that hosts it."""
    from genai_prices.data_snapshot import find_provider_by_id, get_snapshot

    providers = get_snapshot().providers
    named: list[tuple[Provider, str]] = []
    makers: list[tuple[Provider, str]] = []
    hosts: list[tuple[Provider, str]] = []
    for prefix, rest in _splits(name):
        for spelling in (rest, re.sub("[.@]", "-", rest)):  # People write "Claude Sonnet 4.5".
            if provider := prefix and find_provider_by_id(providers, prefix):
                named.append((provider, spelling))
            for each in providers:
                is_maker = each.model_match and each.model_match.is_match(spelling)
                (makers if is_maker else hosts).append((each, spelling))
    found = (p.find_model(ref, all_providers=providers) for p, ref in (*named, *makers, *hosts))
    return next(filter(None, found), None)
