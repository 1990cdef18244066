import pytest


def estimates(**by_emoji):
    return {f'emoji = "{e}"': f'emoji = "{e}"\ncredits_per_run = {c}' for e, c in by_emoji.items()}


def by_name(reply, field):
    return {agent["agent_name"]: agent[field] for agent in reply["agents"]}


def test_3520_credits_come_to_4224_with_the_margin_and_42_dollars_24(box):
    box.at("2026-12-31 12:00")
    box.apply(replace=estimates(**{"📧": 30, "🐙": 20, "🔍": 27.5, "🧩": 500}))

    reply = box.ok("forecast-credits", month="2027-01")

    assert (reply["credits"], reply["credits_with_margin"], reply["dollars"]) == (3520, 4224, 42.24)
    assert by_name(reply, "credits")["Template Freshness Watcher"] == 0
    assert by_name(reply, "credits")["Docs Librarian"] is None
    assert "Docs Librarian" in reply["agents_without_estimate"]
    assert {"Template Freshness Watcher", "Morning Briefing"}.isdisjoint(
        reply["agents_without_estimate"]
    )


def test_an_agent_that_never_runs_is_not_said_to_be_left_out_of_the_short_list_either(box):
    box.apply(append='[[agents]]\nname = "Idle"')

    whole, short = (box.ok("forecast-credits", with_costs_only=only) for only in (False, True))

    assert "Inbox Manager" in short["agents_without_estimate"]
    assert short["agents_without_estimate"] == whole["agents_without_estimate"]


@pytest.mark.parametrize(
    ("month", "inbox", "librarian"), [("2027-01", 93, 3), ("2027-02", 84, 2), ("2027-03", 93, 3)]
)
def test_scheduled_runs_follow_the_calendar(box, month, inbox, librarian):
    runs = by_name(box.ok("forecast-credits", month=month), "scheduled_runs")

    assert (runs["Inbox Manager"], runs["Docs Librarian"]) == (inbox, librarian)


def test_unscheduled_runs_are_added_and_the_briefing_warns_at_80_percent_of_the_budget(box):
    box.apply(replace=estimates(**{"🐙": 100}), append="[credits]\nmonthly_budget_dollars = 5")

    def warns():
        lines = box.ok("compose-morning-briefing", apply=False)["lines"]
        return any("80% of the $5.00 budget" in line for line in lines)

    for at in ("08:05", "08:30", "14:00"):
        box.at(f"2027-01-13 {at}")
        box.digest()
    reply = box.ok("forecast-credits")
    assert (reply["credits"], reply["spent_dollars"], reply["budget_used"]) == (
        300 + 18 * 100,
        3,
        0.6,
    )
    assert not warns()
    box.at("2027-01-14 08:00")
    box.digest()
    assert warns()


def test_a_month_that_is_none_is_refused(box):
    assert "YYYY-MM" in box.post("forecast-credits", {"month": "January"})["error"]


def test_a_suspension_does_not_undo_what_was_spent(box):
    box.digest()
    box.apply(replace={'emoji = "🐙"': 'emoji = "🐙"\ncredits_per_run = 100\nsuspended = true'})

    reply = box.ok("forecast-credits")

    assert (reply["credits"], reply["spent_credits"]) == (100, 100)
