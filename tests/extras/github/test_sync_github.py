import json
from datetime import timedelta

import pytest

from notion_fleet.base.errors import InvalidFleet
from notion_fleet_local.loopback import HttpResponse, LoopbackServer
from notion_fleet_sandbox.standin.faults import Fault as NotionFault
from notion_fleet_sandbox.standin.github import Fault
from tests.extras.consultancy.support import ago, row, titles, writes
from tests.extras.github.support import (
    FLEET_CHANGES,
    GITHUB,
    SYNCER,
    on_github,
    row_writes,
    shown,
    sync,
)
from tests.support.pages import cell


def items(box):
    return shown(box.rows("github_items"))


def is_create(call):
    return (call.method, call.path) == ("POST", "pages")


def test_each_repo_issue_and_pr_gets_one_row_and_the_run_one_sync_digest(box, github, site):
    github.add_issue(site, "Footer")
    github.add_issue(site, "Dropped", is_pr=True, state="closed")
    github.add_issue(site, "Shipped", is_pr=True, state="closed", is_merged=True)

    reply = sync(box)

    assert (reply.status, reply["status_value"], reply["rows_created"]) == (200, "complete", 4)
    assert items(box) == on_github(github)
    assert cell(row(box, "github_items", "Shipped"), "Type") == "PR"
    assert box.lines(reply["page_id"])[0] == "Sync Status: ✅ Complete"
    assert box.check()["degraded"] is False
    assert github.token not in box.logs

    again = sync(box)
    assert (again["page_id"], writes(box)) == (reply["page_id"], [])


def test_unapplied_it_says_what_it_would_do_and_writes_nothing(box, github, site):
    github.add_issue(site, "Footer")

    reply = box.ok("sync-github")

    assert (reply["rows_created"], reply["change_count"], writes(box)) == (2, 2, [])
    assert sync(box)["rows_created"] == 2


def test_only_changed_columns_are_written_and_a_merge_closes_its_task(box, github, site, add):
    pr = github.add_issue(site, "Sign-on", ago(box, days=1), is_pr=True)
    sync(box)
    task = add("tasks", "Ship it", status="In progress")
    page = row(box, "github_items", "Sign-on")["id"]
    box.edit_page(page, properties={"Task": {"relation": [{"id": task.id}]}})
    github.edit(pr, state="closed", is_merged=True)

    sync(box)

    assert set(row_writes(box.notion.calls)[0].body["properties"]) == {"Status", "Updated"}
    assert cell(row(box, "tasks", "Ship it"), "Status") == "Done"


@pytest.mark.parametrize("keeps_id", [True, False])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_rename_and_a_transfer_make_no_second_row(box, github, site, keeps_id, direction):
    source, target = [site, github.add_repo("birchworks/api")][::direction]
    moved = github.add_issue(source, "Moved", ago(box, days=9), state="closed")
    github.add_issue(source, "Stays", ago(box, days=8))
    github.add_issue(source, "Newest", ago(box, days=1))
    sync(box)
    pages = {each["id"] for each in box.rows("github_items")}
    github.transfer(moved, target, keeps_id=keeps_id)
    github.rename(source, "birchworks/renamed")

    assert sync(box)["status_value"] == "complete"

    assert items(box) == on_github(github)
    assert {each["id"] for each in box.rows("github_items")} == pages


@pytest.mark.parametrize("keeps_id", [True, False])
def test_an_issue_that_left_and_came_back_between_runs_keeps_its_row(box, github, site, keeps_id):
    issue, api = github.add_issue(site, "Moved"), github.add_repo("birchworks/api")
    sync(box)
    github.transfer(issue, api, keeps_id=keeps_id)
    github.transfer(issue, site, keeps_id=keeps_id)

    assert sync(box)["rows_created"] == 0
    assert items(box) == on_github(github)


