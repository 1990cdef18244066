"""GitHub's secondary rate limits, and tokens that see less than they did."""

from datetime import timedelta

import pytest

from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_sandbox.standin.github import Fault
from tests.extras.consultancy.support import AUDITOR
from tests.extras.github.support import SYNCER, shown, sync, syncing_fleet
from tests.simulation.steady import steady_world

SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes."


def gone(box):
    return {title for _, title, status in shown(box.rows("github_items")) if status == "Gone"}


def call_times(box, github):
    times = []
    github.before_call = lambda request: times.append((box.clock.now(), request.path))
    return times


def test_after_a_secondary_limit_no_job_calls_for_a_minute():
    with steady_world("sqlite") as world:
        apply_fleet(world.sandbox.operator, syncing_fleet())
        world.sandbox.forget_caches()
        github = world.sandbox.github
        github.add_repo("birchworks/site")
        github.faults.append(Fault("/issues", 403, times=1, message=SECONDARY))
        times = call_times(world, github)

        assert world.post("sync-github", {"apply": True}).status == 202
        world.clock.run_until_idle()

        (limited_at, _), (next_at, _) = times[1:3]
        assert next_at - limited_at >= timedelta(minutes=1)
        assert world.job_replies[-1]["status_value"] == "complete"


def test_a_secondary_limit_that_returns_ends_the_calls(box, github, site):
    github.add_repo("birchworks/api")
    github.faults.append(Fault("/issues", 403, message=SECONDARY))

    sync(box)

    assert (
        sum("/issues" in call.path for call in github.calls) == 3
    )  # the request, then two of its job
    assert box.check()["status"] == "partial"


@pytest.mark.parametrize(("path", "status"), [("graphql", 200), ("dependabot", 403)])
def test_the_repo_audit_asks_no_other_repo_once_it_is_limited(box, github, site, path, status):
    github.add_repo("birchworks/api")
    github.faults.append(Fault(path, status, message=SECONDARY))
    times = call_times(box, github)

    reply = box.ok("audit-github-items", agent_name=AUDITOR)

    assert [path in called for _, called in times].index(True) == len(times) - 1
    assert reply["status_value"] != "complete"


@pytest.mark.parametrize("private", [1, 4])
def test_repos_that_the_token_has_lost_keep_their_rows(box, github, site, private):
    site.private = False
    names = {github.add_repo(f"birchworks/r{n}").full_name for n in range(private)}
    sync(box)
    github.sees_private = False

    for _ in range(2):
        reply = sync(box)
        assert (reply["status_value"], gone(box)) == ("partial", set())
    assert {each["repo"] for each in reply["unsynced_repos"]} == names
    assert reply["summary"].startswith(f"1 of {private + 1} repos synced")
    assert "confirm_gone" in reply["data_completeness_notice"]

    github.sees_private = True
    assert (sync(box)["status_value"], gone(box)) == ("complete", set())


def test_only_the_operator_confirms_that_several_repos_were_deleted(box, github, site):
    names = {github.add_repo(f"birchworks/{name}").full_name for name in ("a", "b")}
    sync(box)
    del github.repos[1:]
    assert (sync(box)["status_value"], gone(box)) == ("partial", set())

    body = {"apply": True, "confirm_gone": True}
    assert box.post("sync-github", body, key=box.key_for(SYNCER)).status == 403
    box.clock.advance(minutes=1)
    assert (box.post("sync-github", body)["status_value"], gone(box)) == ("complete", names)
