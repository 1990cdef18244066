"""Reading token counts as the SDKs of providers and frameworks give them."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from notion_fleet.base.text import clip
from notion_fleet.monitor.runs.rules.usage import Calls

MOST_TOKENS = 10**12

_COUNT: TypeAdapter[int] = TypeAdapter(
    Annotated[int, Field(ge=0, le=MOST_TOKENS)], config={"defer_build": True}
)
_KEY_LENGTH = 100
_WRAPPERS = ("usage", "usage_metadata", "token_usage")
# A key that only one API's usage has, and the provider and flavor by which genai-prices reads it.
_APIS = {
    "prompt_token_count": ("google", "default"),
    "prompt_tokens": ("openai", "chat"),
    "completion_tokens": ("openai", "chat"),
    "cache_write_input_tokens": ("aws", "default"),
    "cache_creation_input_tokens": ("anthropic", "default"),
    "cache_read_input_tokens": ("anthropic", "default"),
    "input_tokens_details": ("openai", "responses"),
}
_CAMEL_CASE = ("google", "aws")
_REQUIRED = dict.fromkeys(
    ("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens"), 0
)
# What Ollama, Cohere, LangChain and Vercel's AI SDK call our counts. pydantic-ai has our names.
_OTHER_NAMES = {
    "prompt_eval_count": "input_tokens",
    "eval_count": "output_tokens",
    "billed_units.input_tokens": "input_tokens",
    "billed_units.output_tokens": "output_tokens",
    "cached_tokens": "cache_read_tokens",
    "cached_input_tokens": "cache_read_tokens",
    "input_token_details.cache_read": "cache_read_tokens",
    "input_token_details.cache_read_tokens": "cache_read_tokens",
    "input_token_details.cache_creation": "cache_write_tokens",
    "input_token_details.cache_write_tokens": "cache_write_tokens",
}
_OURS = [name for name in Calls.model_fields if name != "model"]


def flattened(sent: dict[str, Any]) -> dict[str, Any]:
    """Makes the keys snake_case, and puts the usage of a whole response beside its model."""
    figures = _renamed(sent, _snake)
    for wrapper in _WRAPPERS:
        if isinstance(figures.get(wrapper), dict):
            figures |= figures.pop(wrapper)
    for other in ("model_version", "model_name", "model_id"):
        if other in figures:
            figures.setdefault("model", figures.pop(other))
    return figures


def calls_in(figures: dict[str, Any], warnings: list[str]) -> Calls | None:
    """Gives None if the figures count no tokens. The result names no model."""
    counts = _counts(figures, warnings)
    inner = {f"{k}.{i}": n for k, v in counts.items() if isinstance(v, dict) for i, n in v.items()}
    found = {_OTHER_NAMES.get(key, key): count for key, count in (counts | inner).items()}
    if api := next((_APIS[key] for key in _APIS if key in counts), None):
        found |= _extracted(counts, *api)
    ours = {name: found[name] for name in _OURS if isinstance(found.get(name), int)}
    return Calls.model_validate(ours) if ours.keys() - {"requests"} else None


def _extracted(counts: dict[str, Any], provider: str, flavor: str) -> dict[str, Any]:
    import genai_prices  # It takes half a second, which only a sender of these forms pays.

    usage = _renamed(_REQUIRED | counts, to_camel if provider in _CAMEL_CASE else str)
    try:
        read = genai_prices.extract_usage(
            {"usage": usage, "usageMetadata": usage}, provider_id=provider, api_flavor=flavor
        )
    except ValueError:
        return {}
    return {name: count for name in _OURS if (count := read.usage.reported_value(name))}


def _counts(figures: dict[str, Any], warnings: list[str], at: str = "usage") -> dict[str, Any]:
    """Gives only the counts. One that cannot be read is left out, with a warning."""
    counts: dict[str, Any] = {}
    for key, value in figures.items():
        path = f"{at}.{key}"
        if isinstance(value, dict) and not key.endswith(("_tokens", "_count")):
            counts[key] = _counts(value, warnings, path)
        elif key.endswith(("_tokens", "_count", "requests", "cache_read", "cache_creation")):
            try:
                counts[key] = _COUNT.validate_python(value)
            except ValidationError as error:
                why = error.errors()[0]["msg"].removeprefix("Input ")
                warnings.append(f"{clip(path, _KEY_LENGTH)} was left out: it {why}.")
    return counts


def _snake(key: str) -> str:
    """A number stays with its unit, as in `ephemeral_1h_input_tokens`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z\d])", "_", key).lower()


def _renamed(figures: dict[str, Any], rename: Callable[[str], str]) -> dict[str, Any]:
    return {
        rename(key): _renamed(value, rename) if isinstance(value, dict) else value
        for key, value in figures.items()
        if value not in (None, "")
    }
