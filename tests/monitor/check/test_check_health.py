from datetime import timedelta

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import block, cell, is_block_read, is_create, is_query, title_of

SYNC = "GitHub Insyncerator"
TITLE = "🐙 GitHub Sync — 2027-01-13"


def state(box, name=SYNC):
    return box.ok("get-fleet-status", agent_names=[name])["agents"][0]


def alarms(box):
    lines = (line for alert in box.alerts for line in alert["message"].splitlines())
    return [
        line.split(":")[0].split(" (")[0] for line in lines if line.startswith(("❌", "⚠️", "✅"))
    ]


def registry(box):
    return {title_of(row): row for row in box.rows("agent_registry")}


def test_all_that_changed_is_one_message_with_the_root_cause_first_and_one_on_recovery(box):
    box.digest("Client Repo Auditor", status_value="partial")
    box.digest(status_value="failed")
    box.tick()
    box.recover()
    box.digest()
    box.digest("Client Repo Auditor")
    box.recover()

    broke, mended = box.alerts
    assert broke["subject"] == f"notion-fleet: {SYNC} failed (+1 more)"
    assert broke["message"].splitlines()[3].endswith(f"was partial. Blocked by {SYNC}.")
    assert mended["message"].count("has recovered") == 2


def test_a_schedule_that_fires_twice_at_once_alerts_once(box):
    box.digest(status_value="failed")

    box.at_once([lambda: box.sandbox.functions.invoke("check-health", {})] * 4)
    box.recover()

    assert (len(box.alerts), len(box.rows("agent_registry"))) == (1, 11)


@pytest.mark.dynamodb
def test_an_alert_that_sns_refused_is_sent_by_the_next_check(box):
    box.digest(status_value="failed")
    box.fail_aws({}, when=lambda call: call.service == "sns", status=403)
    assert box.sandbox.functions.invoke("check-health", {})["Failures"] == 1

    box.recover()

    assert alarms(box) == [f"❌ {SYNC} — failed"]


def test_what_came_and_went_while_the_checker_was_down_is_told(box):
    box.tick(at="2027-01-13 07:45")
    box.at("2027-01-13 10:00")
    box.digest("Morning Briefing")
    box.digest()

    box.tick(at="2027-01-13 10:45")
    box.recover()

    assert f"⚠️ {SYNC} — missing" in alarms(box)
    assert (len(box.alerts), state(box)["state"]) == (1, "ok")


def test_a_notion_outage_is_reported_as_that_and_typed_digests_are_found_after_it(box):
    box.tick(at="2027-01-13 06:00")
    box.notion.inject(Fault.HTML_502, times=None)
    box.type_page(TITLE, "Sync Status: ✅ Complete", at="2027-01-13 08:00")
    for at in ("06:05", "08:05", "09:45"):
        box.tick(at=f"2027-01-13 {at}")
    assert alarms(box) == ["❌ Notion cannot be read"]
    assert box.ok("get-fleet-status")["problems"]

    box.recover(ticks=1)

    assert alarms(box)[1:] == [
        "❌ Inbox Manager — missing",
        "❌ Personal Ops Manager — missing",
        "✅ Notion has recovered.",
    ]


def test_a_second_database_that_cannot_be_read_is_news(box):
    for name in ("agent_registry", "home_docs", "docs"):
        box.notion.unshare(box.sandbox.databases[name])
        box.clock.advance(minutes=1)
        box.tick()

    assert alarms(box) == ["❌ Notion cannot be read"] * 3


def test_a_page_that_notion_will_not_show_holds_up_no_other(box):
    refused = box.type_page(TITLE, "Sync Status: ✅ Complete")["id"].replace("-", "")
    box.notion.inject(Fault.REFUSED, None, lambda call: refused in call.path)
    box.clock.advance(minutes=3)
    box.type_page("Email Triage — 2027-01-13", "Sync Status: ❌ Failed")

    box.tick()

    assert (state(box)["last_status"], box.check()["degraded"]) == ("unknown", True)
    assert state(box, "Inbox Manager")["state"] == "failed"


def test_a_page_that_notion_would_not_show_is_read_once_it_does(box):
    box.type_page(TITLE, "Sync Status: ✅ Complete")
    box.clock.advance(minutes=3)
    box.notion.inject(Fault.REFUSED, when=is_block_read)

    assert [box.check()["degraded"] for _ in range(2)] == [True, False]


@pytest.mark.parametrize("edit", [{'"0 8 * * *"': '"15 8 * * *"'}, {"America/Chicago": "UTC"}])
def test_a_missing_agent_stays_missing_under_a_new_schedule_until_it_runs(box, edit):
    box.apply()
    box.digest()
    box.tick(at="2027-01-14 09:10")

    box.apply(replace=edit)
    box.recover()
    assert state(box)["problem"].startswith("it missed its run of Thu 2027-01-14")
    assert f"✅ {SYNC} has recovered." not in alarms(box)

    box.digest(summary="Back")
    box.recover()
    assert alarms(box).count(f"✅ {SYNC} has recovered.") == 1


def test_a_delivery_is_stuck_after_half_an_hour(box):
    box.tick()
    box.notion.inject(Fault.OVERLOADED, times=None, when=is_create)
    box.handoff()
    box.tick(at="2027-01-13 08:30")
    assert box.alerts == []

    box.tick(at="2027-01-13 08:36")
    box.tick(at="2027-01-13 08:41")
    box.recover()

    stuck, mended = (alert["subject"] for alert in box.alerts)
    assert stuck == "notion-fleet: 1 delivery to Tasks stuck"
    assert mended == "notion-fleet: Delivery to Tasks has recovered"


