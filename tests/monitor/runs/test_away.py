"""Pausing the whole fleet, and pausing from a date."""

import pytest

from notion_fleet.monitor.runs.marks import pause_mark, problems_mark
from notion_fleet.monitor.runs.summaries import read_summary
from tests.support.dashboard import drawn, press, signed_in, state_of, text_of

FLEET = "".join(
    f'[[agents]]\nname = "{name}"\nschedule = ["0 {hour} * * *"]\n{more}\n'
    for name, hour, more in (
        ("Mail", 8, ""),
        ("Sync", 8, ""),
        ("Briefing", 9, 'worker = "compose-morning-briefing"'),
    )
)
WHOM = ({"agent_name": "Mail"}, {"all": True})
HOLIDAY = {"from": "2027-01-14", "until": "2027-01-20"}


@pytest.fixture(autouse=True)
def _small_fleet(box):
    box.apply(f'zone = "America/Chicago"\n{FLEET}')
    box.digest("Mail")
    box.digest("Sync")
    box.at("2027-01-13 09:00")
    box.ok("compose-morning-briefing")


def states(box):
    return [each["state"] for each in box.ok("get-fleet-status")["agents"]]


def test_a_holiday_begins_and_ends_by_itself_and_nothing_is_missed(box):
    assert len(box.ok("pause-agent", all=True, **HOLIDAY)["agent_names"]) == 3
    assert states(box) == ["ok"] * 3
    assert state_of(box, "Mail")["planned_pause"]["since"].startswith("2027-01-14")

    box.tick("2027-01-19 12:00")
    assert (states(box), box.alerts) == (["suspended"] * 3, [])
    assert box.ok("start-agent-run", agent_name="Mail")["proceed"] is False

    box.tick("2027-01-20 00:05")
    assert (states(box), box.ok("get-fleet-status")["away"]) == (["ok"] * 3, None)
    box.tick("2027-01-20 23:00")
    assert [each["count"] for each in state_of(box, "Mail")["open_problems"]] == [1]


def test_a_run_before_a_planned_pause_is_still_owed(box):
    box.ok("pause-agent", agent_name="Mail", **HOLIDAY | {"from": "2027-01-15"})
    box.tick("2027-01-14 23:00")

    assert state_of(box, "Mail")["state"] == "missing"


def test_a_second_pause_does_not_make_the_slots_of_the_first_owed(box):
    box.ok("pause-agent", agent_name="Mail", until="2027-01-17")
    box.at("2027-01-17 01:00")
    box.ok("pause-agent", agent_name="Mail", **HOLIDAY | {"from": "2027-01-18"})
    box.tick()

    assert state_of(box, "Mail")["open_problems"] == []


@pytest.mark.parametrize("period", [{}, HOLIDAY])
def test_resuming_all_leaves_an_agent_that_was_paused_by_itself(box, period):
    box.ok("pause-agent", agent_name="Sync", reason="Broken")
    box.ok("pause-agent", all=True, **period)
    box.ok("pause-agent", all=True, **period)

    reply = box.ok("resume-agent", all=True)

    assert (reply["agent_names"], "Sync" in reply["warnings"][0]) == (["Mail", "Briefing"], True)
    assert states(box) == ["ok", "suspended", "ok"]
    assert state_of(box, "Mail")["planned_pause"] is box.ok("get-fleet-status")["away"] is None
    assert box.ok("resume-agent", all=True)["resumed"] is False


@pytest.mark.parametrize("whom", WHOM)
@pytest.mark.parametrize(("until", "missed"), [("2027-01-14", 2), ("2027-01-18", 0)])
def test_a_holiday_stands_beside_a_pause_and_the_days_between_are_owed(box, whom, until, missed):
    box.ok("pause-agent", agent_name="Mail", until=until)
    assert not box.ok("pause-agent", **whom, **HOLIDAY | {"from": "2027-01-16"})["warnings"]
    assert state_of(box, "Mail")["pause"]["until"].startswith(until)
    assert state_of(box, "Mail")["planned_pause"]["until"].startswith("2027-01-20")

    box.tick("2027-01-20 00:05")

    assert sum(each["count"] for each in state_of(box, "Mail")["open_problems"]) == missed


@pytest.mark.parametrize("whom", WHOM)
def test_a_short_pause_leaves_a_planned_holiday(box, whom):
    box.ok("pause-agent", **whom, **HOLIDAY)
    box.ok("pause-agent", agent_name="Mail")
    box.ok("resume-agent", agent_name="Mail")
    assert states(box)[0] == "ok"

    box.tick("2027-01-19 12:00")

    assert (states(box)[0], state_of(box, "Mail")["open_problems"]) == ("suspended", [])