def test_a_transfer_is_followed_into_a_repo_that_is_renamed_mid_run(box, github, site):
    issue, api = github.add_issue(site, "Moved"), github.add_repo("birchworks/api")
    sync(box)
    github.transfer(issue, api)
    github.before_call = lambda r: "/site/" in r.path and github.rename(api, "birchworks/new")

    assert sync(box)["rows_created"] == 0
    sync(box)
    assert items(box) == on_github(github)


def test_a_new_repo_with_an_old_ones_name_takes_none_of_its_rows(box, github, site):
    github.add_issue(site, "Old", ago(box, days=9))
    sync(box)
    github.rename(site, "birchworks/site-v1")
    github.add_issue(github.add_repo("birchworks/site"), "New")

    assert sync(box)["rows_created"] == 2
    assert items(box) == on_github(github)


def test_another_tools_rows_are_adopted_by_url_and_keep_their_links(box, github, site, add):
    site.full_name = "birchworks/Site"
    client, pr = add("clients", "Birch"), github.add_issue(site, "New title", is_pr=True)
    url = pr.url.replace("/pull/", "/issues/").lower() + "/"
    page = add("github_items", "Old title", url=url, client=client, status="Closed")
    add("github_items", "Not ours", url=f"{pr.url}1", status="Open")

    reply = sync(box)

    assert (reply["rows_adopted"], reply["rows_created"]) == (1, 1)
    adopted = row(box, "github_items", "New title")
    assert adopted["id"].replace("-", "") == page.id
    assert adopted["properties"]["Client"]["relation"]
    assert "Not ours" in titles(box, "github_items")


def test_what_has_gone_is_marked_and_what_is_excluded_is_left(box, github, site):
    old, other = github.add_repo("birchworks/old"), github.add_repo("birchworks/other")
    deleted, closed = github.add_issue(site, "Deleted"), github.add_issue(other, "Closed")
    github.edit(closed, state="closed")
    github.add_issue(old, "In a deleted repo")
    github.add_issue(github.add_repo("birchworks/toy"), "Excluded")
    sync(box)
    github.delete(deleted)
    github.delete(closed)
    github.repos.remove(old)
    box.apply(replace=FLEET_CHANGES, append=f'{GITHUB}exclude = "T*"')

    def gone():
        return {title for _, title, status in items(box) if status == "Gone"}

    sync(box)
    assert gone() == {"Deleted", "birchworks/old", "In a deleted repo"}
    sync(box, minutes_later=7 * 24 * 60)
    assert gone() == {"Deleted", "birchworks/old", "In a deleted repo", "Closed"}
    assert len(items(box)) == 8
    github.repos.append(old)
    sync(box)
    assert gone() == {"Deleted", "Closed"}


def test_a_row_in_the_trash_is_made_anew_when_its_item_changes(box, github, site):
    issue = github.add_issue(site, "Footer")
    sync(box)
    box.edit_page(row(box, "github_items", "Footer")["id"], in_trash=True)
    github.edit(issue, title="Header")

    assert sync(box)["status_value"] == "complete"
    assert items(box) == on_github(github)


@pytest.mark.parametrize("seconds_apart", [60, 0])
def test_nothing_is_skipped_when_an_item_changes_mid_run(box, github, site, seconds_apart):
    first = ago(box, days=1)
    issues = [
        github.add_issue(site, f"#{n}", first + timedelta(seconds=n * seconds_apart))
        for n in range(103)
    ]

    def change_the_first(request):
        if "since" in request.query and issues[0].title != "Changed":
            github.edit(issues[0], title="Changed")
        if "page" in request.query and issues[1].title != "Changed":
            github.edit(issues[1], title="Changed")

    github.before_call = change_the_first
    sync(box)

    assert items(box) == on_github(github)
    sync(box)
    assert (len(github.calls), row_writes(box.notion.calls)) == (2, [])


