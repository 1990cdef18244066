import re
from types import SimpleNamespace

import httpx
import pytest

from notion_fleet.views.dashboard.presenting import causes_first
from notion_fleet_local.dashboard import LocalDashboard
from notion_fleet_local.loopback import LoopbackServer
from notion_fleet_local.setup.keys import create_ping_key
from notion_fleet_local.target import Target
from tests.support import bodies
from tests.support.box import KEY
from tests.support.dashboard import drawn, press, signed_in, state_of, text_of

DENIED = {"__type": "AccessDeniedException"}


def reads_of_a_load(box):
    box.clear_calls()
    assert box.http.get("/dashboard").status_code == 200
    return [call for call in box.aws_calls if call.caller == "dashboard"]


def test_a_cause_stands_above_all_that_it_blocks_even_if_acknowledged_or_in_a_circle():
    def agent(name, *blocked_by, problem="failed", acknowledged=False):
        return SimpleNamespace(**locals(), agent_name=name)

    agents = [
        agent("well", problem=None),
        agent("waits", "middle", problem=None),
        agent("last", "middle"),
        agent("middle", "root"),
        agent("root", acknowledged=True),
        agent("a", "b"),
        agent("b", "a"),
    ]

    ordered = [each.agent_name for each in causes_first(agents)]

    assert ordered == ["root", "middle", "last", "b", "a", "waits", "well"]


@pytest.mark.dynamodb
def test_a_load_reads_a_bounded_number_of_runs_and_a_refresh_reads_none(box):
    agents = [f"Agent {n}" for n in range(100)]
    entry = '[[agents]]\nname = "{0}"\nemoji = "🤖"\ndigest_types = ["{0} Log"]\n'
    box.apply("".join(map(entry.format, agents)))
    box.digest(agents[0])
    signed_in(box)

    first, again = reads_of_a_load(box), reads_of_a_load(box)
    box.digest(agents[1], status_value="failed")
    after_a_run = reads_of_a_load(box)

    def of_runs(calls):
        queries = (call.parameters for call in calls if call.operation == "Query")
        return [query["Limit"] for query in queries if "RUNS#" in str(query)]

    assert (of_runs(first), of_runs(again), of_runs(after_a_run)) == ([31], [], [31])
    assert (len(first) < 80, len(again) <= 22, box.notion.calls) == (True, True, [])


@pytest.mark.dynamodb
def test_a_panel_that_cannot_be_read_is_no_all_clear_and_hides_no_other(box):
    box.tick()
    signed_in(box)
    assert "The fleet is healthy" in box.http.get("/dashboard").text
    box.fail_aws(DENIED, when=lambda call: "REVIEWS" in str(call.parameters))

    page = box.http.get("/dashboard").text

    assert ("is healthy" in page, "cannot be read" in page) == (False, True)
    assert "Inbox Manager" in page


def test_a_long_list_says_how_many_more_and_puts_urgent_items_first(box):
    box.tick()
    box.digest(needs_review=bodies.reviews(*(f"Question {n}" for n in range(11))))
    box.handoff("First")
    box.handoff("Second")
    box.handoff("The card was stolen", urgent=True)  # the cap stops it, so it is a review item
    signed_in(box)

    short, long = (box.http.get(f"/dashboard?reviews={n}").text for n in ("x", 25))

    assert short.index("The card was stolen") < short.index("Question")
    assert ("1 urgent item needs you" in short, "7 more." in short) == (True, True)
    assert (short.count('<li id="review-'), long.count('<li id="review-')) == (5, 12)


def test_a_refused_action_and_a_wrong_address_say_why(box):
    signed_in(box)
    path = "/dashboard/agent?name=Inbox+Manager"

    refused = press(box.http, "pause", path, agent="Inbox Manager", until="2020-01-01")

    assert (refused.status_code, "has passed" in refused.text) == (422, True)
    for wrong in ("/dashboard/agent?name=Nobody", "/dashboard/agent", "/dashboard/else"):
        assert box.http.get(wrong).status_code == 404


@pytest.mark.dynamodb
def test_the_local_command_serves_the_same_pages_under_its_own_name_only(box):
    box.digest(status_value="failed")
    dashboard = LocalDashboard(Target(url=box.sandbox.url, key=KEY))
    with LoopbackServer(dashboard) as server, httpx.Client(base_url=server.url) as client:
        assert f'href="{box.sandbox.notion_url}/p/' in client.get("/").text
        assert client.get("/", headers={"Host": "example.com"}).status_code == 403
        assert press(client, "pause", "/", token="").status_code == 403
        assert press(client, "acknowledge", "/", agent="GitHub Insyncerator", hours=1).is_success
        box.fail_aws(DENIED, times=20)
        unreachable = client.get("/")

    box.heal_aws()
    assert (unreachable.status_code, "cannot be reached" in unreachable.text) == (503, True)
    assert state_of(box, "GitHub Insyncerator")["acknowledged"]


