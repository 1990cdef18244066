"""A problem stays open until a later good run of the same work."""

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import block, rich
from tests.support.watching import SYNC, alert_lines, state, state_everywhere, status

LIBRARIAN, TITLE = "Docs Librarian", "GitHub Sync — 2027-01-13"
COMPLETE, FAILED = "Sync Status: ✅ Complete", "Sync Status: ❌ Failed"


def later(box, minutes=5):
    box.clock.advance(minutes=minutes)


def start(box, name=SYNC):
    return box.ok("start-agent-run", agent_name=name)


def test_a_good_run_of_another_digest_type_closes_nothing(box):
    box.digest(LIBRARIAN, status_value="failed", doc_type="Docs Cleanup Report")
    later(box)
    box.digest(LIBRARIAN)

    assert state_everywhere(box, LIBRARIAN) == "failed"
    (problem,) = status(box, LIBRARIAN)["open_problems"]
    assert (problem["digest_type"], problem["count"]) == ("Docs Cleanup Report", 1)
    assert (box.check(LIBRARIAN)["status"], box.check(LIBRARIAN)["degraded"]) == ("failed", True)

    box.digest(LIBRARIAN, doc_type="Docs Cleanup Report")
    assert state_everywhere(box, LIBRARIAN) == "ok"


def test_a_failure_from_before_the_period_does_not_degrade_the_check(box):
    box.digest(LIBRARIAN, status_value="failed", doc_type="Docs Cleanup Report")
    box.clock.advance(hours=30)
    box.digest(LIBRARIAN)

    assert not box.check(LIBRARIAN)["degraded"]
    assert box.check(LIBRARIAN, max_age_hours=48)["degraded"]
    assert box.check(LIBRARIAN, require_current_cycle=True)["degraded"]


def test_a_failure_in_notion_that_nobody_has_read_yet_degrades_the_check(box):
    box.type_page("Docs Cleanup Report — 2027-01-13", FAILED)
    later(box)
    box.digest(LIBRARIAN)

    assert box.check(LIBRARIAN)["degraded"]


def test_a_digests_relations_narrow_nothing(box):
    birch, cedar = (box.type_page(name, database="clients")["id"] for name in ("Birch", "Cedar"))
    box.digest(status_value="failed", client_relation_ids=[birch])
    later(box)
    box.digest(client_relation_ids=[cedar])

    assert state(box) == "ok"


def test_a_problem_of_a_digest_type_that_the_agent_no_longer_has_can_be_closed(box):
    box.digest(status_value="failed")
    box.apply(replace={'["GitHub Sync"]': '["Repo Sync"]'})

    box.digest(summary="Under its new name")

    assert state(box) == "ok"


def test_old_good_news_closes_nothing_and_the_reply_warns(box):
    box.digest(status_value="failed")
    later(box)

    reply = box.digest(run_time_chicago="2027-01-13T02:00")

    assert "02:00, is old" in reply["warnings"][0]
    assert (state_everywhere(box), box.check()["degraded"]) == ("failed", True)


def test_a_retry_may_give_the_same_run_time(box):
    box.digest(status_value="failed", run_time_chicago="2027-01-13T08:00")
    later(box)

    assert box.digest(run_time_chicago="2027-01-13T08:00")["warnings"] == []
    assert state(box) == "ok"


def test_old_bad_news_counts(box):
    box.digest()
    later(box)
    box.digest(status_value="failed", run_time_chicago="2027-01-10T02:00")

    assert state_everywhere(box) == "failed"


@pytest.mark.parametrize(
    ("arrives", "ran"), [("08:05", "2027-01-13T08:05"), ("10:00", "2027-01-14T02:00")]
)
def test_an_old_success_neither_meets_a_slot_nor_makes_up_for_one(box, arrives, ran):
    box.digest()
    box.at(f"2027-01-14 {arrives}")

    assert "is old" in box.digest(summary="Old", run_time_chicago=ran)["warnings"][0]
    assert state(box, at="2027-01-14 10:05") == "missing"


def trash(box, page):
    box.edit_page(page, in_trash=True)


