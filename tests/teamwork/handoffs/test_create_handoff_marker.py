from functools import partial

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.bodies import DIGEST_URL
from tests.support.pages import cell, links_in, title_of

BACK = {"source_agent": "Personal Ops Manager", "target_agent": "Inbox Manager"}


def outcome(reply):
    assert (reply.status, reply["success"]) == (200, True), reply
    assert reply["escalation_capped"] == reply["needs_manual_review"]
    flags = {
        "task": "task_created",
        "duplicate": "duplicate_prevented",
        "capped": "escalation_capped",
    }
    return "+".join(name for name, field in flags.items() if reply[field]) or "accepted"


def test_a_first_handoff_makes_its_task(box):
    client = box.type_page("Acme", database="clients")["id"]

    reply = box.handoff("A bill is due", client_relation_ids=[client])

    (task,) = box.rows("tasks")
    assert reply == {
        "success": True,
        "handoff_block": (
            "🤝 Escalated to Personal Ops Manager\n\n"
            "Escalation Reason: A bill is due\n"
            "Escalation Owner: Personal Ops Manager\n"
            "Handoff Complete: No\n"
            f"Source: {DIGEST_URL}\n"
            f"Task: {task['url']}"
        ),
        "task_created": True,
        "task_url": task["url"],
        "task_id": task["id"].replace("-", ""),
        "duplicate_prevented": False,
        "existing_task_url": None,
        "escalation_capped": False,
        "needs_manual_review": False,
        "queued": False,
        "warnings": [],
    }
    assert title_of(task) == "Handoff: Inbox Manager → Personal Ops Manager — 2027-01-13"
    assert (cell(task, "Priority"), cell(task, "Client")) == ("🟡 Medium", [client])
    assert "A bill is due" in box.lines(task["id"])[0]
    assert links_in(box.notion.blocks(task["id"])) == [DIGEST_URL]


def test_a_handoff_to_a_person_without_a_task_calls_no_one(box):
    reply = box.handoff(target_agent="Sam", create_task=False)

    assert (outcome(reply), reply["task_url"], reply["task_id"]) == ("accepted", None, None)
    assert reply["handoff_block"].startswith("🤝 Escalated to Sam\n\n")
    assert "Task:" not in reply["handoff_block"]
    assert box.notion.calls == []


@pytest.mark.parametrize(
    ("now", "due"),
    [
        ("2027-01-14 23:59", "2027-01-15"),
        ("2027-01-15 00:00", "2027-01-18"),
        ("2027-01-16 12:00", "2027-01-18"),
        ("2027-03-14 23:30", "2027-03-15"),
    ],
)
def test_the_task_is_due_the_next_weekday_in_the_fleets_zone(box, now, due):
    box.at(now)

    box.handoff(task_priority="🔴 High")

    (task,) = box.rows("tasks")
    assert (cell(task, "Due"), cell(task, "Priority")) == (due, "🔴 High")
    assert title_of(task).endswith(now[:10])


@pytest.mark.parametrize(
    "wrong",
    [
        {"target_agent": " inbox manager"},
        {"source_agent": "Sam"},
        {"escalation_reason": " "},
        {"task_priority": "urgent"},
    ],
)
def test_an_invalid_handoff_names_the_field(box, wrong):
    reply = box.handoff(**wrong)

    assert (reply.status, reply["error"].split(":")[0]) == (400, *wrong)


def test_a_repeat_is_a_duplicate_and_does_not_count(box):
    first = box.handoff()

    for _ in range(3):
        again = box.handoff()
        assert (outcome(again), again["existing_task_url"]) == ("duplicate", first["task_url"])
    assert outcome(box.handoff("Another", create_task=False)) == "accepted"


def test_a_repeat_can_ask_for_the_task_that_it_lacked_without_counting(box):
    box.handoff(create_task=False)
    assert box.handoff(create_task=False)["existing_task_url"] is None

    assert [outcome(box.handoff()), outcome(box.handoff())] == ["task", "duplicate"]
    assert outcome(box.handoff("Second", create_task=False)) == "accepted"
    assert outcome(box.handoff("Second")) == "duplicate"  # added to the open task, cap or no cap
    assert "Second" in box.lines(box.rows("tasks")[0]["id"])[-1]
    assert (outcome(box.handoff("Third")), len(box.rows("tasks"))) == ("capped", 1)


def test_a_new_reason_is_added_to_the_open_task_and_counts(box):
    first = box.handoff("First")

    second = box.handoff("Second")

    assert (outcome(second), second["existing_task_url"]) == ("duplicate", first["task_url"])
    assert outcome(box.handoff("Second")) == "duplicate"
    assert sum("Second" in line for line in box.lines(first["task_id"])) == 1
    capped = box.handoff("Third")
    assert outcome(capped) == "capped"
    assert capped["handoff_block"].startswith(
        "⚠️ Not passed on to Personal Ops Manager: 2 handoffs already went in this direction"
    )
    assert outcome(box.handoff("The other way", **BACK)) == "task"


@pytest.mark.parametrize(
    ("change", "second"),
    [
        ({"in_trash": True}, "task"),
        ({"properties": {"Status": {"status": {"name": "Done"}}}}, "task"),
        ({"properties": {"Status": {"status": {"name": "In progress"}}}}, "duplicate"),
    ],
)
def test_a_task_is_open_unless_trashed_or_complete(box, change, second):
    box.edit_page(box.handoff("First")["task_id"], **change)

    assert outcome(box.handoff("Second")) == second


