"""Routing by sender and by subject."""

from datetime import UTC, date, datetime

import pytest

from notion_fleet.extras.mail.records import RoutedMails, RoutingDay
from notion_fleet.extras.mail.rules.headers import is_dmarc_report
from tests.extras.mail.test_label_routing import actions, add_rule

DMARC = "Report domain: example.com Submitter: google.com Report-ID: 1"


def route(box, *emails):
    emails = [{"id": str(n), "labels": [], **each} for n, each in enumerate(emails)]
    return box.ok("route-emails", agent_name="Inbox Manager", emails=emails)


def test_a_sender_rule_matches_the_address_and_nothing_that_looks_like_it(box):
    add_rule(box, "from:@desk.com", "File")
    add_rule(box, "From: News@desk.com", "Skip")
    senders = {
        "pat@desk.com": "file",
        "Doe, Pat <PAT@DESK.COM>": "file",
        '"Pat <x@y.z>"\r\n <pat@desk.com> (work)': "file",
        "=?utf-8?Q?N=C3=A9ws?= <news@desk.com>": "skip",
        "pat@mydesk.com": "reason",
        "pat@desk.com.other.example": "reason",
        "pat@mail.desk.com": "reason",
        "pat@des\u212a.com": "reason",
        '"pat@desk.com" <pat@other.example>': "reason",
        "pat@desk.com <pat@other.example>": "reason",
        "<pat@desk.com> <pat@other.example>": "reason",
        "desk.com": "reason",
    }
    outlook = {"from": {"emailAddress": {"name": "Pat", "address": "pat@desk.com"}}}

    reply = route(box, *({"from": s} for s in senders), outlook, {"labels": ["from:@desk.com"]})

    assert actions(reply) == [*senders.values(), "file", "reason"]
    assert reply["warnings"] == []
    box.clock.advance(days=80)
    route(box, {"from": "pat@desk.com"})
    box.clock.advance(days=20)
    assert box.ok("tidy-label-registry")["unused_rules"] == ["From: News@desk.com"]


def test_a_dmarc_report_is_filed_unless_a_rule_says_otherwise(box):
    add_rule(box, "Security", "Flag")

    reply = route(box, {"subject": DMARC}, {"subject": DMARC, "labels": ["Security"]})

    assert actions(reply) == ["file", "flag"]


@pytest.mark.parametrize(
    ("subject", "is_report"),
    [
        ("[Preview] Report Domain: example.com\r\n\tSubmitter: outlook.com", True),
        ("=?utf-8?Q?Report_Domain:_example.com_Submitter:_mail.example?=", True),
        (f"Re: {DMARC}", False),
        ("Report Domain: what is it?", False),
    ],
)
def test_a_report_is_known_by_its_subject(subject, is_report):
    assert is_dmarc_report(subject) is is_report


def test_a_days_tally_stops_growing():
    day, now = RoutingDay(day=date(2027, 1, 13)), datetime(2027, 1, 13, tzinfo=UTC)
    routed = RoutedMails(agent_id="inbox", changed_at=now)

    routed.remember({f"{n:012x}" for n in range(50_000)}, now)
    day.count([True] * 50_000, (f"{n:é>225}" for n in range(5000)))

    assert day.emails == 50_000
    assert all(len(each.model_dump_json().encode()) < 400_000 for each in (day, routed))
