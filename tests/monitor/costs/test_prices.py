import random
from datetime import UTC, datetime

import pytest
from genai_prices import calc_price
from genai_prices.data import providers
from genai_prices.types import ModelPrice, TieredPrices

from notion_fleet.base.errors import InvalidFleet
from notion_fleet.fleet.file import parse_fleet
from notion_fleet.intake.digests.workers.write_agent_digest import Request
from notion_fleet.monitor.runs.prices import dollars_by_model, price_warnings
from notion_fleet.monitor.runs.rules.usage import PRICE_STEPS, Calls, Usage

AT = datetime(2026, 1, 15, tzinfo=UTC)
SCOUT = '[[agents]]\nname = "Scout"\n'
FLEET = parse_fleet(SCOUT)
SONNET = "claude-sonnet-4-5"


def read(sent, warnings=()):
    given = []
    usage = Request.read({"status_value": "complete", "usage": sent}, given).usage.stated()
    assert len(given) == len(warnings), given
    assert all(part in whole for part, whole in zip(warnings, given, strict=True)), given
    return usage


def dollars(sent, fleet=FLEET):
    return pytest.approx(sum(dollars_by_model(read(sent), AT, fleet).values()))


def camel(sent):
    if not isinstance(sent, dict):
        return sent
    words = ((key.split("_"), value) for key, value in sent.items())
    return {w[0] + "".join(map(str.capitalize, w[1:])): camel(value) for w, value in words}


CACHED = {"input_tokens": 10, "cache_read_input_tokens": 150_000, "output_tokens": 500}
WHOLE = {"input_tokens": 100_000, "output_tokens": 1000}
SDKS = {
    "Anthropic": (
        SONNET,
        CACHED | {"cache_creation_input_tokens": 40_000, "service_tier": "standard", "x": None},
        0.20253,
    ),
    "Anthropic, cached for an hour": (
        SONNET,
        CACHED
        | {
            "cache_creation_input_tokens": 40_000,
            "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 40_000},
        },
        0.29253,
    ),
    "Bedrock": (SONNET, CACHED | {"cache_write_input_tokens": 40_000}, 0.20253),
    "OpenAI chat": ("gpt-4o", {"prompt_tokens": 100_000, "completion_tokens": "10000"}, 0.35),
    "OpenAI chat, cached": (
        "gpt-4o",
        {
            "prompt_tokens": 100_000,
            "completion_tokens": 1000,
            "total_tokens": 101_000,
            "prompt_tokens_details": {"cached_tokens": 90_000, "audio_tokens": None},
            "completion_tokens_details": None,
        },
        0.1475,
    ),
    "OpenAI responses": (
        "gpt-4o",
        WHOLE | {"input_tokens_details": {"cached_tokens": 90_000}},
        0.1475,
    ),
    "Gemini": (
        "gemini-2.5-pro",
        {"prompt_token_count": 100_000, "candidates_token_count": 400, "thoughts_token_count": 600},
        0.135,
    ),
    "a whole response": ("gpt-4o", {"id": "r1", "choices": [{}], "usage": WHOLE}, 0.26),
    "pydantic-ai": ("gpt-4o", WHOLE | {"cache_read_tokens": 90_000, "tool_calls": 2}, 0.1475),
    "LangChain": ("gpt-4o", WHOLE | {"input_token_details": {"cache_read": 90_000}}, 0.1475),
    "Vercel": ("gpt-4o", WHOLE | {"cached_input_tokens": 90_000}, 0.1475),
    "Cohere": ("gpt-4o", {"billed_units": WHOLE}, 0.26),
    "Claude Code": (
        SONNET,
        {"input_tokens": 10, "cache_read_tokens": 150_000, "output_tokens": 500},
        0.05253,
    ),
    "totals": (SONNET, {"input_tokens": 2_000_000, "output_tokens": 20_000, "requests": 40}, 6.3),
}


@pytest.mark.parametrize("style", [dict, camel])
@pytest.mark.parametrize("sdk", SDKS)
def test_usage_is_priced_as_each_sdk_gives_it(sdk, style):
    model, usage, price = SDKS[sdk]

    assert dollars(style(usage) | {"model": model}) == price


@pytest.mark.parametrize(
    ("model", "price"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.495),
        ("bedrock/converse/us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.495),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.45),
        ("vertex_ai/claude-sonnet-4-5@20250929", 0.45),
        ("openrouter/anthropic/claude-sonnet-4.5", 0.45),
        ("azure/gpt-4o", 0.35),
        ("GPT-4o-2024-08-06", 0.35),
        ("models/gemini-2.5-pro", 0.225),
        ("google-gla:gemini-2.5-pro", 0.225),
        ("llama-3.3-70b-versatile", 0.0669),
        ("ollama/deepseek-r1:8b", 0),
        ("ollama:mistral", 0),
        ("deepseek-r1:8b", 0),
        ("deepseek/deepseek-r1:free", 0),
    ],
)
def test_a_model_is_priced_however_it_is_spelled(model, price):
    assert dollars({"model": model, "input_tokens": 100_000, "output_tokens": 10_000}) == price


