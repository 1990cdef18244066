"""A reply deadline is kept until it is closed, and is told of once."""

import json

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.mail.test_label_routing import add_rule

INBOX = "Inbox Manager"


@pytest.fixture(autouse=True)
def birch(box):
    box.type_page(
        "Birch",
        database="clients",
        properties={
            "Retainer Hours": {"number": 10},
            "Client Status": {"select": {"name": "Active"}},
        },
    )


def route(box, mail_id, agent=INBOX, **more):
    email = {"id": mail_id, "labels": [], "client": "Birch", **more}
    return box.ok("route-emails", agent_name=agent, emails=[email])["routes"][0]


def record(box, *replies):
    return box.ok("record-replies", agent_name=INBOX, replies=list(replies))


def due(box, agent=INBOX):
    return [each["id"] for each in box.ok("start-agent-run", agent_name=agent)["replies_due"]]


def sla(box):
    (client,) = box.ok("read-snapshot", name="sla")["data"]["clients"]
    return client["replies_due"], client["replies_late"]


def test_routing_a_mail_again_neither_puts_off_nor_reopens_its_deadline(box):
    first = route(box, "<a@mail>")["reply_due_at"]
    box.clock.advance(hours=5)

    assert route(box, "<a@mail>")["reply_due_at"] == first
    assert (due(box), due(box, "Personal Ops Manager")) == (["<a@mail>"], [])
    assert record(box, {"id": "a@mail"})["closed"] == ["<a@mail>"]
    assert record(box, {"id": "a@mail"})["warnings"] == []
    assert route(box, "<a@mail>")["reply_due_at"] is None
    assert due(box) == []
    assert "closed nothing" in record(box, {"id": "other"})["warnings"][0]


def test_a_reply_in_a_thread_closes_only_what_came_before_it(box):
    for mail_id, hour in (("a", "05"), ("b", "06"), ("c", "08")):
        route(box, mail_id, thread_id="t", received_at=f"2027-01-13T{hour}:00:00-06:00")

    reply = record(box, {"thread_id": "t", "replied_at": "Wed, 13 Jan 2027 07:00:00 -0600"})

    assert (reply["closed"], reply["still_due"], due(box)) == (["a", "b"], 1, ["c"])


def test_mail_that_a_rule_puts_away_has_no_deadline_even_once_its_score_is_known(box):
    add_rule(box, "News", "Skip")
    unscored = {"labels": ["News"], "attachments": ["Signed Contract.pdf"]}

    assert route(box, "a", labels=["News"])["reply_due_at"] is None
    assert route(box, "b", **unscored)["action"] == "reason"
    assert due(box) == ["b"]
    assert route(box, "b", **unscored, score=5)["action"] == "skip"
    assert due(box) == []
    stats = box.ok("get-routing-stats")
    assert (stats["emails"], stats["bypass_rate"]) == (2, 0.5)


def test_a_near_deadline_alerts_once_and_is_in_the_briefing(box):
    route(box, "near", received_at="2027-01-11T14:00:00-06:00")
    route(box, "mine", "Personal Ops Manager", received_at="2027-01-10T14:00:00-06:00")
    route(box, "far")

    def alerts(at):
        box.at(at)
        box.sandbox.functions.invoke("check-health", {})
        return json.dumps(box.alerts).count("A reply to Birch")

    assert [alerts(f"2027-01-13 {at}") for at in ("09:50", "10:05", "10:10")] == [0, 1, 1]
    box.ok("compose-morning-briefing", agent_name="Morning Briefing", apply=True)
    lines = [line for row in box.rows() for line in box.lines(row["id"]) if "A reply" in line]
    assert lines == [
        "⏰ A reply is overdue since Tue 2027-01-12 14:00 (Personal Ops Manager).",
        "⏰ A reply to Birch is due Wed 2027-01-13 14:00 (Inbox Manager, "
        'mail "near" of Mon 2027-01-11 14:00).',
    ]


