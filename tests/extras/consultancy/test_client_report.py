import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import ago, query_of, row, skipped
from tests.support.pages import cell

WORKER, TITLE = "write-client-report", "📊 VEP Weekly Activity Report — 2027-01-13"


def test_the_page_has_one_clients_week(box, consultancy):
    box.digest()

    reply = box.ok(WORKER, client="Quillfeather Press")

    assert (reply["status_value"], reply["hours"]) == ("full_report", 15.75)
    assert reply["data_completeness_notice"] == "Data is current"
    lines = box.lines(reply["page_id"])
    assert lines[0] == "Report Status: ✅ Full report"
    assert {
        "Add single sign-on — PR, Merged",
        "Export royalty statements — Done",
        "Hours: 15.75",
        "Single sign-on runbook — edited 2027-01-12",
    } <= set(lines)
    assert "Storefront" not in "\n".join(lines)
    client = row(box, "clients", "Quillfeather Press")["id"]
    assert cell(row(box, "docs", TITLE), "Client") == [client]


def test_the_page_reads_as_a_report(box, consultancy):
    box.digest()

    text = "\n".join(box.lines(box.ok(WORKER, client="Quillfeather Press")["page_id"]))

    assert "Summary\nQuillfeather Press: 1 GitHub item" in text
    for word in ("Heartbeat", "No Tasks Created", "Flagged", "Escalations", "None."):
        assert word not in text


def test_the_week_is_seven_days_and_a_project_leads_to_its_client(box, add):
    project = add("projects", "Site", client=add("clients", "Acme"))
    for days in (6, 7):
        add("docs", f"{days} days old", ago(box, days=days), project=project)

    assert [doc["name"] for doc in box.ok(WORKER, client="Acme")["docs"]] == ["6 days old"]


def test_each_client_with_no_activity_gets_a_stub(box, add):
    clients = [add("clients", name) for name in ("Acme", "Zenith")]

    replies = [box.ok(WORKER, client=client.url) for client in clients]

    assert replies[0]["page_id"] != replies[1]["page_id"]
    assert [box.lines(each["page_id"])[0] for each in replies] == ["Report Status: ⚠️ Stub"] * 2


def test_a_week_that_could_not_be_read_is_no_stub(box, add):
    add("clients", "Acme")
    box.notion.inject(Fault.UNAVAILABLE, None, query_of(box, "time_log"))

    reply = box.ok(WORKER, client="Acme")

    assert (reply["status_value"], skipped(reply)) == ("partial", {"hours"})


@pytest.mark.parametrize("body", [{"client": "Nobody"}, {"client": "Twin"}])
def test_a_client_that_is_unknown_or_ambiguous_is_refused(box, add, body):
    for _ in range(2):
        add("clients", "Twin")

    reply = box.post(WORKER, body)

    assert (reply.status, reply["error"].startswith("client:"), box.rows()) == (400, True, [])
