"""Which days a time-log audit answers for."""

import pytest

from notion_fleet.base.errors import InvalidFleet
from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import found, query_of

WORKER = "audit-time-log"


def audit(box, at):
    box.at(at)
    return box.ok(WORKER, apply=True)


def said(reply, rule):
    return [each["description"] for each in reply["findings"] if each["rule"] == rule]


def missing(reply):
    return [description[-5:] for description in said(reply, "missing_day")]


def long_sessions(box, reply):
    return [title for rule, title in found(box, reply) if rule == "long_session"]


def test_each_bad_entry_is_reported_by_one_fridays_audit(box, add):
    box.at("2027-01-15 12:00")
    add("time_log", "Friday noon", date="2027-01-15", hours=9)
    assert long_sessions(box, audit(box, "2027-01-15 17:00")) == ["Friday noon"]
    box.at("2027-01-16 20:00")
    add("time_log", "Friday night", date="2027-01-15", hours=9)
    add("time_log", "Saturday", date="2027-01-16", hours=9)
    add("time_log", "Backdated", date="2027-01-05", hours=9)
    box.ok(WORKER)  # only a look

    first, again = audit(box, "2027-01-22 17:00"), audit(box, "2027-01-22 17:05")

    assert long_sessions(box, first) == ["Backdated", "Friday night", "Saturday"]
    assert again["page_id"] == first["page_id"]
    assert long_sessions(box, audit(box, "2027-01-29 17:00")) == []


def test_an_agent_that_applies_no_audit_goes_on_from_its_last_digest(box, add):
    box.at("2027-01-15 17:00")
    box.digest("Time Log Auditor")
    box.at("2027-01-22 17:00")
    add("time_log", "Saturday", date="2027-01-16", hours=9)

    assert long_sessions(box, box.ok(WORKER)) == ["Saturday"]


@pytest.mark.parametrize("is_first", [True, False])
def test_the_days_of_an_audit_that_failed_fall_to_the_next(box, is_first):
    if not is_first:
        audit(box, "2027-01-15 17:00")
    box.notion.inject(Fault.UNAVAILABLE, None, query_of(box, "time_log"))
    assert audit(box, "2027-01-22 17:00")["status_value"] == "failed"
    box.notion.heal()

    days = missing(audit(box, "2027-01-29 17:00"))

    assert (days[0], len(days)) == ("01-18", 10)


def test_a_retainer_that_fills_after_the_months_last_friday_is_reported_once(box, add):
    acme = add("clients", "Acme", retainer_hours=10)
    add("time_log", "Work", date="2027-03-02", hours=7, client=acme)
    assert said(audit(box, "2027-03-26 17:00"), "retainer_100") == []
    box.at("2027-03-27 12:00")
    add("time_log", "More", date="2027-03-27", hours=4, client=acme)

    assert said(audit(box, "2027-04-02 17:00"), "retainer_100") == [
        "Acme has used 11 of 10 retainer hours in March 2027 (110%)"
    ]
    assert said(audit(box, "2027-04-09 17:00"), "retainer_100") == []


@pytest.mark.parametrize(
    ("setting", "days"),
    [
        ("", [18, 19, 20, 21, 22]),
        ('holidays = "US"', [19, 20, 21, 22]),
        ('holidays = "de-by"', [18, 19, 20, 21, 22]),
        ("days_off = [2027-01-18, { from = 2027-01-20, to = 2027-01-21 }]", [19, 22]),
        ('working_days = ["Sunday", "MON", "tues"]', [17, 18, 19]),
    ],
)
def test_only_a_working_day_can_be_missing(box, setting, days):
    box.apply(append=f"[audits]\n{setting}")
    audit(box, "2027-01-15 17:00")

    assert missing(audit(box, "2027-01-22 17:00")) == [f"01-{day}" for day in days]


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ('holidays = "Atlantis"', "audits.holidays: is no known place"),
        ('holidays = "US-ZZ"', "audits.holidays: is no known place"),
        ('working_days = ["T"]', "is no weekday"),
        ("days_off = [{ from = 2027-01-20, to = 2027-01-01 }]", "ends before it begins"),
        ("days_off = [{ from = 2027-01-20, until = 2027-01-21 }]", "audits.days_off"),
    ],
)
def test_a_mistake_in_the_working_days_is_refused_by_name(box, setting, problem):
    with pytest.raises(InvalidFleet, match=problem):
        box.apply(append=f"[audits]\n{setting}")
