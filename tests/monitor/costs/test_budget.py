import pytest

from tests.support.dashboard import press, signed_in


def fleet(budget=10, pauses=True):
    keys = f"monthly_budget_dollars = {budget}\npause_over_budget = {str(pauses).lower()}"
    return f'[[agents]]\nname = "Scout"\n{keys}'


def spend(box, dollars, minutes_later=120, tick=True):
    box.clock.advance(minutes=minutes_later)
    sent = {"status_value": "ok", "usage": {"dollars": dollars}}
    box.ok("write-agent-digest", agent_name="Scout", run_time=box.clock.now().isoformat(), **sent)
    if tick:
        box.tick()


def subjects(box):
    return [alert["subject"].removeprefix("notion-fleet: Scout ") for alert in box.alerts]


def proceeds(box):
    return box.ok("get-fleet-status")["agents"][0]["pause"] is None


def test_a_budget_alerts_once_at_80_and_once_at_100_percent_in_each_month(box):
    box.apply(fleet(pauses=False))
    for dollars in (7.9, 0.1, 1, 1, 1):
        spend(box, dollars)
    box.tick()

    assert subjects(box) == ["is at 80% of its budget", "is at 100% of its budget"]
    assert proceeds(box)

    box.at("2027-02-01 08:00")
    spend(box, 2)
    assert len(box.alerts) == 2


@pytest.fixture
def over(box):
    box.apply(fleet())
    spend(box, 12)
    assert box.ok("start-agent-run", agent_name="Scout")["proceed"] is False
    assert subjects(box) == ["is at 120% of its budget"]


@pytest.mark.usefixtures("over")
class TestOverBudget:
    def test_it_is_paused_until_the_month_ends(self, box):
        box.tick("2027-01-31 23:55")
        assert not proceeds(box)
        box.tick("2027-02-01 00:00")
        assert proceeds(box)
        spend(box, 10)
        assert not proceeds(box)

    def test_it_needs_the_operator_wherever_they_look(self, box):
        signed_in(box)
        status, page = box.ok("get-fleet-status"), box.http.get("/dashboard").text
        (scout,) = status["agents"]

        assert (status["healthy"], status["problems"], scout["state"]) == (False, [], "suspended")
        assert (
            scout["problem"]
            == "it is over its monthly budget, and paused until Mon 2027-02-01 00:00"
        )
        assert "1 agent needs you" in page
        assert 'value="resume"' in page
        box.apply(fleet(), append='[[agents]]\nname = "Brief"\nworker = "compose-morning-briefing"')
        lines = box.ok("compose-morning-briefing", apply=False)["lines"]
        assert any(line.startswith(f"❌ Scout — {scout['problem']}") for line in lines)

    @pytest.mark.parametrize("action", ["resume", "pause", "acknowledge"])
    def test_the_operators_decision_makes_the_fleet_healthy(self, box, action):
        signed_in(box)

        if action == "pause":  # A paused agent has no such button.
            box.ok("pause-agent", agent_name="Scout")
        else:
            press(box.http, action, agent="Scout", hours=48)
        page = box.http.get("/dashboard").text
        box.tick("2027-01-14 12:00")

        assert "The fleet is healthy" in page
        assert box.ok("get-fleet-status")["healthy"]
        assert len(box.alerts) == 1

    def test_it_is_repeated_daily_once_an_acknowledgement_has_run_out(self, box):
        box.ok("acknowledge-problem", agent_name="Scout", hours=1)
        for at in ("13 23:00", "14 11:00", "14 12:00", "15 11:00"):
            box.tick(f"2027-01-{at}")

        assert not box.ok("get-fleet-status")["healthy"]
        assert subjects(box)[1:] == ["still paused"] * 2

    def test_an_acknowledgement_does_not_cover_next_months_pause(self, box):
        box.ok("acknowledge-problem", agent_name="Scout", hours=1000)
        box.tick("2027-02-01 00:00")
        spend(box, 10)

        assert not box.ok("get-fleet-status")["healthy"]

    def test_a_budget_raised_far_enough_resumes_it_and_holds_in_its_turn(self, box):
        box.apply(fleet(budget=11))
        box.tick()
        assert not proceeds(box)
        box.apply(fleet(budget=20))
        box.tick()
        assert proceeds(box)
        spend(box, 8)
        assert not proceeds(box)

    def test_the_operators_resume_stands(self, box):
        box.ok("resume-agent", agent_name="Scout")
        spend(box, 1)
        assert proceeds(box)
        assert len(box.alerts) == 1

    @pytest.mark.parametrize("has_resumed", [False, True])
    def test_a_pause_that_runs_out_is_no_resume_and_undoes_none(self, box, has_resumed):
        if has_resumed:
            box.ok("resume-agent", agent_name="Scout")
            box.tick()
        box.ok("pause-agent", agent_name="Scout", until="2027-01-14")
        box.tick("2027-01-14 00:01")
        assert proceeds(box) is has_resumed

    def test_a_raised_budget_does_not_end_the_operators_pause(self, box):
        box.ok("pause-agent", agent_name="Scout")
        box.apply(fleet(budget=20))
        box.tick()
        assert not proceeds(box)


