from datetime import timedelta

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import block, is_block_read, is_create, rich

TITLE = "🐙 GitHub Sync — 2027-01-13"
COMPLETE, FAILED = "Sync Status: ✅ Complete", "Sync Status: ❌ Failed"
NOTICE = "⚠️ Data Completeness Notice:"


def test_a_fresh_complete_digest_is_current(box):
    written = box.digest(run_time_chicago="2027-01-13T08:00:00")
    box.at("2027-01-13 09:30")

    assert box.check() == {
        "success": True,
        "found": True,
        "agent_name": "GitHub Insyncerator",
        "status": "complete",
        "status_type": "sync",
        "run_time": "2027-01-13 08:00 (America/Chicago)",
        "run_time_age_hours": 1.5,
        "is_stale": False,
        "is_heartbeat": True,
        "is_error_titled": False,
        "page_url": written["page_url"],
        "page_id": written["page_id"],
        "degraded": False,
        "data_completeness_notice": "Data is current",
        "warnings": [],
    }


def test_a_partial_digest_gives_one_sentence_of_notice(box):
    box.digest(status_value="partial")

    reply = box.check()

    assert (reply["degraded"], reply["is_error_titled"]) == (True, True)
    assert reply["data_completeness_notice"] == (
        f"{NOTICE} the GitHub Insyncerator run of 2027-01-13 08:05 (America/Chicago) was partial, "
        "so its data may be incomplete."
    )


def test_an_agent_that_never_wrote_is_not_found(box):
    reply = box.check()

    assert (reply["found"], reply["status"], reply["degraded"]) == (False, "not_found", True)
    assert reply["data_completeness_notice"].startswith(NOTICE)
    for absent in ("status_type", "run_time", "run_time_age_hours", "page_url", "page_id"):
        assert reply[absent] is None


def test_an_unknown_agent_is_not_found_and_the_closest_are_named(box):
    reply = box.check("Github Insincerator")

    assert (reply["status"], reply["degraded"]) == ("not_found", True)
    assert "closest are GitHub Insyncerator" in reply["data_completeness_notice"]


@pytest.mark.parametrize(
    ("ran", "last_fresh", "first_stale"),
    [
        ("2027-01-13 08:00", "2027-01-14 07:59:55", "2027-01-14 08:00:01"),
        ("2027-03-13 08:00", "2027-03-14 08:59:55", "2027-03-14 09:00:01"),
        ("2027-11-06 08:00", "2027-11-07 06:59:55", "2027-11-07 07:00:01"),
    ],
)
def test_stale_after_24_real_hours_also_across_dst(box, ran, last_fresh, first_stale):
    box.at(ran)
    box.digest()

    box.at(last_fresh)
    assert box.check()["status"] == "complete"
    box.at(first_stale)
    reply = box.check()
    assert (reply["status"], reply["run_time_age_hours"]) == ("stale", 24.0)
    assert reply["found"] is reply["is_stale"] is reply["degraded"] is True


def test_max_age_is_the_callers_else_the_agents(box):
    box.apply(replace={'emoji = "🐙"': 'emoji = "🐙"\nmax_age_hours = 48'})
    box.digest(status_value="failed")
    box.clock.advance(hours=30)

    assert box.check()["status"] == "failed"
    assert box.check(max_age_hours=29)["status"] == "stale"


def test_age_counts_from_the_earlier_of_stated_time_and_arrival(box):
    box.digest(run_time_chicago="2027-01-13T02:05:00")
    assert box.check()["run_time_age_hours"] == 6.0

    box.type_page(
        TITLE, COMPLETE, "Run Time: 2028-01-01 08:00 (America/Chicago)", at="2027-01-13 09:00"
    )
    box.at("2027-01-14 10:00")
    assert (box.check()["run_time_age_hours"], box.check()["status"]) == (25.0, "stale")


def test_the_current_cycle_alone_decides_unless_an_age_is_given(box):
    box.at("2027-01-08 17:00")
    box.digest("Time Log Auditor")

    def is_stale(**more):
        return box.check("Time Log Auditor", require_current_cycle=True, **more)["is_stale"]

    box.at("2027-01-15 17:59")
    assert (is_stale(), is_stale(max_age_hours=24)) == (False, True)
    box.at("2027-01-15 18:01")
    assert (is_stale(), is_stale(max_age_hours=1000)) == (True, True)


def test_a_suspended_agents_old_data_is_not_current(box):
    box.digest("Template Freshness Watcher")
    box.at("2027-02-02 08:00")

    assert box.check("Template Freshness Watcher", require_current_cycle=True)["is_stale"]


def test_the_digest_that_arrived_last_counts_by_either_way(box):
    box.digest()
    box.clock.advance(minutes=2)
    typed = box.type_page("GitHub Sync ERROR — 2027-01-10", FAILED, "Run Time: 2027-01-13 01:00")
    assert (box.check()["status"], box.check()["page_url"]) == ("failed", typed["url"])

    box.clock.advance(minutes=2)
    box.digest(status_value="stub", run_time_chicago="2027-01-13T01:30:00")
    assert (box.check()["status"], box.check()["degraded"]) == ("stub", False)


@pytest.mark.parametrize(("ours", "typed"), [("complete", FAILED), ("failed", COMPLETE)])
def test_within_one_minute_the_worse_digest_counts(box, ours, typed):
    box.digest(status_value=ours)
    box.type_page(TITLE, typed)

    assert box.check()["status"] == "failed"