def test_a_list_of_calls_is_priced_by_model_and_never_added_to_its_total():
    calls = [WHOLE, {"model": "gpt-4o", "prompt_tokens": 100_000}, WHOLE, WHOLE]
    usage = read({"model": SONNET, "input_tokens": 400_000, "calls": calls})

    assert dollars_by_model(usage, AT, FLEET) == {SONNET: pytest.approx(0.945), "gpt-4o": 0.25}
    assert (usage.model, usage.input_tokens, usage.output_tokens) == (SONNET, 400_000, 3000)
    assert read([{"model": SONNET} | each for each in calls]) == usage


def test_the_dollars_of_calls_count_only_if_each_states_them():
    assert read([{"dollars": 1}, {"dollars": "$2"}]).dollars == 3
    assert read([{"dollars": 1}, WHOLE]).dollars is None


def test_what_cannot_be_read_is_left_out_with_one_warning():
    calls = [{"prompt_tokens": "lots", "completion_tokens": 5, "dolars": 1}] * 50
    warnings = ["usage.prompt_tokens was left out", "Did you mean dollars?", "A call in usage"]

    assert read([*calls, 7], warnings).output_tokens == 250
    assert read({"input_tokens": -1}, ["usage.input_tokens was left out"]) is None
    assert read({"tokens": 5}, ['unknown key "tokens"']) is None


def test_thousands_of_calls_are_stored_small_and_cost_what_each_does():
    chance = random.Random(0)
    sizes = [*PRICE_STEPS, 200_001, *(chance.randrange(600_000) for _ in range(2000))]
    calls = [
        Calls(model=SONNET, input_tokens=n, cache_read_tokens=n // 3, output_tokens=70)
        for n in sizes
    ]
    prices = (calc_price(each, SONNET, genai_request_timestamp=AT).total_price for each in calls)

    usage = Usage.of_calls([*Usage.of_calls(calls[:900]).all_calls, *calls[900:]])

    assert dollars_by_model(usage, AT, FLEET)[SONNET] == pytest.approx(float(sum(prices)))
    assert len(usage.model_dump_json()) < 2000


def test_any_number_of_models_is_stored_small_and_loses_no_token():
    usage = Usage.of_calls(Calls(model=f"{n}" * 300, input_tokens=n) for n in range(1000))

    assert len(usage.model_dump_json()) < 10_000
    assert sum(each.input_tokens for each in usage.calls) == sum(range(1000))


def test_every_price_tier_of_the_list_is_kept_apart():
    listed = (model.prices for provider in providers for model in provider.models)
    prices = (p for e in listed for p in ([e] if type(e) is ModelPrice else (c.prices for c in e)))
    tiered = (each for p in prices for each in vars(p).values() if isinstance(each, TieredPrices))

    assert {tier.start for each in tiered for tier in each.tiers} == set(PRICE_STEPS)


def test_a_model_with_no_price_gets_a_warning_until_the_operator_sets_one():
    usage = read(WHOLE | {"model": "acme/House Model 9"})
    priced = parse_fleet(SCOUT + '[prices."house-model-9"]\ninput = 2\noutput = 10')

    assert dollars_by_model(usage, AT, FLEET) == {"acme/House Model 9": None}
    assert '[prices."acme/House Model 9"]' in price_warnings(usage, AT, FLEET)[0]
    assert price_warnings(usage.but(dollars=1), AT, FLEET) == []
    assert dollars_by_model(usage, AT, priced) == {"acme/House Model 9": 0.21}
    assert price_warnings(usage, AT, priced) == []


@pytest.mark.parametrize("model", ["gpt-4o", "ollama/mistral"])
def test_the_operators_price_comes_first(box, model):
    box.apply(text := SCOUT + f'[prices."{model}"]\ninput = 1\noutput = 0')

    assert dollars(WHOLE | {"model": model}, parse_fleet(text)) == 0.1


def test_a_mistake_in_a_price_is_named(box):
    with pytest.raises(InvalidFleet, match=r"prices.*house.*output"):
        box.apply(SCOUT + "[prices.house]\ninput = 1")


def test_usage_with_no_tokens_has_no_models_and_that_of_the_last_release_is_one_call():
    stored = Usage(input_tokens=100_000, model="gpt-4o")

    assert dollars_by_model(Usage(dollars=1, model="gpt-4o"), AT, FLEET) == {}
    assert dollars_by_model(stored, AT, FLEET) == {"gpt-4o": 0.25}
