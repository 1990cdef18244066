import re

import pytest

from tests.support.dashboard import signed_in

FLEET = '[[agents]]\nname = "Scout"\n'


@pytest.fixture
def run(box):
    box.apply(FLEET)

    def run(minutes_later=120, **usage):
        box.clock.advance(minutes=minutes_later)
        return box.ok("write-agent-digest", agent_name="Scout", status_value="ok", usage=usage)

    return run


def scout(box, **more):
    return box.ok("forecast-credits", **more)["agents"][0]


def costs(box):
    runs = box.ok("get-run-history", agent_name="Scout")["runs"]
    return [(each["cost_dollars"], each["cost_basis"]) for each in reversed(runs)]


def test_dollars_come_before_credits_and_credits_before_tokens(box, run):
    tokens = {"input_tokens": 1_000_000, "output_tokens": 100_000, "model": "gpt-4o"}
    run(dollars=0.5, credits=999, **tokens)
    run(credits=25, **tokens)
    run(**tokens)

    assert costs(box) == [(0.5, "reported"), (0.25, "reported"), (3.5, "tokens")]
    assert (scout(box)["spent_dollars"], scout(box)["basis"]) == (4.25, "measured")


@pytest.mark.parametrize(
    "model",
    [
        "claude-sonnet-4-5",
        "anthropic/claude-sonnet-4-5",
        "anthropic:claude-sonnet-4-5",
        "Claude Sonnet 4.5",
    ],
)
def test_a_model_is_known_however_a_framework_writes_it(box, run, model):
    run(input_tokens=100_000, output_tokens=10_000, model=model)

    assert costs(box) == [(0.45, "tokens")]


def test_an_unknown_model_is_unpriced_and_never_free(box, run):
    run(input_tokens=5000, output_tokens=100, model="house-model-9")

    reply = box.ok("forecast-credits")

    assert costs(box) == [(None, "unpriced")]
    assert (scout(box)["spent_dollars"], scout(box)["unpriced_runs"]) == (None, 1)
    assert any("house-model-9" in warning for warning in reply["warnings"])


def test_a_resend_counts_once_and_another_usage_is_another_run(box, run):
    run(dollars=1)
    run(1, dollars=1)
    assert scout(box)["spent_dollars"] == 1

    run(1, dollars=2)
    assert scout(box)["spent_dollars"] == 3


def test_a_resend_with_its_run_time_counts_once_whatever_it_has_used_since(box):
    box.digest(usage={"credits": 10})
    box.digest(usage={"credits": 12})

    assert box.ok("forecast-credits")["spent_credits"] == 10
    assert len(box.rows()) == 1


@pytest.mark.parametrize("bad", [-1, "lots", "NaN", [3]])
def test_a_figure_that_is_none_is_left_out_and_the_digest_is_kept(box, run, bad):
    reply = run(credits=bad, dollars="$0.40")

    assert "usage.credits was left out" in reply["warnings"][0]
    assert costs(box) == [(0.4, "reported")]


def test_the_forecast_takes_the_measure_where_there_is_one_and_says_so(box, run):
    box.apply(FLEET + 'schedule = "0 10 * * *"\ncredits_per_run = 100')
    assert (scout(box)["credits"], scout(box)["basis"]) == (19 * 100, "estimate")

    run(credits=40)
    assert (scout(box)["credits"], scout(box)["basis"]) == (19 * 40, "measured")
    assert scout(box, month="2027-02")["credits"] == 28 * 40

    run(24 * 60)
    assert (scout(box)["spent_dollars"], scout(box)["basis"]) == (1.4, "mixed")


def test_a_paused_agents_slots_cost_nothing(box):
    box.apply(FLEET + 'schedule = "0 10 * * *"\ncredits_per_run = 100')
    box.ok("pause-agent", agent_name="Scout", until="2027-01-23")

    assert scout(box)["scheduled_runs"] == 21


@pytest.mark.dynamodb
def test_asking_again_reads_no_runs_until_there_is_a_new_one(box, run):
    run(dollars=1)
    scout(box)
    box.clear_calls()

    assert scout(box)["spent_dollars"] == 1
    assert "Query" not in box.table_calls("forecast-credits")


def test_the_dashboard_shows_costs(box, run):
    box.apply(FLEET + "monthly_budget_dollars = 20")
    run(dollars=1.5)
    run(input_tokens=5, model="house-model-9")
    signed_in(box)

    first, own = (box.http.get(f"/dashboard{path}").text for path in ("", "/agent?name=Scout"))

    assert "<b>$1.50</b> of $20.00" in first
    assert "2 runs, 1 unpriced" in first
    assert re.findall(r"<span>(\$[\d.]+|unpriced)</span>", own) == ["unpriced", "$1.50"]
