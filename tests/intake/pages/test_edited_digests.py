"""Digests that are edited, retitled or trashed after we have taken them in."""

from datetime import timedelta

import pytest

from tests.support import bodies
from tests.support.pages import block, rich

SYNC = "GitHub Insyncerator"
TITLE = "🐙 GitHub Sync — 2027-01-13"
COMPLETE, FAILED = "Sync Status: ✅ Complete", "Sync Status: ❌ Failed"
FLAGGED = block("heading_2", "Flagged Items")
REVIEW = (block("heading_2", "Needs Review"), block("bulleted_list_item", "Which client?"))


def state(box, name=SYNC):
    return box.ok("get-fleet-status", agent_names=[name])["agents"][0]["state"]


def told(box, name=SYNC):
    lines = (line for alert in box.alerts for line in alert["message"].splitlines())
    return [line.split(":")[0] for line in lines if name in line.split(":")[0]]


def retitle(box, page_id, title):
    box.clock.advance(minutes=5)
    box.edit_page(page_id, properties={"title": {"title": rich(title)}})


def add(box, page_id, after, new):
    position = {
        "type": "after_block",
        "after_block": {"id": box.notion.blocks(page_id)[after]["id"]},
    }
    body = {"children": [new], "position": position}
    box.notion.request("PATCH", f"blocks/{page_id}/children", body, by_person=True)


def test_a_digest_retitled_as_an_error_is_one_for_the_check_and_the_alerts(box):
    for look in (lambda: box.check()["degraded"], lambda: box.tick() or state(box) != "ok"):
        box.reset()
        retitle(box, box.digest()["page_id"], "❌ Sync broke (token expired)")

        assert look() is True


def test_a_trashed_typed_success_no_longer_hides_the_failure_before_it(box):
    failed = box.digest(status_value="failed")
    box.clock.advance(minutes=5)
    page = box.type_page(TITLE, COMPLETE)
    assert box.check()["status"] == "complete"
    box.clock.advance(minutes=5)

    box.edit_page(page["id"], in_trash=True)

    reply = box.check()
    assert (reply["status"], reply["page_id"], reply["warnings"]) == (
        "failed",
        failed["page_id"],
        [],
    )
    assert state(box) == "failed"


def test_a_trashed_page_gives_back_its_slot_though_the_schedule_has_changed(box):
    entry = f'[[agents]]\nname = "{SYNC}"\nemoji = "🐙"\ndigest_types = "GitHub Sync"\nschedule = '
    box.apply(entry + '"0 9 * * *"')
    box.tick()
    box.at("2027-01-13 09:05")
    page = box.type_page(TITLE, COMPLETE)
    box.tick()
    box.apply(entry + '"0 15 * * *"')

    box.edit_page(page["id"], in_trash=True)
    box.tick("2027-01-13 10:30")

    assert state(box) == "missing"


def test_trashing_bad_news_does_not_undo_it(box):
    box.digest()
    box.clock.advance(minutes=5)
    page = box.type_page(TITLE, FAILED)
    box.recover(ticks=1)

    box.edit_page(page["id"], in_trash=True)

    assert (box.check()["status"], "does not show" in box.check()["warnings"][0]) == (
        "failed",
        True,
    )


def test_a_typed_page_retitled_as_another_agents_moves_to_that_agent(box):
    page = box.type_page(TITLE, COMPLETE)
    box.tick()
    retitle(box, page["id"], "Email Triage — 2027-01-13")

    box.recover()

    assert (state(box), state(box, "Inbox Manager")) == ("new", "ok")


def test_an_edit_to_an_agents_latest_digest_is_followed_however_old_it_is(box):
    page = box.digest("Client Health Scorecard")["page_id"]
    box.tick(at="2027-01-20 08:00")

    box.edit_block(page, 0, FAILED)
    box.recover(ticks=1)

    assert told(box, "Scorecard") == ["❌ Client Health Scorecard — failed"]


def test_a_failure_that_notion_showed_only_after_the_next_success_is_told(box):
    box.notion.query_lag = timedelta(minutes=2)
    box.type_page(TITLE, FAILED)
    box.tick(at="2027-01-13 08:06")
    box.clock.advance(minutes=2)
    box.digest()

    box.recover()

    assert told(box) == [f"⚠️ {SYNC} — failed"]