@pytest.mark.parametrize("by_an_edit", [False, True])
def test_a_failure_that_another_check_takes_in_meanwhile_is_seen(box, by_an_edit):
    page = box.digest()["page_id"]
    if by_an_edit:
        box.edit_block(page, 0, FAILED)
    else:
        box.type_page(TITLE, FAILED)
    box.clock.advance(minutes=3)
    others = [box.check]

    def after_another_check(_):
        if others:
            others.pop()()
        return False

    box.notion.inject(Fault.UNAVAILABLE, when=after_another_check)

    assert box.check()["status"] == "failed"


def test_a_digest_delivered_late_does_not_hide_one_that_arrived_after_it(box):
    box.notion.inject(Fault.REFUSED, None, is_create)  # only a refused digest is overtaken
    assert box.digest().status == 202
    box.notion.heal()
    box.clock.advance(minutes=1)
    box.digest(status_value="failed")

    box.clock.advance(minutes=5)
    box.notion.query_lag = timedelta(minutes=1)
    box.notion.inject(Fault.SAVED_THEN_503, when=is_create)
    box.tick()
    box.clock.advance(minutes=2)
    assert (len(box.rows()), box.check()["status"]) == (2, "failed")  # its page is unclaimed
    box.recover()
    assert (len(box.rows()), box.check()["status"]) == (2, "failed")


def test_blocks_are_read_only_for_a_page_that_is_new_or_edited(box):
    page = box.type_page(TITLE, COMPLETE, at="2027-01-13 08:00")

    def reads_and_status():
        box.clear_calls()
        status = box.check()["status"]
        return sum(map(is_block_read, box.notion.calls)), status

    assert reads_and_status() == (1, "complete")
    assert reads_and_status() == (0, "complete")
    box.edit_block(page["id"], 0, FAILED)
    box.clock.advance(minutes=1)
    assert reads_and_status() == (1, "failed")
    assert reads_and_status() == (0, "failed")


def test_an_edit_within_the_minute_is_seen(box):
    page = box.digest()["page_id"]
    for line, status in ((FAILED, "failed"), (COMPLETE, "complete"), ("Gone", "unknown")):
        box.edit_block(page, 0, line)

        assert box.check()["status"] == status


def test_with_notion_down_the_recorded_run_answers_with_a_warning(box):
    written = box.digest(status_value="partial")
    box.notion.inject(Fault.UNAVAILABLE, times=None)

    reply = box.check()

    assert (reply["status"], reply["page_url"]) == ("partial", written["page_url"])
    assert "recorded runs" in reply["warnings"][0]


def test_a_typed_failure_once_seen_is_not_forgotten_in_an_outage(box):
    box.digest()
    box.clock.advance(minutes=5)
    box.type_page(TITLE, FAILED)
    box.check()
    box.notion.inject(Fault.DROPPED, times=None)

    assert box.check()["status"] == "failed"


def test_when_notion_lags_the_recorded_run_answers_with_a_warning(box):
    box.digest()
    box.clock.advance(hours=1)
    box.notion.query_lag = timedelta(minutes=2)
    written = box.digest(status_value="failed")

    reply = box.check()

    assert (reply["status"], reply["page_id"]) == ("failed", written["page_id"])
    assert "does not show" in reply["warnings"][0]


@pytest.mark.parametrize("fault", [Fault.UNAVAILABLE, Fault.HTML_403, Fault.INCOMPLETE])
def test_with_no_way_to_tell_the_status_is_unknown(box, fault):
    box.notion.inject(fault, times=None)

    reply = box.check()

    assert (reply["status"], reply["found"], reply["degraded"]) == ("unknown", False, True)


def test_a_newer_page_that_cannot_be_read_is_no_all_clear(box):
    box.digest()
    box.clock.advance(minutes=5)
    box.type_page(TITLE, FAILED)
    box.notion.inject(Fault.UNAVAILABLE, times=None, when=is_block_read)

    assert (box.check()["status"], box.check()["degraded"]) == ("unknown", True)


def test_pages_that_only_look_like_digests_do_not_hide_the_real_one(box):
    real = box.type_page("github sync - 2027-01-13", FAILED, at="2027-01-13 07:00")
    for number in range(130):
        box.type_page(f"Ideas for GitHub Sync {number}", COMPLETE)
    box.notion.short_pages = True

    assert (box.check()["status"], box.check()["page_url"]) == ("failed", real["url"])


@pytest.mark.parametrize("kind", ["heading_1", "callout", "quote", "bulleted_list_item", "to_do"])
def test_a_typed_status_line_may_be_in_any_text_block_near_the_top(box, kind):
    line = block(kind, "")
    line[kind]["rich_text"] = rich("BRIEFING STATUS:", bold=True) + rich(" partial, two repos left")
    box.type_page(TITLE, "Good morning.", {"type": "divider", "divider": {}}, line)

    reply = box.check()

    assert (reply["status"], reply["status_type"], reply["run_time"]) == ("partial", None, None)


@pytest.mark.parametrize("title", ["GitHub Sync ERROR — 2027-01-13", "⚠️ GitHub Sync — 2027-01-13"])
def test_an_error_title_degrades_a_complete_digest(box, title):
    box.type_page(title, COMPLETE)

    reply = box.check()

    assert (reply["status"], reply["is_error_titled"], reply["degraded"]) == (
        "complete",
        True,
        True,
    )


def test_a_typed_page_without_a_status_line_is_unknown(box):
    box.type_page(TITLE, "All good, I think.")

    reply = box.check()

    assert (reply["found"], reply["status"], reply["degraded"]) == (True, "unknown", True)


@pytest.mark.parametrize(
    ("line", "is_heartbeat"),
    [("Heartbeat: no actionable items", True), ("No Heartbeat: no actionable items today", False)],
)
def test_the_heartbeat_is_a_line_of_its_own(box, line, is_heartbeat):
    box.type_page(TITLE, f"{COMPLETE}\n{line}")

    assert box.check()["is_heartbeat"] is is_heartbeat
