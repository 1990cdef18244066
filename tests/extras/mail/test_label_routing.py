from datetime import datetime, timedelta

import pytest

from notion_fleet.base.text import fingerprint
from notion_fleet_sandbox.standin.faults import Fault
from tests.support.box import chicago
from tests.support.pages import cell, is_create, rich, title_of


def add_rule(box, label, action, status="Active", destination=""):
    properties = {
        "Status": {"select": {"name": status}},
        "Routing Action": {"select": {"name": action}},
        "Destination": {"rich_text": rich(destination)},
    }
    return box.type_page(label, database="label_registry", properties=properties)["id"]


def route(box, *labels_of_each, **more):
    emails = [{"id": str(n), "labels": labels, **more} for n, labels in enumerate(labels_of_each)]
    return box.ok("route-emails", agent_name="Inbox Manager", emails=emails)


def actions(reply):
    return [each["action"] for each in reply["routes"]]


def registry(box):
    rows = box.rows("label_registry")
    return [(title_of(row), cell(row, "Status"), cell(row, "Routing Action")) for row in rows]


def set_status(box, page_id, status):
    box.edit_page(page_id, properties={"Status": {"select": {"name": status}}})


def test_active_rules_decide_and_flag_beats_file_beats_skip(box):
    add_rule(box, "News Letters", "Skip")
    add_rule(box, "Receipts", "File", destination="Finance")
    add_rule(box, "Legal", "Flag")
    add_rule(box, "Odd", "Needs Review")
    add_rule(box, "Spam", "Skip", "Rejected")
    add_rule(box, "Social", "Skip", "Pending Review")

    reply = route(
        box,
        [" newsletters"],
        ["NEWS  LETTERS", "receipts"],
        ["Receipts", "Legal", "News Letters"],
        *(["Odd"], ["Spam"], ["Social"], [], None),
    )

    assert actions(reply) == ["skip", "file", "flag", *["reason"] * 5]
    assert (reply["routes"][1]["label"], reply["routes"][1]["destination"]) == (
        "Receipts",
        "Finance",
    )
    assert (reply["bypass_rate"], reply["pending_labels"], len(registry(box))) == (
        0.375,
        ["Social"],
        6,
    )


def test_an_unknown_label_gets_one_row_with_a_suggestion_and_acts_only_once_approved(box):
    add_rule(box, "Receipts", "File", destination="Finance")

    for _ in range(3):
        reply = route(box, ["Receipt", "Boats"], ["receipt"])
        assert (actions(reply), reply["pending_labels"]) == (["reason"] * 2, ["Receipt", "Boats"])
        assert reply["drift"] == [{"label": "Receipt", "rule": "Receipts"}]
        box.clock.advance(seconds=40)
    assert registry(box)[1:] == [
        ("Receipt", "Pending Review", "File"),
        ("Boats", "Pending Review", "Needs Review"),
    ]
    set_status(box, box.rows("label_registry")[1]["id"], "Active")
    box.clock.advance(seconds=61)
    assert actions(route(box, ["Receipt"])) == ["file"]


def test_one_unknown_label_from_16_callers_at_once_makes_one_row(box):
    replies = box.at_once([lambda: route(box, ["Boats"])] * 16)

    assert [reply["pending_labels"] for reply in replies] == [["Boats"]] * 16
    box.recover()
    assert len(registry(box)) == 1


def test_500_emails_against_300_rules_take_no_call_once_the_rules_are_cached(box):
    for number in range(300):
        add_rule(box, f"Label {number}", ("Skip", "File", "Flag")[number % 3])
    route(box)
    box.sandbox.forget_caches()
    box.clear_calls()

    reply = route(box, *([f"label {number % 300}"] for number in range(500)))

    assert (actions(reply), reply["bypass_rate"]) == ((["skip", "file", "flag"] * 167)[:500], 1)
    assert box.notion.calls == []


def test_with_notion_down_the_last_known_rules_serve_and_new_labels_are_kept(box):
    add_rule(box, "News", "Skip")
    route(box)
    box.clock.advance(hours=5)
    box.notion.inject(Fault.OVERLOADED, times=None)

    reply = route(box, ["News"], ["Boats", "Cars"])

    assert (actions(reply), "last known" in reply["warnings"][0]) == (["skip", "reason"], True)
    box.recover()
    assert sorted(label for label, *_ in registry(box)) == ["Boats", "Cars", "News"]


def test_with_no_rules_known_everything_is_left_to_the_agent(box):
    box.notion.inject(Fault.INCOMPLETE)

    reply = route(box, ["News"])

    assert (actions(reply), reply["pending_labels"], registry(box)) == (["reason"], [], [])
    assert "could not be read" in reply["warnings"][0]