def test_the_sla_snapshot_counts_these_records_until_an_agent_publishes_one(box):
    for mail_id in ("prompt", "late", "unanswered", "thanks"):
        route(box, mail_id)
    record(box, {"id": "prompt"}, {"id": "thanks", "no_reply_needed": True})
    box.clock.advance(hours=49)
    record(box, {"id": "late"})
    route(box, "not yet due")

    assert sla(box) == (3, 2)
    (card,) = box.ok("score-client-health", agent_name="Client Health Scorecard")["clients"]
    assert card["dimensions"]["sla"] == {"rating": "poor", "reason": "2 of 3 replies late"}
    own = {"clients": [{"client": "Birch", "replies_due": 9, "replies_late": 0}]}
    box.ok("publish-snapshot", agent_name=INBOX, name="sla", status_value="complete", data=own)
    assert sla(box) == (9, 0)


def test_no_subject_or_address_is_stored_or_logged(box):
    route(box, "a", **{"from": "Pat <pat@birch.example>", "subject": "Merger plans"})

    kept = str(list(box.sandbox.operator.store(10).table.snapshot())) + box.logs
    assert "REPLIES-DUE" in kept
    assert "pat@" not in kept
    assert "Merger" not in kept


def test_a_mail_that_needs_no_reply_leaves_the_rest_of_its_thread_open(box):
    for mail_id in ("question", "thanks"):
        route(box, mail_id, thread_id="t")

    record(box, {"id": "thanks", "thread_id": "t", "no_reply_needed": True})

    assert due(box) == ["question"]


def test_a_reply_to_one_mail_at_no_stated_time_leaves_later_mail_of_its_thread_open(box):
    for mail_id, hour in (("a", "05"), ("b", "06"), ("c", "08")):
        route(box, mail_id, thread_id="t", received_at=f"2027-01-13T{hour}:00:00-06:00")

    for _ in ("sent", "sent again"):
        record(box, {"id": "b", "thread_id": "t"})
        assert due(box) == ["c"]

    record(box, {"id": "the reply's own", "thread_id": "t"})
    assert due(box) == []


def listed(box, **more):
    return box.ok("list-reply-deadlines", **more)["replies_due"]


def test_deadlines_are_listed_with_no_run_and_personal_ones_only_to_who_may_see(box):
    route(box, "work", thread_id="t", received_at="2027-01-02T14:00:00Z")
    route(box, "mine", "Personal Ops Manager")

    old, _ = listed(box)

    assert (old["thread_id"], old["client"], old["agent_name"]) == ("t", "Birch", INBOX)
    assert (old["received_at"], old["is_overdue"]) == ("2027-01-02T14:00:00Z", True)
    assert [each["id"] for each in listed(box, key=box.key_for(INBOX))] == ["work"]
    assert [each["id"] for each in listed(box, agent_name="Personal Ops Manager")] == ["mine"]


@pytest.mark.parametrize("settled_by", ["the health check", "routing it again"])
def test_mail_routed_while_clients_cannot_be_read_gets_its_deadline(box, settled_by):
    box.at("2027-01-13 08:00")
    box.sandbox.notion.inject(Fault.RATE_LIMITED_LONG, times=None)
    assert route(box, "a", client="birch")["reply_due_at"] == "2027-01-14T14:00:00Z"
    route(box, "b", client="Nobody")
    box.sandbox.notion.heal()
    box.clock.advance(hours=1)

    if settled_by == "routing it again":
        assert route(box, "a")["reply_due_at"] == "2027-01-15T14:00:00Z"
    box.sandbox.functions.invoke("check-health", {})

    assert [(each["id"], each["client"], each["reply_due_at"]) for each in listed(box)] == [
        ("a", "Birch", "2027-01-15T14:00:00Z")
    ]


def test_a_client_that_the_last_known_rows_lack_gets_its_deadline(box):
    route(box, "a")
    box.type_page("Cedar", database="clients", properties={"Retainer Hours": {"number": 1}})
    box.clock.advance(minutes=5)
    box.sandbox.notion.inject(Fault.RATE_LIMITED_LONG, times=None)

    assert route(box, "b", client="Cedar")["reply_due_at"]
