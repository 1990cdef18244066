import pytest

from notion_fleet.contract.trail import Item
from tests.support.dashboard import signed_in, text_of

INBOX, HOME = "Inbox Manager", "Personal Ops Manager"


def kinds(box, key):
    return [step["kind"] for step in box.ok("trace-item", item_key=key)["steps"]]


def test_an_event_is_traced_by_its_uid_after_its_claim_is_gone(box):
    event = {"uid": "standup@cal", "starts_at": "2027-01-14T09:00"}
    for agent, release in ((INBOX, False), (INBOX, False), (INBOX, True), (HOME, False)):
        box.clock.advance(minutes=1)
        box.ok("claim-item", agent_name=agent, event=event, release=release)
    box.clock.advance(days=30)

    assert kinds(box, "standup@cal") == ["claimed", "released", "claimed"]
    assert kinds(box, "another@cal") == []


def test_an_item_keeps_only_its_latest_claims(box):
    for release in [False, True] * 17:
        box.post("claim-item", {"agent_name": INBOX, "key": "m-1", "release": release})

    assert len(kinds(box, "m-1")) == 30


def test_a_handoff_that_bounced_is_in_review_and_then_resolved(box):
    box.handoff("First", item_key="m-1")
    box.handoff("Second", item_key="m-1")
    assert kinds(box, "m-1") == ["handed_over", "reviewed"]

    box.ok("resolve-review-item", id=box.ok("list-review-items")["items"][0]["id"])

    assert kinds(box, "m-1") == ["handed_over", "reviewed", "resolved"]


@pytest.mark.parametrize(
    ("key", "text", "is_named"),
    [
        ("m-1", "Pay m-1?", True),
        ("<a@b.c>", "About a@b.c.", True),
        ("m-1", "Pay m-12 or am-1?", False),
        ("a@b", "From a@b.com", False),
        ("12", "12 emails are unread", False),
        ("12", "A bill (item 12)", True),
        ("Trip to Rome", "the trip to rome is unpaid", True),
        ("<>", "anything", False),
    ],
)
def test_a_text_names_an_item_by_its_whole_key(key, text, is_named):
    assert Item(key).is_named_in(text) is is_named


def test_an_agents_key_may_not_trace(box):
    assert box.post("trace-item", {"item_key": "m-1"}, box.key_for(INBOX)).status == 403


def test_the_dashboard_has_a_search_box_and_keeps_text_as_text(box):
    box.handoff("<b>A bill</b>", item_key="<m-1&2>")
    signed_in(box)

    found = box.http.get("/dashboard/trace", params={"item": "m-1&2"})

    assert f"Handed to {HOME}, which has not seen it yet: <b>A bill</b>" in text_of(found)
    assert "/dashboard/trace?item=%3Cm-1%262%3E" in box.http.get("/dashboard").text
    assert "Nothing is known" in text_of(box.http.get("/dashboard/trace?item=m-2"))
    assert 'type="search"' in box.http.get("/dashboard/trace").text
