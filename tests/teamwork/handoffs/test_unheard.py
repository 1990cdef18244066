"""Work that is passed to nobody who will see it is warned of."""

import pytest

from tests.support.pages import title_of

INBOX, HOME, PAUSED = "Inbox Manager", "Personal Ops Manager", "Template Freshness Watcher"


def escalating(box, *targets):
    fields = {"escalation_reason": "A bill", "escalation_owner": "them", "handoff_complete": False}
    reply = box.digest(INBOX, escalations=[{"escalated_to": to, **fields} for to in targets])
    assert reply.status == 200
    return reply["warnings"]


@pytest.mark.parametrize(
    ("target", "meant"),
    [
        ("Personal Ops Manger", HOME),
        ("personal-ops-manager", HOME),
        ("📚 Docs Librarian", "Docs Librarian"),
        ("the Time Log Auditor agent", "Time Log Auditor"),
        ("Insyncerator", "GitHub Insyncerator"),
        ("GitHub Sync", "GitHub Insyncerator"),
        ("Client Weekly Reportr", "VEP Weekly Reporter"),
    ],
)
def test_a_handoff_to_nearly_an_agent_names_that_agent(box, target, meant):
    (warning,) = box.handoff(target_agent=target)["warnings"]

    assert f"Did you mean {meant}?" in warning


@pytest.mark.parametrize("target", ["Dana", "Rep", "Marian Lee", "Accounts payable", HOME])
def test_a_handoff_to_a_person_or_a_working_agent_needs_no_warning(box, target):
    assert box.handoff(target_agent=target)["warnings"] == []


def test_a_handoff_to_a_suspended_agent_is_kept_with_a_warning_until_it_resumes(box):
    box.apply(replace={"suspended = true": "suspended = 2027-01-14"})
    during = box.handoff("First", target_agent=PAUSED)
    box.clock.advance(days=1)

    assert (during["task_created"], "suspended until 2027-01-14" in during["warnings"][0]) == (
        True,
        True,
    )
    assert box.handoff("Second", target_agent=PAUSED)["warnings"] == []


def test_an_escalation_needs_a_handoff_to_that_agent(box):
    box.handoff(source_agent=INBOX, target_agent=HOME)
    box.handoff(source_agent=HOME, target_agent="Docs Librarian")

    (warning,) = escalating(box, HOME, "Dana", "docs librarian", "Docs Librarian")

    assert ("Docs Librarian" in warning, "create-handoff-marker" in warning) == (True, True)


def test_a_handoff_from_before_the_window_stands_behind_no_escalation(box):
    box.handoff(source_agent=INBOX, target_agent=HOME)
    box.clock.advance(days=8)

    assert len(escalating(box, HOME)) == 1


def test_an_escalation_to_a_misspelt_or_suspended_agent(box):
    box.handoff(source_agent=INBOX, target_agent=PAUSED)

    misspelt, suspended = escalating(box, "Doc Librarian", PAUSED)

    assert ("Did you mean Docs Librarian?" in misspelt, "suspended" in suspended) == (True, True)


def by_the_operator(box):
    box.ok("pause-agent", agent_name=HOME, until="2027-01-20")


def by_its_box(box):
    box.tick()
    (row,) = (row for row in box.rows("agent_registry") if title_of(row) == HOME)
    box.edit_page(row["id"], properties={"Paused": {"checkbox": True}})
    box.recover(ticks=1)


def by_its_budget(box):
    name = f'name = "{HOME}"'
    box.apply(replace={name: f"{name}\nmonthly_budget_dollars = 1\npause_over_budget = true"})
    box.digest(HOME, usage={"dollars": 2})
    box.tick()


@pytest.mark.parametrize(
    ("pause", "until"),
    [
        (by_the_operator, " until Wed 2027-01-20 00:00"),
        (by_its_box, ""),
        (by_its_budget, " until Mon 2027-02-01 00:00"),
    ],
)
def test_work_for_a_paused_agent_is_kept_with_a_warning_until_it_resumes(box, pause, until):
    pause(box)
    why = f"{HOME} is paused{until}, and sees no handoff before it resumes."

    for _ in ("first", "resent"):
        assert box.handoff(source_agent=INBOX, target_agent=HOME)["warnings"] == [
            f"target_agent: {why}"
        ]
    assert escalating(box, HOME) == [f"escalations: {why}"]

    box.ok("resume-agent", agent_name=HOME)
    assert len(box.ok("start-agent-run", agent_name=HOME)["handoffs"]) == 1
    assert box.handoff("Second", source_agent=INBOX, target_agent=HOME)["warnings"] == []