@pytest.mark.parametrize("status", [403, 404, 502])
def test_an_unread_repo_is_named_and_caught_up_on(box, github, site, status):
    issue = github.add_issue(site, "Footer")
    github.add_repo("birchworks/api")
    sync(box)
    github.edit(issue, title="Header")
    github.faults.append(Fault("/site/issues", status))

    reply = sync(box, minutes_later=60)

    assert reply["status_value"] == "partial"
    assert [each["repo"] for each in reply["unsynced_repos"]] == ["birchworks/site"]
    assert "birchworks/site" in "".join(box.lines(reply["page_id"]))
    assert box.check()["degraded"] is True
    github.faults.clear()
    assert sync(box, minutes_later=60)["status_value"] == "complete"
    assert items(box) == on_github(github)


def test_a_bad_token_fails_the_run_and_marks_nothing(box, github, site):
    sync(box)
    github.token = "another"

    reply = sync(box)

    assert box.lines(reply["page_id"])[0] == "Sync Status: ❌ Failed"
    assert "token" in reply["data_completeness_notice"]
    assert (items(box), box.check()["status"]) == (on_github(github), "failed")


def test_a_short_rate_limit_is_waited_out_and_a_long_one_ends_the_calls(box, github, site):
    for name in ("api", "docs"):
        github.add_repo(f"birchworks/{name}")
    github.faults.append(Fault("/issues", 429, times=1, headers={"Retry-After": "2"}))
    assert sync(box)["status_value"] == "complete"

    github.calls_left, github.limit_resets_at = 2, box.clock.now() + timedelta(hours=1)
    reply = sync(box)

    assert (reply["status_value"], len(reply["unsynced_repos"])) == ("partial", 2)
    assert len(github.calls) == 3


@pytest.mark.parametrize("fault", [NotionFault.SAVED_THEN_DROPPED, NotionFault.DROPPED])
def test_an_unanswered_write_is_looked_for_and_the_run_goes_on_by_itself(box, github, site, fault):
    box.notion.query_lag = timedelta(seconds=100)
    box.notion.inject(fault, when=is_create)

    assert sync(box).status == 202
    (status,) = box.ok("get-fleet-status", agent_names=[SYNCER])["agents"]
    assert status["progress"]
    box.clock.advance(minutes=5)
    box.ok("_sandbox/jobs")

    assert items(box) == on_github(github)
    (status,) = box.ok("get-fleet-status", agent_names=[SYNCER])["agents"]
    assert (status["progress"], status["last_status"]) == (None, "complete")


@pytest.mark.parametrize("header", ["Location", "Link"])
def test_the_token_follows_no_pointer_to_another_host(box, github, site, monkeypatch, header):
    heard = []
    with LoopbackServer(lambda request: heard.append(request) or HttpResponse(200)) as other:
        pointer = {"Location": (301, other.url), "Link": (200, f'<{other.url}>; rel="next"')}
        status, value = pointer[header]
        monkeypatch.setattr(
            github, "_route", lambda _: HttpResponse.json(status, [], {header: value})
        )
        reply = sync(box)

    assert (reply["status_value"], heard) == ("failed", [])
    assert "another host" in reply["data_completeness_notice"]


def test_a_users_own_private_repos_are_synced(box, github):
    github.add_repo("sam/diary")
    box.apply(replace=FLEET_CHANGES, append='[github]\nowner = "Sam"')

    assert sync(box)["rows_created"] == 1


def test_a_missing_column_fails_the_run_before_any_row_is_made(box, site):
    box.change_columns("github_items", {"GitHub URL": None})

    reply = sync(box)

    assert (reply["status_value"], box.rows("github_items")) == ("failed", [])
    assert "GitHub URL" in json.dumps(reply)


def test_without_a_github_table_it_says_what_to_add(box):
    reply = box.post("sync-github")

    assert (reply.status, "[github]" in reply["error"]) == (409, True)


@pytest.mark.parametrize(
    "line", ['include = "site"', 'owner = "a/b"', 'owner = "a"\napi_url = "http://git.example"']
)
def test_a_wrong_table_is_refused(box, line):
    with pytest.raises(InvalidFleet, match="github"):
        box.apply(append=f"[github]\n{line}")
