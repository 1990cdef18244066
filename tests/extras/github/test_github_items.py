import pytest

from tests.extras.consultancy.support import AUDITOR, ago, found, row, skipped
from tests.support.pages import cell

WORKER = "audit-github-items"
SYNC = "GitHub Insyncerator"


def open_issues(box, add, number, **idle):
    for _ in range(number):
        updated = ago(box, **idle).isoformat(timespec="seconds")
        add("github_items", "Bug", type="Issue", status="Open", updated=updated)


def test_applied_it_fills_empty_links_and_closes_the_tasks_of_merged_prs(box, consultancy, add):
    own = add("clients", "A subcontractor")
    add("github_items", "Theirs", type="PR", repo="LUMEN/harvest", client=own)

    box.ok(WORKER, apply=True)

    repo, issue, theirs = (
        row(box, "github_items", title)
        for title in ("lumen/harvest", "Sensor feed drops at night", "Theirs")
    )
    assert [cell(issue, c) for c in ("Client", "Project")] == [
        cell(repo, c) for c in ("Client", "Project")
    ]
    assert cell(theirs, "Client") == [row(box, "clients", "A subcontractor")["id"]]
    assert cell(theirs, "Project") == cell(repo, "Project")
    assert cell(row(box, "tasks", "Ship single sign-on"), "Status") == "Done"
    assert cell(row(box, "tasks", "Speed up product search"), "Status") == "In progress"


def test_a_link_that_was_cleared_is_filled_again(box, consultancy):
    box.ok(WORKER, apply=True)
    issue = row(box, "github_items", "Sensor feed drops at night")
    box.edit_page(issue["id"], properties={"Client": {"relation": []}, "Project": {"relation": []}})

    box.ok(WORKER, apply=True)

    assert cell(row(box, "github_items", "Sensor feed drops at night"), "Client")


def test_nothing_is_copied_from_two_rows_of_one_repo_that_disagree(box, add):
    for name in ("One", "Other"):
        add("github_items", "a/b", type="Repo", client=add("clients", name))
    add("github_items", "Bug", type="Issue", repo="a/b")

    assert box.ok(WORKER)["changes"] == []


def test_a_client_narrows_the_findings_and_the_changes(box, consultancy):
    reply = box.ok(WORKER, client="lumen orchard")

    assert found(box, reply) == [("archivable", "Chart legend overlaps")]
    assert [change["rule"] for change in reply["changes"]] == ["copy_links"]
    unknown = box.post(WORKER, {"client": "Lumen Orchid"})
    assert (unknown.status, "Lumen Orchard" in unknown["error"]) == (400, True)


@pytest.mark.parametrize(("newly", "long", "is_due"), [(5, 5, True), (4, 6, False), (5, 4, False)])
def test_a_spot_check_takes_five_newly_stale_of_ten(box, add, newly, long, is_due):
    open_issues(box, add, newly, days=7, hours=23)
    open_issues(box, add, long, days=8, hours=1)

    assert box.ok(WORKER)["spot_check"] is is_due
    assert box.ok("list-handoffs")["handoffs"] == []


def test_an_applied_spot_check_is_handed_off_once_and_counts_from_there(box, add):
    open_issues(box, add, 10, days=7, hours=1)
    open_issues(box, add, 6, days=6)

    first, again = box.ok(WORKER, apply=True), box.ok(WORKER, apply=True)

    assert (first["spot_check"], again["spot_check"]) == (True, False)
    assert first["page_url"] == again["page_url"]
    (handoff,) = box.ok("list-handoffs")["handoffs"]
    assert (handoff["target_agent"], handoff["source_digest_url"]) == (AUDITOR, first["page_url"])
    box.clock.advance(days=4)
    assert box.ok(WORKER)["newly_stale_items"] == 6


def test_after_a_partial_sync_the_auditor_adds_a_notice(box, consultancy):
    box.digest(status_value="partial")

    reply = box.ok(WORKER, agent_name=AUDITOR, apply=True)

    assert "was partial" in reply["data_completeness_notice"]
    assert reply["data_completeness_notice"] in box.lines(reply["page_id"])
    assert "stale_pr" in reply["finding_counts"]


