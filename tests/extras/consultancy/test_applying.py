import pytest

from notion_fleet.extras.audits import changes as audit_changes
from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import REQUESTS, query_of, titles, writes
from tests.support.pages import is_create, is_edit


def test_unapplied_an_audit_writes_nothing_but_its_snapshot(box, consultancy):
    before = titles(box)

    for worker, body in REQUESTS.items():
        box.ok(worker, **body, apply=False)

    assert list(map(is_create, writes(box))) == [True, True]
    assert set(titles(box)) - set(before) == {
        "📸 Snapshot: hours — 2027-01-13",
        "📸 Snapshot: docs — 2027-01-13",
    }


@pytest.mark.parametrize("worker", REQUESTS)
def test_applying_twice_changes_nothing_more(box, consultancy, worker):
    first = box.ok(worker, **REQUESTS[worker], apply=True)
    box.clear_calls()
    box.clock.advance(minutes=10)

    second = box.ok(worker, **REQUESTS[worker], apply=True)

    assert writes(box) == []
    assert (second["page_url"], second["changes"]) == (first["page_url"], [])
    assert second["findings"] == first["findings"]
    assert all(
        each["description"] in "\n".join(box.lines(first["page_id"])) for each in first["findings"]
    )


def test_two_applied_at_once_make_one_digest(box, consultancy):
    replies = box.at_once([lambda: box.ok("audit-github-items", apply=True)] * 2)

    assert replies[0]["page_url"] == replies[1]["page_url"]
    assert titles(box).count("🐙 GitHub Sync — 2027-01-13") == 1


def test_a_failure_that_comes_back_is_the_latest_digest_again(box):
    for is_down in (True, False, True):
        box.notion.heal()
        if is_down:
            box.notion.inject(Fault.UNAVAILABLE, None, query_of(box, "tasks"))
        box.ok("audit-tasks", apply=True)

    assert box.check("Home & Life Watcher")["status"] == "failed"


def test_an_early_run_does_not_stand_in_for_the_scheduled_one(box):
    box.at("2027-01-18 06:00")
    early = box.ok("audit-tasks", apply=True)
    box.at("2027-01-18 08:30")

    assert box.ok("audit-tasks", apply=True)["page_url"] != early["page_url"]


def test_a_run_that_was_started_gets_its_digest(box):
    first = box.ok("audit-tasks", apply=True)
    box.ok("start-agent-run", agent_name="Home & Life Watcher")

    assert box.ok("audit-tasks", apply=True)["page_url"] != first["page_url"]


def test_changes_go_on_in_the_background_and_are_not_ordered_twice(box, consultancy):
    box.notion.inject(Fault.UNAVAILABLE, None, is_edit)

    first, second = (box.post("audit-github-items", {"apply": True}) for _ in range(2))

    assert [(each.status, each["queued"]) for each in (first, second)] == [(202, True)] * 2
    assert first["page_url"] == second["page_url"]
    assert "in the background" in "\n".join(box.lines(first["page_id"]))
    box.clear_calls()
    box.recover(ticks=1)
    assert box.ok("audit-github-items")["changes"] == []
    assert len([call for call in writes(box) if is_edit(call)]) == first["change_count"] == 2


def test_changes_too_many_for_one_order_are_each_made_once(box, add, monkeypatch):
    monkeypatch.setattr(audit_changes, "_EDITS_PER_WRITE", 2)
    add("github_items", "a/b", type="Repo", client=add("clients", "Acme"))
    for number in range(5):
        add("github_items", f"Fix {number}", type="PR", status="Open", repo="a/b")
    box.clear_calls()

    box.ok("audit-github-items", apply=True)

    edited = [call.path for call in writes(box) if is_edit(call)]
    assert len(edited) == len(set(edited)) == 5
    assert box.ok("audit-github-items")["changes"] == []


def test_a_personal_agents_findings_stay_out_of_docs_and_the_briefing(box, add):
    add("tasks", "See the cardiologist", due="2027-01-02", category="Medical")

    box.ok("audit-tasks", key=box.key_for("Home & Life Watcher"), apply=True)

    assert titles(box, "home_docs") == ["🏡 Home & Life Weekly Digest — 2027-01-13"]
    assert titles(box) == []
    assert "cardiologist" not in str(box.ok("compose-morning-briefing"))


def test_an_agents_key_runs_only_its_own_worker(box):
    key = box.key_for("Time Log Auditor")

    statuses = {worker: box.post(worker, body, key).status for worker, body in REQUESTS.items()}

    assert statuses == dict.fromkeys(REQUESTS, 403) | {"audit-time-log": 200}
    assert box.post("audit-tasks", {"agent_name": "Home & Life Watcher"}, key).status == 403
