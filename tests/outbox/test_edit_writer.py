import pytest

from notion_fleet.outbox.delivery import enqueue, send
from notion_fleet.outbox.rules import Edit, Edits
from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import cell, is_edit, rich


def test_a_refused_edit_holds_up_no_other_and_waits_for_a_person(box):
    client = box.type_page("Acme", database="clients")["id"]
    wrong, gone, fine = (box.type_page(name, database="tasks")["id"] for name in "abc")
    box.edit_page(gone, in_trash=True)
    edits = [(wrong, "0" * 32), (gone, client), (fine, client)]
    order = Edits(
        database="tasks",
        title="Link clients",
        edits=tuple(Edit(page_id=page, cells={"client": [to]}) for page, to in edits),
    )

    assert send(box.sandbox.operator.begin(20), "edits", order, None).queued
    assert [cell(row, "Client") for row in box.rows("tasks")] == [[], [client]]
    box.edit_page(fine, properties={"Client": {"relation": []}})
    box.recover()

    (waiting,) = box.ok("list-deliveries")["deliveries"]
    assert (waiting["needs_person"], "change to 1 row" in waiting["cause"]) == (True, True)
    assert "0000" in waiting["cause"]  # Notion's own words, which can echo content, ...
    assert "0000" not in box.alerts[0]["message"]  # ... are not mailed
    assert cell(box.rows("tasks")[1], "Client") == []  # what was done is not done again


def status(name):
    return {"Status": {"select": {"name": name}}}


@pytest.mark.parametrize("decision", ["Active", "Rejected"])
def test_a_label_decided_while_its_expiry_waits_stays_decided(box, waiting, decision):
    decided, forgotten = (
        box.type_page(
            name, database="label_registry", at="2026-11-01", properties=status("Pending Review")
        )
        for name in ("Invoices", "Webinars")
    )
    box.notion.inject(Fault.UNAVAILABLE, None, is_edit)
    assert box.post("tidy-label-registry").status == 202
    box.edit_page(decided["id"], properties=status(decision))
    box.edit_page(forgotten["id"], properties={"Destination": {"rich_text": rich("Elsewhere")}})

    box.recover(ticks=1)

    assert [cell(row, "Status") for row in box.rows("label_registry")] == [decision, "Expired"]
    assert waiting() == []


def test_a_label_rejected_while_its_new_proposal_waits_stays_rejected(box):
    label = box.type_page("Invoices", database="label_registry", properties=status("Expired"))
    box.notion.inject(Fault.UNAVAILABLE, None, is_edit)
    mail = {"id": "1", "labels": ["Invoices"]}
    box.post("route-emails", {"agent_name": "Inbox Manager", "emails": [mail]})
    assert any(map(is_edit, box.notion.calls))
    box.edit_page(label["id"], properties=status("Rejected"))

    box.recover(ticks=1)

    assert cell(box.rows("label_registry")[0], "Status") == "Rejected"


def test_an_edit_queued_without_the_old_value_yields_to_any_later_edit(box):
    edited, untouched = (box.type_page(name, database="projects")["id"] for name in "ab")
    edits = tuple(Edit(page_id=page, cells={"status": "Done"}) for page in (edited, untouched))
    write = Edits(database="projects", title="Finish", edits=edits)
    enqueue(box.sandbox.operator.begin(20), "edits", write, None)
    box.clock.advance(minutes=2)
    box.edit_page(edited, properties=status("Paused"))

    box.recover(ticks=1)

    assert [cell(row, "Status") for row in box.rows("projects")] == ["Paused", "Done"]


def test_an_edit_made_while_we_wait_out_a_rate_limit_is_kept(box):
    label = box.type_page(
        "Invoices", database="label_registry", at="2026-11-01", properties=status("Pending Review")
    )

    def approve_meanwhile(call):
        return is_edit(call) and bool(box.edit_page(label["id"], properties=status("Active")))

    box.notion.inject(Fault.RATE_LIMITED, when=approve_meanwhile)
    reply = box.ok("tidy-label-registry")

    assert cell(box.rows("label_registry")[0], "Status") == "Active"
    assert "changed in Notion meanwhile" in reply["warnings"][0]
