"""The forecast is what was spent plus what is ahead, and each overrun is told."""

import pytest

from notion_fleet_local.setup.keys import create_ping_key
from tests.support.dashboard import signed_in

SCOUT = '[[agents]]\nname = "Scout"\n'
DAILY = SCOUT + 'schedule = "0 9 * * *"\ncredits_per_run = 100\n'
BRIEF = '[[agents]]\nname = "Brief"\nworker = "compose-morning-briefing"\n'


def apply(box, agents, credits=""):
    box.apply(f'zone = "America/Chicago"\n[credits]\n{credits}\n{agents}')


def spend(box, at=None, **usage):
    box.at(at) if at else box.clock.advance(hours=2)
    sent = {"status_value": "ok", "run_time": box.clock.now().isoformat(), "usage": usage}
    box.ok("write-agent-digest", agent_name="Scout", **sent)


def subjects(box):
    return [alert["subject"].removeprefix("notion-fleet: ") for alert in box.alerts]


def briefing(box, apply=False):
    return "\n".join(box.ok("compose-morning-briefing", apply=apply)["lines"])


def dashboard(box):
    signed_in(box)
    return box.http.get("/dashboard").text


def test_ten_minutes_before_the_month_ends_the_forecast_is_what_was_spent(box):
    apply(box, DAILY)
    spend(box, "2027-01-31 09:00", dollars=17.67)
    box.at("2027-01-31 23:50")

    assert box.ok("forecast-credits")["dollars"] == 17.67


def test_missed_slots_and_those_before_it_was_added_are_not_billed(box):
    apply(box, DAILY)
    box.tick()
    spend(box, "2027-01-21 09:00")
    box.tick("2027-01-21 12:00")

    reply = box.ok("forecast-credits")

    assert (reply["spent_dollars"], reply["agents"][0]["runs_ahead"]) == (1, 10)
    assert reply["dollars"] == 1 + 10 * 1.2


def test_a_run_that_a_worker_did_alone_is_not_charged_the_estimate(box):
    apply(box, BRIEF + 'credits_per_run = 100\nschedule = "0 9 * * *"\nrun_on_schedule = true')
    box.tick()
    box.at("2027-01-13 09:00")
    box.ok("_sandbox/jobs")

    (run,) = box.ok("get-run-history", agent_name="Brief")["runs"]
    assert (run["cost_dollars"], box.ok("forecast-credits")["dollars"]) == (0, 0)


def test_the_fleets_budget_is_told_at_each_level_and_as_the_overrun_doubles(box):
    apply(box, SCOUT + BRIEF, "monthly_budget_dollars = 5")
    for dollars in (4, 1, 1, 14):
        spend(box, dollars=dollars)
        box.tick()
    box.tick()

    assert subjects(box) == [f"The fleet is at {n}% of its budget" for n in (80, 100, 400)]
    assert not box.ok("get-fleet-status")["healthy"]
    assert "The fleet is over its budget" in dashboard(box)
    assert "itself has a problem" not in box.http.get("/dashboard/agent?name=Scout").text
    assert briefing(box).count("400% of the $5.00 budget") == 1

    box.tick("2027-02-01 00:05")
    assert box.ok("get-fleet-status")["healthy"]


def test_a_forecast_over_the_budget_is_told_once_and_is_not_green(box):
    box.tick()
    apply(box, DAILY, "monthly_budget_dollars = 10")
    assert "The forecast is over the budget" in dashboard(box)
    box.recover()

    assert subjects(box) == ["The fleet's forecast is over its budget"]
    assert "forecast of $22.80 is over" in box.ok("get-fleet-status")["problems"][0]
    assert "<b>over budget</b>" in dashboard(box)

    apply(box, DAILY, "monthly_budget_dollars = 23")
    box.tick()
    assert box.ok("get-fleet-status")["healthy"]
    assert "<b>under budget</b>" in dashboard(box)


def test_a_dearer_runaway_is_told_too_and_one_briefing_has_both(box):
    apply(box, SCOUT + BRIEF)
    for dollars in (0.5, 0.5, 0.5, 0.5, 0.5, 1.8, 45):
        spend(box, dollars=dollars)
        box.tick()
    box.clock.advance(minutes=1)

    assert subjects(box) == ["Scout had a costly run"] * 2
    written = briefing(box, apply=True)
    assert ("cost $1.80" in written, "cost $45.00" in written) == (True, True)
    assert "costly run" not in briefing(box)


