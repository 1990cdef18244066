import socket

import pytest

from notion_fleet_local.hosting.template import ROOT
from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.jobs import Job


def test_status_exits_with_1_when_unhealthy(box, cli):
    box.tick()
    assert (cli("status").code, cli("status", "--json").json["healthy"]) == (0, True)
    box.digest(status_value="failed")

    ran = cli("status")

    assert (ran.code, "✗ GitHub Insyncerator: its run of Wed" in ran.out) == (1, True)
    assert cli("status", "Inbox Manager").code == 0


def test_history_shows_a_timeout_and_an_exit_status(box, cli):
    job = Job(box)
    job.ping("/start")
    job.ping("/-9", minutes=300)

    failure, timeout = cli("history", "Job").out.strip().splitlines()[-2:]

    assert ("timed_out" in timeout, "Exit status -9" in failure) == (True, True)


@pytest.mark.dynamodb
def test_a_stack_is_found_by_name_with_aws_credentials_and_no_key(box, offline, monkeypatch):
    for name, value in {
        "AWS_ENDPOINT_URL": box.sandbox.aws_url,
        "AWS_ACCESS_KEY_ID": "operator",
        "AWS_SECRET_ACCESS_KEY": "sandbox",
        "NOTION_FLEET_URL": box.sandbox.url,  # left over, and with no key: the flags must win
    }.items():
        monkeypatch.setenv(name, value)
    where = ("--stack", box.sandbox.stack_name, "--region", "us-east-1", "--json")

    assert len(offline("status", *where).json["agents"]) == 11
    assert offline("keys", "create", "Inbox Manager", *where).json["url"] == box.sandbox.url
    assert (
        "no stack called notion-fleet in us-east-1"
        in offline("status", "--region", "us-east-1").err
    )


def test_reviews_are_listed_as_plain_text_and_resolved(box, cli):
    box.digest(needs_review=bodies.reviews("[bold]Whose[/] :smile: \x1b[2Jrepo?"))
    (item,) = cli("reviews", "list", "--json").json["items"]

    assert "[bold]Whose[/] :smile: [2Jrepo?" in cli("reviews", "list").out
    assert [cli("reviews", "resolve", item["id"]).code for _ in range(2)] == [0, 1]
    assert cli("reviews", "list").out == "Nothing waits for review.\n"


def test_deliveries_are_listed_retried_and_discarded(box, cli):
    box.notion.inject(Fault.BLOCKED, times=2)
    box.digest()
    box.handoff()
    digest, task = cli("deliveries", "list", "--json").json["deliveries"]
    assert digest["id"] in cli("deliveries", "list").out

    assert cli("deliveries", "discard", task["id"], typed="n\n").code == 1
    assert cli("deliveries", "discard", task["id"], typed="y\n").code == 0
    assert cli("deliveries", "retry", "--all").code == 0
    assert "No delivery is waiting" in cli("deliveries", "retry", "--all").out
    assert (len(box.rows()), box.rows("tasks")) == (1, [])


def test_call_takes_an_event_or_a_body(box, cli):
    written = cli("call", "write-agent-digest", ROOT / "events" / "write-agent-digest.json")
    checked = cli(
        "call", "check-upstream-status", "-", typed='{"agent_name": "GitHub Insyncerator"}'
    )

    assert written.json["page_url"] == checked.json["page_url"] == box.rows()[0]["url"]
    assert cli("call", "check-upstream-status", '{"agent_name": "Nobody"}').code == 0
    assert cli("call", "check-upstream-status", "-", typed="{").code == 1
    assert "flagged_items[].task_link?" in cli("call", "write-agent-digest", "--help").out


def test_call_with_no_fleet_named_runs_in_a_passing_sandbox(offline):
    ran = offline("call", "create-handoff-marker", ROOT / "events" / "create-handoff-marker.json")

    assert (ran.code, ran.json["task_created"], "sandbox" in ran.err) == (0, True, True)


def test_pause_says_until_when_in_the_fleets_zone(box, cli):
    ran = cli("pause", "Inbox Manager", "--until", "2027-02-01")

    assert ran.out == "Inbox Manager is paused until Mon 2027-02-01 00:00 (America/Chicago).\n"


def test_trace_item_lists_the_steps_and_exits_with_1_if_there_are_none(box, cli):
    box.handoff("A bill", item_key="m-1", create_task=False)

    found, unknown = cli("trace-item", "m-1"), cli("trace-item", "m-2")

    assert (found.code, "Handed to Personal Ops Manager" in found.out, unknown.code) == (0, True, 1)


def test_a_holiday_is_planned_shown_and_called_off(box, cli):
    period = "The fleet is paused from Mon 2027-02-01 00:00 until Mon 2027-02-15 00:00"

    assert period in cli("pause", "--all", "--from", "2027-02-01", "--until", "2027-02-15").out
    shown = cli("status").out
    assert (period in shown, shown.count("paused")) == (True, 1)
    assert [cli("resume", "--all").code for _ in range(2)] == [0, 1]
    assert cli("pause").code == 2


def test_status_exits_with_1_and_says_so_once_when_a_budget_has_paused_an_agent(box, cli):
    box.apply('[[agents]]\nname = "Scout"\nmonthly_budget_dollars = 1\npause_over_budget = true')
    box.ok("write-agent-digest", agent_name="Scout", status_value="ok", usage={"dollars": 2})
    box.tick()

    ran = cli("status")

    assert (ran.code, ran.out.count("paused until")) == (1, 1)
    assert "✗ Scout: it is over its monthly budget" in ran.out


def test_status_says_why_an_agent_is_paused(box, cli):
    box.ok("pause-agent", agent_name="Inbox Manager", reason="On holiday")

    assert "Inbox Manager is paused until you resume it: On holiday." in cli("status").out


def test_the_demo_shows_the_whole_story(offline):
    github_scenes = (
        "rows_created: 8",
        "birchworks/billing (GitHub answered 403) could not be synced",
        "mark_gone: Gone: birchworks/site#3",
        "stale_branch: redesign",
    )

    ran = offline("demo")

    assert ran.code == 0
    rest = ran.out
    for shown in (
        "Receipts → file",
        "granted: false",
        "task_created: true",
        "duplicate_prevented: true",
        "escalation_capped: true",
        "is_heartbeat: true",
        "GitHub Sync ERROR",
        "⚠️ Data Completeness Notice",
        "Alert: notion-fleet: GitHub Insyncerator missing",
        "✅ Inbox Manager — 3 runs, 3 tasks created",
        "Unhealthy.",
        *github_scenes,
    ):
        assert shown in rest
        rest = rest[rest.index(shown) :]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("status", "--key", "wrong"), "The key was refused"),
        (("history", "Inbox Manger"), "The closest are Inbox Manager"),
        (("doctor", "--file", "typo.toml"), "There is no typo.toml"),
        (("status", "--url", "u", "--stack", "s"), "not both"),
        (("apply",), "`notion-fleet init` writes one"),
        (("call", "get-fleet-status", "absent.json"), "absent.json: No such file"),
        (("init", "--page", "my page"), "--page: is no Notion page"),
        (("init", "--page", "0" * 32), "Share it"),
        (("instructions", "Nobody"), "No agent is called"),
    ],
)
def test_an_expected_error_is_one_message(cli, arguments, message):
    ran = cli(*arguments, "--json")

    assert (ran.code, message in ran.err, message in ran.json["error"]) == (2, True, True)


def test_a_url_where_nothing_listens_is_said_so(offline):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"

        assert "No notion-fleet answers" in offline("status", "--url", url, "--key", "k").err