def over_budget(box, dollars):
    budget = f"monthly_budget_dollars = {dollars}\npause_over_budget = true\n"
    box.apply(f'zone = "America/Chicago"\n{FLEET}'.replace("schedule", f"{budget}schedule", 1))
    box.digest("Mail", usage={"dollars": 2}, summary=f"Within {dollars}")
    box.tick()


@pytest.mark.parametrize("whom", WHOM)
def test_a_budget_pauses_and_resumes_without_touching_a_planned_holiday(box, whom):
    box.ok("pause-agent", **whom, **HOLIDAY)
    over_budget(box, 1)
    assert state_of(box, "Mail")["pause"]["by"] == "budget"

    over_budget(box, 100)

    mail = state_of(box, "Mail")
    assert (mail["pause"], mail["planned_pause"]["since"][:10]) == (None, HOLIDAY["from"])


def test_the_end_of_a_holiday_waives_no_budget(box):
    over_budget(box, 1)
    box.ok("pause-agent", all=True)
    box.tick("2027-01-15 12:00")

    assert box.ok("resume-agent", all=True)["agent_names"] == ["Sync", "Briefing"]
    box.tick()
    assert state_of(box, "Mail")["pause"]["by"] == "budget"


def test_pausing_again_and_again_stores_no_more(box):
    for day in range(14, 20):
        box.ok("pause-agent", agent_name="Mail", **{"from": f"2027-01-{day}"})
        box.at(f"2027-01-{day} 01:00")

    assert len(read_summary(box.sandbox.operator.begin(10), box.fleet.find("Mail")).pauses) == 2


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"all": True, "agent_name": "Mail"},
        {"all": True, "from": "soon"},
        {"all": True, "from": "2027-02-02", "until": "2027-02-01"},
    ],
)
def test_an_unclear_pause_is_refused(box, body):
    assert (box.post("pause-agent", body).status, states(box)) == (400, ["ok"] * 3)


def test_only_the_first_briefing_after_an_absence_sums_it_up(box):
    box.ok("pause-agent", all=True, **HOLIDAY)
    box.at("2027-01-16 08:00")
    box.digest("Sync", status_value="failed", needs_review=["Which repo?"])
    box.at("2027-01-20 09:00")

    lines = box.ok("compose-morning-briefing")["lines"]

    period, *rest = lines[lines.index("While you were away") + 1 : lines.index("Agents")]
    assert period.endswith("3 agents, with 18 scheduled runs in that time.")
    assert rest == [
        "Sync made 1 run all the same, of which 1 went wrong.",
        "Open for review: 1, of which 1 came since you left.",
    ]
    box.at("2027-01-21 09:00")
    assert "While you were away" not in box.ok("compose-morning-briefing")["lines"]


def test_a_paused_agents_line_in_the_briefing_says_so(box):
    box.at("2027-01-14 08:00")
    box.digest("Mail")
    box.ok("pause-agent", all=True)

    lines = box.ok("compose-morning-briefing", apply=False)["lines"]

    assert lines[lines.index("Agents") + 1 :][:2] == [
        "⏸️ Mail — paused; 1 run, nothing to report: Nothing new.",
        "Paused: Sync",
    ]


def test_a_choice_from_an_old_view_is_refused_by_the_worker_itself(box):
    box.digest("Sync", status_value="failed")
    box.ok("pause-agent", all=True, **HOLIDAY)
    old = {"if_unchanged": pause_mark()}
    calls = [
        *((w, whom | old) for w in ("pause-agent", "resume-agent") for whom in WHOM),
        ("acknowledge-problem", {"agent_name": "Sync", "if_unchanged": problems_mark([], None)}),
    ]

    assert [box.post(*call).status for call in calls] == [400] * 5
    assert states(box) == ["ok", "failed", "ok"]


def test_the_dashboard_plans_a_holiday_and_ends_it(box):
    signed_in(box)
    old_tab = drawn(box.http, "pause", all="true")

    planned = text_of(press(box.http, "pause", all="true", **HOLIDAY))

    assert "The fleet is paused from Thu 14 Jan, 00:00 until Wed 20 Jan, 00:00." in planned
    assert box.http.post("/dashboard", data=old_tab).status_code == 409
    box.tick("2027-01-14 01:00")
    signed_in(box)
    assert "‖ The fleet is paused" in text_of(box.http.get("/dashboard"))
    assert "The fleet is resumed." in text_of(press(box.http, "resume", all="true"))
    assert states(box) == ["ok"] * 3