def move(box, page):
    body = {"parent": {"data_source_id": box.source_id("home_docs")}}
    box.notion.request("POST", f"pages/{page}/move", body, by_person=True)


def retitle(box, page):
    box.edit_page(page, properties={"title": {"title": rich("Notes")}})


@pytest.mark.parametrize("withdraw", [trash, move, retitle])
@pytest.mark.parametrize("was", ["failed", "missing"])
def test_a_success_in_notion_closes_a_problem_only_while_its_page_is_there(box, was, withdraw):
    box.tick(at="2027-01-13 07:00")
    box.at("2027-01-13 08:05")
    if was == "failed":
        box.digest(status_value="failed")
    box.tick(at="2027-01-13 09:30")
    later(box)
    page = box.type_page(TITLE, COMPLETE)["id"]
    assert state_everywhere(box) == "ok"

    withdraw(box, page)

    assert (state_everywhere(box), box.check()["degraded"]) == (was, True)


def test_the_slot_that_a_trashed_page_met_is_missed(box):
    box.tick(at="2027-01-13 07:00")
    page = box.type_page(TITLE, COMPLETE, at="2027-01-13 08:05")["id"]
    box.tick(at="2027-01-13 12:00")

    trash(box, page)

    assert state_everywhere(box) == "missing"


def test_one_health_check_notices_that_both_successes_are_trashed(box):
    box.digest(status_value="failed")
    pages = []
    for _ in range(2):
        later(box)
        pages.append(box.type_page(TITLE, COMPLETE)["id"])
        box.recover(ticks=1)
    for page in pages:
        trash(box, page)

    box.recover(ticks=1)

    assert state(box) == "failed"


def test_a_start_that_only_a_trashed_page_ended_times_out(box):
    start(box)
    later(box)
    page = box.type_page(TITLE, COMPLETE)["id"]
    box.recover(ticks=1)
    trash(box, page)
    box.recover(ticks=1)

    later(box, minutes=120)

    assert state(box) == "timed_out"


def test_trashing_one_of_two_successes_reopens_nothing(box):
    box.digest(status_value="failed")
    pages = []
    for _ in range(2):
        later(box)
        pages.append(box.type_page(TITLE, COMPLETE)["id"])
        box.recover(ticks=1)

    trash(box, pages[1])

    assert state_everywhere(box) == "ok"


@pytest.mark.parametrize(
    "statuses", [("failed", "complete", "failed"), ("complete", "failed", "complete")]
)
@pytest.mark.parametrize("run_time", ["2027-01-13", "Jan 13, 2027", "2027-01-13T08:00"])
def test_the_same_digest_after_a_start_is_a_new_run_and_its_resend_is_not(box, statuses, run_time):
    for value in statuses:
        later(box)
        start(box)
        first, again = (box.digest(status_value=value, run_time_chicago=run_time) for _ in "12")
        assert first["page_id"] == again["page_id"]
        assert state(box) == ("ok" if value == "complete" else "failed")

    assert len(box.rows()) == 3


def test_a_late_resend_of_a_success_ends_neither_a_failure_nor_the_next_start(box):
    box.digest(run_time_chicago="2027-01-13T08:05")
    later(box)
    box.digest(status_value="failed")
    start(box)

    box.digest(run_time_chicago="2027-01-13T08:05")

    assert (len(box.rows()), state(box), box.check()["degraded"]) == (2, "running", True)


def test_the_same_digest_with_only_a_date_is_a_new_run_at_each_slot(box):
    box.tick(at="2027-01-13 06:00")
    for at in ("07:01", "07:02", "11:50", "12:01", "17:01"):
        box.at(f"2027-01-13 {at}")
        box.digest("Inbox Manager", run_time_chicago="2027-01-13")

    assert (len(box.rows()), state(box, "Inbox Manager", "2027-01-13 19:00")) == (3, "ok")