def test_a_suspended_agent_has_not_recovered(box):
    box.digest(status_value="failed")
    box.tick()
    box.apply(replace={'emoji = "🐙"': 'emoji = "🐙"\nsuspended = true'})

    box.recover()

    assert len(box.alerts) == 1


def test_a_typed_digest_is_taken_in_once_with_its_review_items_and_followed_when_edited(box):
    box.ok("start-agent-run", agent_name=SYNC)
    review = (
        block("heading_2", "Unclassified / Needs Review"),
        block("bulleted_list_item", "Why?"),
    )
    page = box.type_page(TITLE, "Sync Status: ✅ Complete", *review)
    box.type_page("Ideas for GitHub Sync", "Sync Status: ❌ Failed")
    box.recover()
    assert (state(box)["state"], state(box)["last_digest_url"]) == ("ok", page["url"])

    box.edit_block(page["id"], 0, "Sync Status: ❌ Failed")
    box.recover()

    assert (state(box)["state"], state(box)["last_success_at"]) == ("failed", None)
    assert len(box.ok("get-run-history", agent_name=SYNC)["runs"]) == 1
    assert [item["times_raised"] for item in box.ok("list-review-items")["items"]] == [1]


def test_review_items_that_run_past_the_first_hundred_blocks_are_all_queued(box):
    items = [block("bulleted_list_item", f"Question {n}") for n in range(105)]
    heading = block("heading_2", "Needs Review")
    page = box.type_page(TITLE, "Sync Status: ✅ Complete", heading, *items[:98])
    more = {"children": items[98:]}
    box.notion.request("PATCH", f"blocks/{page['id']}/children", more, by_person=True)

    box.recover()

    assert len(box.ok("list-review-items")["items"]) == 105


def test_a_typed_digest_that_does_not_say_how_it_went_is_no_success(box):
    box.type_page(TITLE, "Did some things.")

    box.tick()

    assert (state(box)["state"], state(box)["last_status"]) == ("partial", "unknown")


def test_an_older_typed_digest_does_not_replace_a_newer_run(box):
    box.digest(status_value="failed")
    box.type_page(TITLE, "Sync Status: ✅ Complete", at="2027-01-13 08:00")

    box.tick()

    assert (state(box)["state"], state(box)["last_success_at"]) == (
        "failed",
        "2027-01-13T14:00:00Z",
    )


def test_a_typed_digest_at_the_end_of_its_grace_is_not_missed_for_notions_lag(box):
    box.type_page(TITLE, "Sync Status: ✅ Complete")
    box.tick(at="2027-01-14 07:55")
    box.notion.query_lag = timedelta(seconds=110)
    box.at("2027-01-14 08:59:50")
    box.type_page(TITLE, "Sync Status: ✅ Complete")

    box.tick(at="2027-01-14 09:01")
    box.recover()

    assert not [line for line in alarms(box) if SYNC in line]


def test_our_own_pages_are_not_taken_in_again(box):
    box.notion.query_lag = timedelta(seconds=30)
    box.notion.inject(Fault.SAVED_THEN_503, when=is_create)
    assert box.digest().status == 202
    box.clock.advance(minutes=1)
    box.sandbox.functions.invoke("check-health", {})
    box.recover()

    assert len(box.ok("get-run-history", agent_name=SYNC)["runs"]) == len(box.rows()) == 1


def test_with_nothing_new_it_makes_one_query_a_database_and_writes_nothing(box):
    box.digest()
    box.recover()
    box.clear_calls()

    box.recover(ticks=1)

    assert list(map(is_query, box.notion.calls)) == [True, True, True]  # and the Paused boxes


def test_the_registry_has_a_row_an_agent_and_only_changed_rows_are_written(box):
    box.tick()
    written = box.digest(status_value="partial")
    box.clear_calls()

    box.tick()

    rows = registry(box)
    assert len(rows) == 11
    assert [cell(rows[SYNC], c) for c in ("State", "Consecutive Failures", "Last Digest")] == [
        "partial",
        1,
        written["page_url"],
    ]
    assert cell(rows["VEP Weekly Reporter"], "Blocked By") == SYNC
    assert sum(call.method == "PATCH" for call in box.notion.calls) == 3


def test_a_row_that_is_there_is_used_and_a_deleted_one_comes_back(box):
    own = box.type_page(SYNC, database="agent_registry")
    box.tick()
    assert registry(box)[SYNC]["id"] == own["id"]

    box.edit_page(own["id"], in_trash=True)
    box.digest()
    box.recover()

    assert (len(box.rows("agent_registry")), cell(registry(box)[SYNC], "State")) == (11, "ok")


def test_each_check_reports_the_metric_that_its_alarm_watches(box):
    alarm = box.sandbox.template.properties("HealthCheckStoppedAlarm")

    box.tick()

    (entry,) = (e for e in box.log_entries if e.get(alarm["MetricName"]))
    (metrics,) = entry["_aws"]["CloudWatchMetrics"]
    assert (metrics["Namespace"], metrics["Dimensions"]) == (alarm["Namespace"], [["service"]])
    assert (entry["service"], alarm["TreatMissingData"]) == (box.sandbox.stack_name, "breaching")