def with_history(box, dollars):
    box.apply('[[agents]]\nname = "Scout"')
    for _ in range(5):
        spend(box, dollars, tick=False)


def test_a_run_of_several_times_the_usual_is_one_alert(box):
    with_history(box, 0.5)
    for dollars in (1.2, 4, 5):
        spend(box, dollars)

    assert subjects(box) == ["had a costly run"]
    assert "cost $4.00, and its usual is $0.50" in box.alerts[0]["message"]


def test_a_burst_is_one_alert_however_long_it_lasts(box):
    with_history(box, 0.5)
    box.clock.advance(hours=2)
    for n in range(24):
        spend(box, 0.5, minutes_later=5, tick=n % 4 == 3)

    assert subjects(box) == ["had a burst of runs"]


def test_a_new_agent_and_a_cheap_one_make_no_noise(box):
    box.apply('[[agents]]\nname = "Scout"')
    for dollars in (0.1, 0.1, 9, 1, 1, 1, 1):
        spend(box, dollars, minutes_later=2, tick=False)
    box.tick()
    assert not box.alerts

    box.reset()
    with_history(box, 0.001)
    box.clock.advance(hours=2)
    for dollars in [0.001] * 8 + [0.2]:
        spend(box, dollars, minutes_later=2, tick=False)
    box.tick()
    assert not box.alerts


def test_a_schedule_of_many_runs_an_hour_is_no_burst(box):
    with_history(box, 0.5)
    box.clock.advance(hours=2)
    box.apply('[[agents]]\nname = "Scout"\nschedule = "*/5 * * * *"')
    for _ in range(8):
        spend(box, 0.5, minutes_later=5, tick=False)
    box.tick()

    assert not box.alerts


def test_a_budget_that_cannot_count_a_run_says_so_once_a_month(box):
    box.apply(fleet())
    usage = {"input_tokens": 9_000_000, "model": "our-own-model"}
    for day in ("01-13", "01-14", "02-01"):
        box.at(f"2027-{day} 09:00")
        box.ok("write-agent-digest", agent_name="Scout", status_value="ok", usage=usage)
        box.tick()

    assert subjects(box) == ["has runs that its budget cannot count"] * 2


def test_the_failure_of_the_run_that_spent_the_budget_is_told_too(box):
    box.apply(fleet())
    box.tick()
    sent = {"status_value": "failed", "summary": "It looped.", "usage": {"dollars": 12}}
    box.ok("write-agent-digest", agent_name="Scout", **sent)
    box.recover()
    assert sorted(subjects(box)) == ["failed", "is at 120% of its budget"]

    spend(box, 0)
    assert len(box.alerts) == 2  # it has not recovered while it is paused

    box.tick("2027-02-01 00:05")
    assert subjects(box)[2:] == ["has recovered"]


@pytest.mark.usefixtures("over")
def test_a_problem_that_ends_the_acknowledgement_of_a_budgets_pause_is_told(box):
    box.ok("acknowledge-problem", agent_name="Scout", hours=500)
    box.ok("write-agent-digest", agent_name="Scout", status_value="failed", usage={"dollars": 1})
    box.recover()

    assert (box.ok("get-fleet-status")["healthy"], sorted(subjects(box)[1:])) == (
        False,
        ["failed", "runs on through its budget's pause"],
    )
