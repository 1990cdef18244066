"""The fleet's ping address."""

import pytest

from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_ping_key, revoke_key
from tests.support.dashboard import press, signed_in, text_of

FLEET = """
[pings]
max_created = 2
burst = 3

[[agents]]
name = "Nightly Backup!"
aliases = ["Old Dump"]

[[agents]]
name = "A b"

[[agents]]
name = "A. B"
"""


@pytest.fixture
def address(box):
    box.apply(FLEET)
    return f"/ping/{create_ping_key(box.sandbox.operator, None)[1]}"


def said(reply):
    return reply.status_code, reply.text


def test_a_slug_takes_every_ending_and_an_old_name_still_works(box, address, runs):
    for path in ("nightly-backup/start", "nightly-backup/", "old-dump/3"):
        assert said(box.http.post(f"{address}/{path}")) == (200, "OK")
        box.clock.advance(minutes=30)

    past = [(run["outcome"], bool(run["duration_seconds"])) for run in runs("Nightly Backup!")]
    assert past == [("success", True), ("failed", False)]


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("", (404, "not found")),
        ("/unknown", (404, "not found")),
        ("/unknown?create=0", (404, "not found")),
        ("/start?create=1", (404, "not found")),
        ("/new/else?create=1", (404, "not found")),
        ("/a.b?create=1", (404, "not found")),
        ("/New?create=1", (400, "invalid url format")),
        ("/new?create=1&rid=1", (400, "invalid uuid format")),
        ("/a-b?create=1", (409, "ambiguous slug")),
    ],
)
def test_a_refusal_is_that_of_healthchecks_and_creates_nothing(box, address, path, reply):
    refused = box.http.get(address + path)

    assert (said(refused), refused.headers["access-control-allow-origin"]) == (reply, "*")
    box.sandbox.forget_caches()
    assert len(box.fleet.agents) == 3


def test_only_a_working_fleet_address_creates_and_a_preflight_is_no_run(box, address, runs):
    own = create_ping_key(box.sandbox.operator, "A b")[1]
    assert box.http.options(f"{address}/nightly-backup").status_code == 204
    revoke_key(box.sandbox.operator, f"{address}/nightly-backup")

    for path in (f"/ping/{own}/new?create=1", f"{address}/new?create=1"):
        assert box.http.get(path).status_code == 404
    assert runs("Nightly Backup!") == []


def test_pings_at_once_make_one_agent_which_apply_keeps(box, address, runs):
    replies = box.at_once([lambda: said(box.http.get(f"{address}/new/fail?create=1"))] * 3)

    assert sorted(replies) == [(200, "OK"), (200, "OK"), (201, "Created")]
    assert apply_fleet(box.sandbox.operator, FLEET).kept == [
        "= new: stays as it is, since a ping added it"
    ]
    assert runs("new")[0]["outcome"] == "failed"


def test_the_dashboard_asks_for_a_schedule_and_each_answer_makes_room_under_the_cap(box, address):
    def create(*slugs):
        return [box.http.get(f"{address}/{slug}?create=1").status_code for slug in slugs]

    assert create("one", "two", "three", "one") == [201, 201, 403, 200]
    signed_in(box)
    assert "When should these run? 2" in text_of(box.http.get("/dashboard"))

    press(box.http, "save-agent", "/dashboard/edit?name=one", schedule="every 6h")
    press(box.http, "save-agent", "/dashboard/edit?name=two")

    assert "When should" not in box.http.get("/dashboard").text
    assert create("three", "four", "five") == [201, 201, 403]


def test_one_jobs_flood_does_not_silence_another(box, address):
    flood = [box.http.get(f"{address}/nightly-backup").status_code for _ in range(5)]

    assert (flood[-1], box.http.get(f"{address}/quiet?create=1").status_code) == (429, 201)