def test_after_a_failed_sync_the_auditor_leaves_out_idleness(box, consultancy):
    box.digest(status_value="failed")

    reply = box.ok(WORKER, agent_name=AUDITOR)

    assert (reply["status_value"], reply["finding_counts"]) == ("partial", {"unlinked_repo": 1})
    assert skipped(reply) == {"stale_pr", "archivable", "spot_check"}


@pytest.mark.parametrize("status", ["failed", "partial", "complete"])
def test_the_syncing_agents_audit_is_no_better_than_its_sync(box, consultancy, status):
    box.digest(status_value=status)
    box.clock.advance(minutes=2)

    box.ok(WORKER, apply=True)

    assert box.check()["status"] == status


@pytest.mark.parametrize(("minutes", "runs"), [(2, 1), (59, 1), (61, 2)])
def test_a_sync_and_the_audit_that_follows_it_are_one_run(box, consultancy, minutes, runs):
    box.digest(status_value="failed")
    box.clock.advance(minutes=minutes)

    box.ok(WORKER, apply=True)

    (status,) = box.ok("get-fleet-status", agent_names=[SYNC])["agents"]
    (cost,) = (a for a in box.ok("forecast-credits")["agents"] if a["agent_name"] == SYNC)
    briefing = box.ok("compose-morning-briefing", apply=False)["lines"]
    (line,) = (line for line in briefing if line.startswith(f"❌ {SYNC}"))
    assert (status["consecutive_failures"], cost["runs_so_far"]) == (runs, runs)
    assert ("2 runs failed" in line, f"; {runs} run" in line) == (runs == 2, True)


def test_a_failed_sync_that_was_typed_into_notion_is_not_covered_up(box, consultancy):
    box.type_page("GitHub Sync ERROR — 2027-01-13", "Sync Status: ❌ Failed", at="2027-01-13 08:00")

    box.ok(WORKER, apply=True)

    assert box.check()["status"] == "failed"


def test_an_audit_does_not_vouch_for_the_sync_in_the_next_one(box, consultancy):
    assert box.ok(WORKER, apply=True)["status_value"] == "complete"
    box.clock.advance(hours=23)

    reply = box.ok(WORKER, apply=True)

    assert "shows a sync in 24 hours" in reply["data_completeness_notice"]
    assert box.check()["degraded"]


@pytest.mark.parametrize("now", ["2027-01-14 07:58", "2027-01-14 08:05"])
def test_yesterdays_sync_and_its_items_do_not_vouch_for_todays(box, add, now):
    box.at("2027-01-13 08:20")
    open_issues(box, add, 1, minutes=5)
    box.digest()
    box.at(now)

    assert box.ok(WORKER, apply=True)["status_value"] == "partial"
    assert box.check()["degraded"]
    open_issues(box, add, 1, hours=3)
    assert box.ok(WORKER, apply=True)["status_value"] == "complete"


def test_a_digest_that_leans_on_the_syncs_is_as_old_as_the_sync(box):
    box.digest()
    box.clock.advance(hours=10)

    assert box.ok(WORKER, apply=True)["status_value"] == "complete"
    assert box.check()["run_time_age_hours"] == 10


@pytest.mark.parametrize("status", ["failed", "partial"])
def test_unapplied_the_syncing_agents_audit_only_adds_the_notice(box, consultancy, status):
    box.digest(status_value=status)

    reply = box.ok(WORKER)

    assert status in reply["data_completeness_notice"]
    assert (reply["status_value"], skipped(reply)) == ("complete", set())


def test_a_last_edited_time_shows_neither_idleness_nor_a_sync(box, add):
    old = ago(box, days=30)
    add("github_items", "a/b", old, type="Repo", client=add("clients", "Acme"))
    add("github_items", "Fix", old, type="PR", status="Open", repo="a/b")
    box.change_columns("github_items", {"Updated": {"last_edited_time": {}}})

    for _ in range(2):
        reply = box.ok(WORKER, apply=True)
        assert skipped(reply) == {"stale_pr", "archivable", "spot_check"}
        assert "shows a sync" in reply["data_completeness_notice"]