def test_a_failed_pings_output_stands_beside_its_problem_and_with_its_run(box):
    box.apply(append='[[agents]]\nname = "Backup / A&B"')
    address = create_ping_key(box.sandbox.operator, "Backup / A&B")[1]
    box.http.post(f"/ping/{address}/fail", content="<disk full>\nCleaned up")
    signed_in(box)

    first = box.http.get("/dashboard").text
    its_own = box.http.get(re.search(r'href="([^"]+Backup[^"#]+)"', first)[1]).text

    assert [page.count("&lt;disk full&gt;\nCleaned up</pre>") for page in (first, its_own)] == [
        1,
        2,
    ]


def test_with_aws_credentials_the_local_command_edits_the_fleet_and_shows_it_at_once(box):
    target = Target()
    vars(target)["stack"] = Target(url=box.sandbox.url, key=KEY).stack
    with LoopbackServer(LocalDashboard(target)) as server, httpx.Client(base_url=server.url) as web:
        from_elsewhere = press(
            web, "add-agent", "/dashboard/add", {"origin": "https://example.com"}
        )
        added = press(web, "add-agent", "/dashboard/add", name="Backup")

    assert (from_elsewhere.status_code, added.status_code) == (403, 200)
    assert f"{box.sandbox.url}/ping/" in added.text


def test_an_urgent_item_keeps_the_page_red_until_it_is_dismissed(box):
    box.tick()
    signed_in(box)
    box.digest(flagged_items=[bodies.flagged("The card was stolen")[0] | {"urgent": True}])
    page, old_form = text_of(box.http.get("/dashboard")), drawn(box.http, "dismiss-urgent")
    assert ("1 urgent item needs you" in page, "The card was stolen" in page) == (True, True)

    box.clock.advance(minutes=1)
    box.digest(flagged_items=[bodies.flagged("So was the key")[0] | {"urgent": True}])

    assert box.http.post("/dashboard", data=old_form).status_code == 409
    assert "The fleet is healthy" in press(box.http, "dismiss-urgent").text


def test_a_blocked_agent_is_not_ok_and_a_message_has_no_backticks(box):
    box.digest("Client Repo Auditor")
    box.digest(status_value="failed")
    box.notion.unshare(box.sandbox.databases["tasks"])
    box.handoff()
    box.recover(ticks=7)
    signed_in(box)

    page = text_of(box.http.get("/dashboard"))

    assert "Client Repo Auditor Blocked by GitHub Insyncerator ↑ blocked" in page
    assert ("see notion-fleet deliveries list" in page, "`" in page) == (True, False)


def test_the_first_page_links_to_todays_briefing(box):
    url = box.ok("compose-morning-briefing", apply=True) and box.rows()[-1]["url"]
    signed_in(box)

    link = re.search(r'href="([^"]+)">Today&#39;s briefing', box.http.get("/dashboard").text)[1]

    assert link.rpartition("/")[2] == url.rpartition("/")[2]


def test_an_old_page_acknowledges_no_problem_that_it_did_not_show(box):
    box.digest(status_value="partial")
    signed_in(box)
    old_form = drawn(box.http, "acknowledge", agent="GitHub Insyncerator")
    box.clock.advance(minutes=1)
    box.digest()
    box.clock.advance(minutes=1)
    box.digest(status_value="failed")

    assert box.http.post("/dashboard", data=old_form).status_code == 409
    assert not state_of(box, "GitHub Insyncerator")["acknowledged"]


def test_a_run_shows_its_summary_and_a_problem_its_reason(box):
    box.digest(summary="Imported 412 invoices")
    box.clock.advance(minutes=30)
    box.ok("start-agent-run", agent_name="GitHub Insyncerator")
    box.clock.advance(hours=2)
    box.tick()
    box.digest("Inbox Manager", status_value="failed", summary="The token has <expired>")
    signed_in(box)

    first = text_of(box.http.get("/dashboard"))
    runs = text_of(box.http.get("/dashboard/agent?name=GitHub+Insyncerator")).partition("Runs")[2]

    assert "The token has <expired>" in first
    assert ("ran Imported 412 invoices" in runs, "timed out" in runs) == (True, True)
    assert "nothing to report" not in runs


def test_a_suspect_agent_shows_as_such_with_the_metrics_of_its_runs(box):
    box.apply('[[agents]]\nname = "Mail"')
    for count in [9, 12, 15, 12] * 4 + [0, 0, 0]:
        box.clock.advance(hours=12)
        box.digest("Mail", metrics={"emails_read": count})
    box.tick()
    signed_in(box)

    first, own = box.http.get("/dashboard"), box.http.get("/dashboard/agent?name=Mail")

    assert 'class="state suspect"' in first.text
    assert ("1 agent needs you" in text_of(first), "Mail ? suspect" in text_of(own)) == (True, True)
    assert own.text.count('<span class="outcome"><i class="mark suspect">') == 3
    assert "emails read: 15" in text_of(own)