def test_a_status_added_to_the_complete_group_closes_a_task(box):
    task = box.handoff("First")["task_id"]
    options = [{"name": "Not started"}, {"name": "Shipped", "group": "Complete"}]
    box.change_columns("tasks", {"Status": {"status": {"options": options}}})
    box.edit_page(task, properties={"Status": {"status": {"name": "Shipped"}}})

    assert outcome(box.handoff("Second")) == "task"


@pytest.mark.parametrize("status", ["Done", "Closed", "Complete", "Archived", "Waiting"])
def test_a_select_status_closes_a_task_by_its_name(box, status):
    box.change_columns("tasks", {"Status": {"select": {}}})
    box.edit_page(
        box.handoff("First")["task_id"], properties={"Status": {"select": {"name": status}}}
    )

    assert outcome(box.handoff("Second")) == ("duplicate" if status == "Waiting" else "task")


@pytest.mark.parametrize(
    ("start", "inside", "outside"),
    [
        ("2027-01-13 08:00", "2027-01-20 07:59:50", "2027-01-20 08:00:10"),
        ("2027-03-10 08:00", "2027-03-17 08:59:50", "2027-03-17 09:00:10"),
        ("2027-11-03 08:00", "2027-11-10 06:59:50", "2027-11-10 07:00:10"),
    ],
)
def test_the_window_is_168_hours_also_across_dst(box, start, inside, outside):
    box.at(start)
    box.handoff("First")
    box.handoff("Second", create_task=False)

    box.at(inside)
    assert [outcome(box.handoff(r)) for r in ("First", "Third")] == ["duplicate", "capped"]
    box.at(outside)
    assert outcome(box.handoff("First")) == "task"


def test_an_open_task_from_before_the_window_is_not_added_to(box):
    box.handoff("First")
    box.clock.advance(days=3)
    box.handoff("Second")
    box.clock.advance(days=5)

    assert outcome(box.handoff("Third")) == "task"


@pytest.mark.parametrize("day", ["2027-01-13", "2027-03-14", "2027-11-07"])
def test_three_by_a_source_in_one_day_of_the_fleets_zone(box, day):
    box.at(f"{day} 00:00:01")
    for person in ("Ann", "Bo", "Cy"):
        box.handoff(target_agent=person, create_task=False)

    box.at(f"{day} 23:59:50")
    assert outcome(box.handoff()) == "capped"
    box.clock.advance(seconds=11)
    assert outcome(box.handoff()) == "task"


def test_an_item_goes_once_in_a_direction_and_makes_two_hops(box):
    item = {"item_key": "message-17", "create_task": False}

    assert outcome(box.handoff("Personal", **item)) == "accepted"
    assert outcome(box.handoff("Personal", **item)) == "duplicate"
    assert outcome(box.handoff("Really personal", **item)) == "capped"
    assert outcome(box.handoff("No, work", **item, **BACK)) == "accepted"
    assert outcome(box.handoff("Yours?", **item, target_agent="Docs Librarian")) == "capped"
    assert outcome(box.handoff("Personal", item_key="message-18", create_task=False)) == "accepted"


def test_the_limits_are_settings(box):
    box.apply(replace={"per_direction = 2": "per_direction = 1", "= 168": "= 1"})

    assert [outcome(box.handoff(r)) for r in "ab"] == ["task", "capped"]
    box.clock.advance(minutes=61)
    assert outcome(box.handoff("b")) == "task"


def test_24_identical_handoffs_at_once_make_one_task(box):
    replies = box.at_once([box.handoff] * 24)

    (task,) = box.rows("tasks")
    assert sorted(map(outcome, replies)) == ["duplicate"] * 23 + ["task"]
    assert {r["task_url"] or r["existing_task_url"] for r in replies} == {task["url"]}


def test_24_different_handoffs_at_once_keep_to_the_cap(box):
    replies = box.at_once([partial(box.handoff, f"Reason {n}") for n in range(24)])

    assert sorted(map(outcome, replies)) == ["capped"] * 22 + ["duplicate", "task"]
    assert len(box.rows("tasks")) == 1


def test_tasks_wait_out_an_outage_and_still_make_one(box):
    box.notion.inject(Fault.OVERLOADED, times=None)

    first, again, second = box.handoff("First"), box.handoff("First"), box.handoff("Second")

    assert (first.status, first["success"], first["queued"], first["task_created"]) == (
        202,
        True,
        True,
        False,
    )
    assert [(r.status, r["duplicate_prevented"]) for r in (again, second)] == [(202, True)] * 2
    box.recover()
    (task,) = box.rows("tasks")
    text = "\n".join(box.lines(task["id"]))
    assert (text.count("First"), text.count("Second")) == (1, 1)


def test_a_reason_is_not_lost_on_a_task_that_was_closed_during_an_outage(box):
    box.edit_page(box.handoff("First")["task_id"], in_trash=True)
    box.notion.inject(Fault.UNAVAILABLE, times=None)
    assert box.handoff("Second").status == 202

    box.recover()

    (task,) = box.rows("tasks")
    assert "Second" in box.lines(task["id"])[0]


@pytest.mark.parametrize("source", [f"https://www.notion.so/Oncology-{'a' * 32}", "Oncology mail"])
def test_a_personal_reason_stays_out_of_the_task(box, source):
    for reason in ("Oncology bill", "Oncology visit"):
        box.handoff(reason, item_key=reason, source_digest_url=source, **BACK)

    (task,) = box.rows("tasks")
    written = str(box.notion.blocks(task["id"]))
    assert "Oncology" not in written
    assert ("a" * 32 in written) == source.startswith("https")
    assert "Oncology bill" in str(box.ok("list-handoffs")["handoffs"])