@pytest.mark.parametrize("copies_it", [False, True])
def test_a_digest_has_the_notice_that_its_start_was_given_once(box, copies_it):
    box.digest(status_value="partial")
    notice = start(box, "Client Repo Auditor")["data_completeness_notice"]

    reply = box.digest("Client Repo Auditor", input_versions=notice if copies_it else "None")

    assert "\n".join(box.lines(reply["page_id"])).count(notice) == 1
    assert any("it was added" in each for each in reply["warnings"]) is not copies_it


def holding(kind, text, *children):
    made = block(kind, text)
    made[kind]["children"] = list(children)
    return made


ITEM, REVIEW = block("bulleted_list_item", "Which client?"), block("heading_2", "Needs Review")
TICKED = {"to_do": {"rich_text": rich("⚠️ Done already"), "checked": True, "children": [ITEM]}}


@pytest.mark.parametrize(
    ("blocks", "items"),
    [
        ([{"synced_block": {"synced_from": None, "children": [REVIEW, ITEM]}}], ["Which client?"]),
        ([holding("bulleted_list_item", "Needs Review", ITEM)], ["Which client?"]),
        ([holding("numbered_list_item", "Notes", REVIEW, ITEM)], ["Which client?"]),
        ([REVIEW, holding("bulleted_list_item", "Birch", ITEM)], ["Birch", "Which client?"]),
        ([*["Synced."] * 230, REVIEW, ITEM], ["Which client?"]),
        ([REVIEW, TICKED, block("to_do", "Still open")], ["Still open"]),
    ],
)
def test_review_items_count_wherever_they_are_on_a_page_unless_ticked(box, blocks, items):
    page = box.type_page(TITLE, COMPLETE)["id"]
    children = [block("paragraph", each) if isinstance(each, str) else each for each in blocks]
    for first in range(0, len(children), 100):
        body = {"children": children[first : first + 100]}
        box.notion.request("PATCH", f"blocks/{page}/children", body, by_person=True)

    box.tick()

    assert [each["description"] for each in box.ok("list-review-items")["items"]] == items
    assert box.ok("get-run-history", agent_name=SYNC)["runs"][0]["flagged_count"] == 0


def test_what_cannot_be_read_inside_a_page_is_flagged(box):
    nested = [holding("toggle", f"Part {n}", ITEM) for n in range(61)]
    box.type_page(TITLE, COMPLETE, *nested)

    assert "More is nested here" in str(box.ok("compose-morning-briefing", apply=False)["lines"])


def test_the_words_match_the_facts(box):
    box.digest()
    box.tick(at="2027-01-16 09:05")
    assert status(box)["problem"] == "3 runs missed since Thursday"

    box.at("2027-01-16 09:31")
    box.digest("Time Log Auditor", status_value="failed")
    later(box, 1)
    box.digest("Time Log Auditor")
    box.tick()
    assert any("failed at 09:31, has run since" in x for x in alert_lines(box, "Time Log Auditor"))


def test_a_briefing_that_could_not_read_a_database_is_partial_until_one_can(box):
    box.notion.unshare(box.sandbox.databases["home_docs"])
    page = box.ok("compose-morning-briefing")["page_id"]
    assert box.ok("compose-morning-briefing")["already_written"]
    assert box.lines(page)[0] == "Report Status: ⚠️ Partial"
    assert state(box, "Morning Briefing") == "partial"

    box.notion.share(box.sandbox.databases["home_docs"])
    later(box)

    assert box.ok("compose-morning-briefing")["page_id"] == page
    assert state(box, "Morning Briefing") == "ok"


def test_a_page_that_was_in_time_but_found_late_takes_back_the_miss_and_the_timeout(box):
    box.tick(at="2027-01-13 06:00")
    box.at("2027-01-13 07:00")
    start(box, "Inbox Manager")
    box.notion.inject(Fault.HTML_502, times=None)
    box.type_page("Email Triage — 2027-01-13", COMPLETE, at="2027-01-13 07:10")
    box.type_page(TITLE, COMPLETE, at="2027-01-13 08:10")
    box.at("2027-01-13 10:00")
    box.apply()  # which stores them

    box.recover()

    assert alert_lines(box) == alert_lines(box, "Inbox Manager") == []
    assert box.ok("get-run-history", agent_name=SYNC)["missed_slots"] == []
