"""A handoff is waiting, seen or done, and work that reaches nobody comes to the operator."""

import pytest

SOURCE = '[[agents]]\nname = "Mail"\n'
BRIEFING = '[[agents]]\nname = "Briefing"\nworker = "compose-morning-briefing"\n'
DAILY = 'schedule = ["0 10 * * *"]'


def fleet(box, target=DAILY):
    entry = "" if target is None else f'[[agents]]\nname = "Ops"\n{target}\n'
    box.apply(f'zone = "America/Chicago"\n{SOURCE}{BRIEFING}{entry}')


@pytest.fixture(autouse=True)
def _small_fleet(box):
    fleet(box)


def hand_over(box, to="Ops"):
    body = {"escalation_reason": "A bill", "item_key": "m-1", "create_task": False}
    return box.ok("create-handoff-marker", source_agent="Mail", target_agent=to, **body)


def listed(box):
    (handoff,) = box.ok("list-handoffs", days=100)["handoffs"]
    return handoff


def reviews(box, at=None):
    box.tick(at)
    return [(each["kind"], each["description"]) for each in box.ok("list-review-items")["items"]]


def test_it_waits_is_seen_and_is_done_by_a_run_that_does_not_fail(box):
    hand_over(box)
    states = [listed(box)["state"]]
    for status in ("failed", "complete"):
        box.clock.advance(minutes=10)
        box.ok("start-agent-run", agent_name="Ops")
        states.append(listed(box)["state"])
        box.digest("Ops", status_value=status)
        states.append(listed(box)["state"])

    assert states == ["waiting", "seen", "seen", "seen", "done"]
    assert reviews(box, "2027-01-20 12:00") == []


def test_a_refused_start_has_not_seen_it(box):
    hand_over(box)
    box.ok("pause-agent", agent_name="Ops")
    box.ok("start-agent-run", agent_name="Ops")

    assert listed(box)["state"] == "waiting"


@pytest.mark.parametrize(
    ("target", "not_yet", "by", "why"),
    [
        (DAILY, "2027-01-14 10:05", "2027-01-14 23:00", "had runs due"),
        ('every = "1d"', "2027-01-15 08:00", "2027-01-16 07:00", "had runs due"),
        (
            f"{DAILY}\nsuspended = 2027-01-20",
            "2027-01-21 09:00",
            "2027-01-21 23:00",
            "had runs due",
        ),
        (f"{DAILY}\nsuspended = true", "2027-01-26 09:00", "2027-01-27 09:00", "no run due"),
        ("", "2027-01-26 09:00", "2027-01-27 09:00", "no run due"),
    ],
)
def test_one_that_is_not_seen_enters_the_review_queue_once(box, target, not_yet, by, why):
    fleet(box, target)
    hand_over(box)
    assert reviews(box, not_yet) == []

    ((kind, text),) = reviews(box, by)

    assert (kind, "A bill (item m-1)" in text, why in text) == ("unseen_handoff", True, True)
    box.ok("resolve-review-item", id=box.ok("list-review-items")["items"][0]["id"])
    assert reviews(box, "2027-01-28 09:00") == []


def test_a_holiday_makes_no_handoff_overdue(box):
    hand_over(box)
    box.ok("pause-agent", all=True, until="2027-02-05")

    assert reviews(box, "2027-02-04 12:00") == reviews(box, "2027-02-05 23:00") == []


def test_one_to_a_person_has_no_state_and_is_never_overdue(box):
    hand_over(box, "Dana")

    assert (listed(box)["state"], reviews(box, "2027-02-20 12:00")) == (None, [])


def test_one_to_a_retired_agent_is_for_review_at_once(box):
    fleet(box, None)

    reply = hand_over(box, "ops")
    hand_over(box, "Ops")

    assert (reply["needs_manual_review"], "retired" in reply["warnings"][0]) == (True, True)
    (item,) = box.ok("list-review-items")["items"]
    assert (item["times_raised"], reviews(box)) == (1, [("unseen_handoff", item["description"])])


@pytest.mark.parametrize("is_done", [False, True])
def test_retiring_an_agent_brings_up_what_it_had_not_done(box, is_done):
    hand_over(box)
    box.clock.advance(minutes=1)
    box.ok("start-agent-run", agent_name="Ops")
    if is_done:
        box.digest("Ops")
    fleet(box, None)

    assert len(reviews(box)) == (not is_done)


def test_the_digest_of_its_run_becomes_its_source(box):
    box.digest("Mail", summary="The run before")
    box.clock.advance(minutes=5)
    box.ok("start-agent-run", agent_name="Mail")
    hand_over(box)
    assert listed(box)["source_digest_url"] is None

    url = box.digest("Mail")["page_url"]

    assert listed(box)["source_digest_url"] == url
    box.tick()
    box.clock.advance(days=3)
    assert listed(box)["source_digest_url"] == url


def escalate(box, to):
    box.digest("Mail", escalations=[{"escalated_to": to, "escalation_reason": "A bill"}])


def line(box):
    lines = box.ok("compose-morning-briefing", apply=False)["lines"]
    return next(each for each in lines if " Mail — " in each)


@pytest.mark.parametrize(("to", "named"), [("Ops", "Ops"), ("Dana", "a person")])
def test_an_escalation_with_no_handoff_is_told_to_the_operator(box, to, named):
    escalate(box, to)

    assert line(box).startswith("⚠️ Mail — 1 run, 1 escalation that no handoff passed on · ")
    ((kind, text),) = reviews(box, "2027-01-13 08:20")
    assert (kind, f"to {named}," in text) == ("missing_handoff", True)
    assert line(box).startswith("⚠️")


def test_a_handoff_that_follows_the_warning_stands_behind_the_escalation(box):
    escalate(box, "Ops")
    box.tick()
    hand_over(box)

    assert line(box).startswith("✅ Mail — 1 run, 1 hand-off")
    assert reviews(box, "2027-01-13 08:20") == []