def test_no_row_is_proposed_that_could_not_be_marked_pending(box):
    box.change_columns("label_registry", {"Status": {"status": {"options": [{"name": "Active"}]}}})

    assert 'no option "Pending Review"' in route(box, ["Newsletter"])["warnings"][0]
    assert registry(box) == []


def test_a_refused_row_is_never_written_without_its_status(box):
    box.notion.inject(Fault.REFUSED, when=is_create)

    route(box, ["New"])

    assert [status for _, status, _ in registry(box)] == ["Pending Review"]


def test_a_waiting_row_waits_on_while_it_could_not_be_marked_pending(box):
    box.notion.inject(Fault.OVERLOADED, None, is_create)
    route(box, ["New"])
    box.notion.heal()
    box.change_columns("label_registry", {"Status": {"status": {"options": [{"name": "Active"}]}}})

    box.recover()
    (waiting,) = box.ok("list-deliveries")["deliveries"]
    assert (registry(box), waiting["needs_person"]) == ([], True)
    assert 'no option "Pending Review"' in waiting["cause"]

    options = [{"name": "Active"}, {"name": "Pending Review"}]
    box.change_columns("label_registry", {"Status": {"status": {"options": options}}})
    box.recover()
    assert [status for _, status, _ in registry(box)] == ["Pending Review"]


def test_without_a_label_registry_it_says_so(box):
    box.sandbox.variables["LABEL_REGISTRY_DATABASE_ID"] = ""

    reply = box.post("route-emails", {"agent_name": "Inbox Manager", "emails": []})

    assert (reply.status, "LABEL_REGISTRY_DATABASE_ID" in reply["error"]) == (409, True)


def test_the_bypass_rate_is_kept_by_day_and_a_resend_is_not_counted(box):
    add_rule(box, "News", "Skip")
    for _ in range(2):
        route(box, ["News"], [])
    box.clock.advance(days=1)
    route(box, ["News"], id="new")

    stats = box.ok("get-routing-stats")

    assert (stats["emails"], [day["bypass_rate"] for day in stats["days"]]) == (3, [0.5, 1])


def test_a_pending_label_expires_after_30_days_unseen_and_is_pending_again_if_it_returns(box):
    route(box, ["Boats", "Cars"])
    box.clock.advance(days=1)
    route(box, ["Cars"])
    box.clock.advance(days=28)
    assert box.ok("tidy-label-registry")["expired"] == []

    for _ in range(2):
        box.clock.advance(days=1)
        expired = box.ok("tidy-label-registry")["expired"]
        assert ("Boats" in expired, registry(box)[0][1]) == (True, "Expired")
        assert route(box, ["boats"])["pending_labels"] == ["boats"]
        assert (registry(box)[0][1], len(registry(box))) == ("Pending Review", 2)
        box.clock.advance(days=29)


def test_tidying_reports_duplicates_and_unused_rules(box):
    for label in ("News", "news ", "Legal"):
        add_rule(box, label, "Skip")
    box.clock.advance(days=90)
    route(box, ["News"])

    reply = box.ok("tidy-label-registry")

    assert [(d["label"].lower(), len(d["page_urls"])) for d in reply["duplicates"]] == [("news", 2)]
    assert reply["unused_rules"] == ["Legal"]


@pytest.mark.parametrize(
    ("retainer", "grade", "hours", "priority"),
    [
        (20, "🟢 Healthy", 48, "normal"),
        (20, "🔴 At Risk", 24, "high"),
        (0, "🟡 Watch", None, "normal"),
    ],
)
def test_a_clients_mail_has_a_deadline(box, retainer, grade, hours, priority):
    properties = {
        "Retainer Hours": {"number": retainer},
        "Health Grade": {"select": {"name": grade}},
    }
    page = box.type_page("Acme Ltd", database="clients", properties=properties)

    for client in ("acme  LTD", page["url"]):
        (routed,) = route(box, [], client=client, received_at="2027-01-13T07:00")["routes"]

        due = routed["reply_due_at"] and datetime.fromisoformat(routed["reply_due_at"])
        assert due == (hours and chicago("2027-01-13 07:00") + timedelta(hours=hours))
        assert routed["priority"] == priority
    assert "no client is called" in route(box, [], client="Acne")["warnings"][0]


