"""The price of tokens, from the list that the genai-prices package ships."""

import re
from datetime import datetime
from functools import lru_cache

from notion_fleet.monitor.runs.rules.usage import Usage


def price_of(usage: Usage, at: datetime) -> float | None:
    """In dollars, at that time's prices. None without tokens, or for an unknown model."""
    tokens = usage.input_tokens, usage.output_tokens
    known = _listed_as(usage.model) if usage.model and tokens != (None, None) else None
    return _price(*known, tokens[0] or 0, tokens[1] or 0, at) if known else None


@lru_cache(maxsize=1024)
def _listed_as(model: str) -> tuple[str | None, str] | None:
    """Frameworks write "openai/gpt-5" or "openai:gpt-5", and people "Claude Sonnet 4.5"."""
    whole = re.sub(r"\s+", "-", model.strip().lower())
    provider, name = [None, *re.split(r"[/:]", whole, maxsplit=1)][-2:]
    assert name is not None
    spellings = (provider, name), (None, whole), (None, name), (None, name.replace(".", "-"))
    return next((each for each in spellings if _price(*each, 1, 1, None) is not None), None)


def _price(
    provider: str | None, model: str, tokens_in: int, tokens_out: int, at: datetime | None
) -> float | None:
    import genai_prices  # half a second, which only a fleet that reports tokens pays

    used = genai_prices.Usage(input_tokens=tokens_in, output_tokens=tokens_out)
    try:
        found = genai_prices.calc_price(
            used, model, provider_id=provider, genai_request_timestamp=at
        )
    except LookupError:
        return None
    return float(found.total_price)