def test_a_job_that_runs_on_through_its_pause_is_told_and_again_as_it_doubles(box):
    budget = "monthly_budget_dollars = 5\npause_over_budget = true\n"
    apply(box, SCOUT + "credits_per_run = 500\n" + budget + BRIEF)
    address = f"/ping/{create_ping_key(box.sandbox.operator, 'Scout')[1]}"
    for _ in range(5):
        box.clock.advance(hours=2)
        box.http.get(address)
        box.tick()

    assert subjects(box) == [
        "Scout is at 100% of its budget",
        *["Scout runs on through its budget's pause"] * 2,
    ]
    assert "$20.00 of $5.00 this month. It is paused, and has run all the same" in briefing(box)


def test_a_run_that_was_under_way_at_the_pause_is_not_running_on(box):
    apply(box, SCOUT + "monthly_budget_dollars = 5\npause_over_budget = true")
    spend(box, dollars=6)
    box.ok("start-agent-run", agent_name="Scout")
    box.tick()
    spend(box, "2027-01-13 10:15", dollars=1)
    box.tick()

    assert subjects(box) == ["Scout is at 120% of its budget"]


def test_the_month_starts_on_the_subscriptions_day(box):
    apply(
        box, SCOUT + "monthly_budget_dollars = 5\npause_over_budget = true", "month_starts_on = 15"
    )
    spend(box, dollars=6)
    box.tick()
    (scout,) = box.ok("get-fleet-status")["agents"]
    assert scout["pause"]["until"].startswith("2027-01-15")

    spend(box, "2027-01-15 00:10", dollars=1)
    box.tick()
    spend(box, "2027-02-14 23:00", dollars=2)

    assert box.ok("get-fleet-status")["agents"][0]["pause"] is None
    assert box.ok("forecast-credits")["spent_dollars"] == 3
    assert box.ok("forecast-credits", month="2026-12")["spent_dollars"] == 6


@pytest.mark.parametrize(
    ("today", "days"),
    [("02-27", ("2027-01-31", "2027-02-27")), ("02-28", ("2027-02-28", "2027-03-30"))],
)
def test_a_short_month_renews_on_its_last_day(box, today, days):
    apply(box, SCOUT, "month_starts_on = 31")
    box.at(f"2027-{today} 12:00")

    reply = box.ok("forecast-credits")

    assert (reply["first_day"], reply["last_day"]) == days


def test_a_price_that_is_set_later_applies_to_the_months_earlier_runs(box):
    apply(box, SCOUT + "credits_per_run = 100")
    own = {"model": "house-model", "input_tokens": 1_000_000, "output_tokens": 100_000}
    known = {"model": "gpt-4o", "input_tokens": 100_000, "output_tokens": 10_000}
    spend(box, **own)
    box.tick("2027-01-14 08:00")
    spend(box, calls=[own, known])
    assert box.ok("forecast-credits")["spent_dollars"] == 1.35

    apply(box, SCOUT + 'credits_per_run = 100\n[prices."house-model"]\ninput = 2\noutput = 10')

    reply, runs = box.ok("forecast-credits"), box.ok("get-run-history", agent_name="Scout")["runs"]
    assert (reply["spent_dollars"], reply["warnings"]) == (6.35, [])
    assert [run["cost_dollars"] for run in runs] == [3.35, 3]


SONNET = {"model": "claude-sonnet-4-5"}
CACHE = {"cache_creation_input_tokens": 40_000, "cache_read_input_tokens": 150_000}
OPENAI = {"model": "gpt-4o", "prompt_tokens": 100_000}
PLAIN = {"input_tokens": 100_000, "output_tokens": 10_000}


def test_each_providers_usage_is_costed_from_the_digest_to_the_month(box):
    cached = {"completionTokens": 1000, "promptTokensDetails": {"cachedTokens": 90_000}}
    cases = [
        (SONNET | CACHE | {"input_tokens": 10, "output_tokens": 500}, 0.20253),
        (OPENAI | cached, 0.1475),
        (SONNET | {"input_tokens": 2_000_000, "output_tokens": 20_000, "requests": 40}, 6.3),
        (OPENAI | {"completion_tokens": 10_000}, 0.35),
        (PLAIN | {"model": "us.anthropic.claude-sonnet-4-5-20250929-v1:0"}, 0.495),
        (PLAIN | {"model": "ollama/deepseek-r1:8b"}, 0),
        (PLAIN | {"model": "deepseek/deepseek-r1:free"}, 0),
    ]
    apply(box, SCOUT + "credits_per_run = 100")
    for usage, _ in cases:
        spend(box, **usage)

    runs = box.ok("get-run-history", agent_name="Scout")["runs"]
    assert [run["cost_dollars"] for run in reversed(runs)] == [dollars for _, dollars in cases]
    assert box.ok("forecast-credits")["spent_dollars"] == 7.495