@pytest.mark.parametrize(
    ("attachment", "score", "action"),
    [
        ("Signed_CONTRACT.pdf", 70, "flag"),
        ({"name": "invoice-12.pdf"}, "95", "flag"),
        ("proposal.docx", 69.9, "skip"),
        ("SignedContractV2.pdf", 80, "flag"),
        ("subcontractor.jpg", 100, "skip"),
    ],
)
def test_contracts_invoices_and_proposals_are_flagged_from_a_score_of_70(
    box, attachment, score, action
):
    add_rule(box, "News", "Skip")

    assert actions(route(box, ["News"], attachments=[attachment], score=score)) == [action]


def test_a_mails_own_date_header_is_read_and_an_absent_column_is_named(box):
    box.type_page("Acme", database="clients", properties={"Retainer Hours": {"number": 5}})
    box.change_columns("clients", {"Health Grade": {"name": "Mood"}})

    reply = route(box, [], client="Acme", received_at="Mon, 11 Jan 2027 10:00:00 -0600 (CST)")

    assert reply["routes"][0]["reply_due_at"] == "2027-01-13T16:00:00Z"
    assert 'no "Health Grade" column' in reply["warnings"][0]


@pytest.mark.parametrize("days", [1, 3, 60])
def test_a_mail_that_is_sent_again_on_a_later_day_counts_once(box, days):
    add_rule(box, "News", "Skip")
    route(box, ["News"], attachments=["Contract.pdf"])
    box.clock.advance(days=days)
    route(box, ["News"], ["News"], attachments=["Contract.pdf"], score=5)

    stats = box.ok("get-routing-stats", days=90)

    assert (stats["emails"], [day["bypass_rate"] for day in stats["days"]]) == (2, [0, 1])


def test_mail_that_keeps_being_sent_outlasts_the_10_000_that_are_remembered(box):
    for batch in range(3):
        ids = ["unread", *(f"{batch}-{n}" for n in range(4000))]
        emails = [{"id": each, "labels": []} for each in ids]
        box.ok("route-emails", agent_name="Inbox Manager", emails=emails)
    route(box, [], id="unread")

    assert box.ok("get-routing-stats")["emails"] == 12_001


def route_at_home(box, label):
    emails = [{"id": "1", "labels": [label]}]
    return box.ok("route-emails", agent_name="Personal Ops Manager", emails=emails)


def test_a_personal_label_is_named_only_at_home_and_its_row_works_like_any_other(box):
    for _ in range(2):
        assert route_at_home(box, "Oncology")["pending_labels"] == ["Oncology"]
        box.clock.advance(days=20)
    (row,), (note,) = box.rows("label_registry"), box.rows("home_docs")
    assert "oncology" not in str([row, box.notion.blocks(row["id"])]).lower()
    assert title_of(note) == f"🏷️ {title_of(row)}: Oncology"

    assert box.ok("tidy-label-registry")["expired"] == []
    box.clock.advance(days=11)
    assert box.ok("tidy-label-registry")["expired"] == [title_of(row)]
    route_at_home(box, "oncology")
    assert registry(box) == [(title_of(row), "Pending Review", "Needs Review")]

    approved = {"Status": "Active", "Routing Action": "Flag"}
    box.edit_page(row["id"], properties={k: {"select": {"name": v}} for k, v in approved.items()})
    box.clock.advance(minutes=2)
    (routed,) = route_at_home(box, "Oncology")["routes"]
    assert (routed["action"], routed["label"]) == ("flag", "Oncology")
    assert route(box, ["Oncologist"])["drift"] == []
    assert len(box.rows("home_docs")) == 1


def test_a_personal_label_that_waits_for_notion_is_kept_from_work_agents(box):
    route(box)
    box.notion.inject(Fault.OVERLOADED, None, is_create)
    route_at_home(box, "Oncology")
    box.clock.advance(hours=2)
    box.tick()

    assert box.alerts
    assert "oncology" not in str([box.alerts, box.logs]).lower()
    box.recover()
    assert (len(box.rows("home_docs")), len(registry(box))) == (1, 1)


def route_personal(box, label):
    emails = [{"id": label, "labels": [label]}]
    return box.ok("route-emails", agent_name="Personal Ops Manager", emails=emails)["routes"][0]


def test_a_personal_labels_fingerprint_is_another_in_each_fleet(box):
    titles = set()
    for _ in range(2):
        box.reset()
        route_personal(box, "Oncology")
        box.clock.advance(minutes=5)
        route_personal(box, "oncology")
        (row,) = box.rows("label_registry")
        titles.add(title_of(row))

    assert len(titles) == 2


def test_a_rule_with_an_unkeyed_fingerprint_still_applies(box):
    add_rule(box, f"Personal label {fingerprint('label', 'oncology')[:12]}", "Flag")

    assert route_personal(box, "Oncology")["action"] == "flag"