def test_a_page_that_is_still_being_typed_raises_no_alarm(box):
    page = box.type_page(TITLE, "…")
    box.tick()
    box.edit_block(page["id"], 0, COMPLETE)

    box.recover()

    assert (state(box), box.alerts) == ("ok", [])


def test_a_rewritten_review_item_or_flag_is_news(box):
    sections = (
        block("heading_2", "Needs Review"),
        "Old",
        block("heading_2", "Flagged Items"),
        "Minor",
    )
    page = box.type_page(TITLE, COMPLETE, *sections)["id"]
    box.ok("compose-morning-briefing")
    box.edit_block(page, 2, "New")
    box.edit_block(page, 4, "🔴 Key leaked")
    box.recover()

    box.at("2027-01-14 08:45")

    assert "🔴 Key leaked" in box.ok("compose-morning-briefing")["lines"]
    assert [item["description"] for item in box.ok("list-review-items")["items"]] == ["Old", "New"]


def test_a_flag_added_to_a_workers_page_or_folded_under_a_toggle_is_in_the_briefing(box):
    page = box.digest()["page_id"]
    add(box, page, 5, block("bulleted_list_item", "Added by hand"))
    toggle = block("heading_2", "Flagged Items")
    toggle["heading_2"] |= {"is_toggleable": True, "children": [block("paragraph", "Folded")]}
    box.type_page("Email Triage — 2027-01-13", COMPLETE, toggle)

    assert {"Added by hand", "Folded"} <= set(box.ok("compose-morning-briefing")["lines"])


def table(*rows):
    children = [{"table_row": {"cells": list(map(rich, row))}} for row in rows]
    return {"table": {"table_width": 2, "has_column_header": True, "children": children}}


def indented(text, inside):
    return {"paragraph": {"rich_text": rich(text), "children": [inside]}}


@pytest.mark.parametrize(
    ("blocks", "flagged"),
    [
        ([indented("Flagged Items", block("bulleted_list_item", "Key leaked"))], 1),
        ([FLAGGED, table(("Item", "Repo"), ("Key leaked", "a/b"), ("Old PR", "c/d"))], 2),
        ([FLAGGED, table(("Item", "Repo"))], 0),
        ([table(*[("Synced", "a/b")] * 100), FLAGGED, block("paragraph", "Key leaked")], 1),
    ],
)
def test_flagged_items_count_when_indented_or_in_a_table(box, blocks, flagged):
    box.type_page(TITLE, COMPLETE, *blocks)

    box.tick()

    assert box.ok("get-run-history", agent_name=SYNC)["runs"][0]["flagged_count"] == flagged


def test_a_withdrawn_digest_with_a_review_item_can_be_restored(box):
    page = box.type_page(TITLE, COMPLETE, *REVIEW)["id"]
    box.tick()

    for title in (f"{TITLE} (checking)", TITLE):
        retitle(box, page, title)
        box.tick()

    assert (state(box), box.ok("list-review-items")["total"]) == ("ok", 1)


def test_a_review_item_typed_in_a_briefings_minute_is_in_the_next_briefing(box):
    box.at("2027-01-13 09:00:10")
    box.ok("compose-morning-briefing")
    box.type_page(TITLE, COMPLETE, *REVIEW)
    box.tick(at="2027-01-13 09:01")

    box.at("2027-01-14 09:00")

    assert "Which client?" in str(box.ok("compose-morning-briefing")["lines"])


def test_text_quoted_in_the_briefing_is_never_its_status_line(box):
    box.digest(flagged_items=bodies.flagged(FAILED))
    page = box.ok("compose-morning-briefing")["page_id"]

    box.edit_page(page, icon={"type": "emoji", "emoji": "📌"})

    assert box.check("Morning Briefing")["status"] == "complete"


def test_a_run_that_hangs_at_every_slot_has_timed_out_and_missed_none(box):
    for at in ("07:00", "12:00", "17:00"):
        box.at(f"2027-01-13 {at}")
        box.ok("start-agent-run", agent_name="Inbox Manager")
        box.recover(ticks=1)
        box.clock.advance(minutes=60)
        box.tick()

    assert told(box, "Inbox") == ["❌ Inbox Manager — timed out"]
