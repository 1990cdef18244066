"""What Notion refuses only in a page's trimmings never costs the page."""

import pytest

from notion_fleet_sandbox.standin.errors import invalid
from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.bodies import TASK_URL
from tests.support.pages import cell, is_append, is_create, links_in

NO_SUCH_PAGE = "0123456789abcdef0123456789abcdef"


@pytest.fixture
def refuse(box, monkeypatch):
    """Makes Notion refuse every request that holds one of these texts, without saying why."""
    perform, refused = box.notion._perform, []

    def stricter(call, *args, **options):
        if any(text in str(call.body) for text in refused):
            raise invalid("body failed validation.")
        return perform(call, *args, **options)

    def refuse(*texts):
        refused[:] = texts

    monkeypatch.setattr(box.notion, "_perform", stricter)
    return refuse


def test_a_relation_that_notion_refuses_is_left_out_and_the_others_stay(box):
    client = box.type_page("Acme", database="clients")["id"]

    reply = box.digest(client_relation_ids=[NO_SUCH_PAGE, client])

    assert cell(box.rows()[0], "Client") == [client]
    assert reply["warnings"] == [
        f"Notion refused the relation to {NO_SUCH_PAGE}, so it was left out."
    ]


def test_a_task_is_made_without_a_relation_that_notion_refuses(box):
    reply = box.handoff(project_relation_ids=[NO_SUCH_PAGE])

    (row,) = box.rows("tasks")
    assert (reply["task_created"], len(reply["warnings"])) == (True, 1)
    assert (cell(row, "Project"), cell(row, "Priority")) == ([], "🟡 Medium")


def test_hundreds_of_refused_relations_cost_a_few_calls_and_only_their_column(box):
    reply = box.digest(client_relation_ids=[f"{n:032x}" for n in range(1, 301)])

    (row,) = box.rows()
    assert (cell(row, "Client"), cell(row, "Doc Type")) == ([], "Agent Digest")
    assert "Notion refused the value for client, so it was left out." in reply["warnings"]
    assert len(box.notion.calls) < 20


def test_a_mention_that_notion_refuses_is_left_out(box):
    box.apply(replace={'# operator = "00000000': 'operator = "11111111'})

    reply = box.digest(flagged_items=bodies.flagged("Late"))

    assert [each.split(",")[0] for each in reply["warnings"]] == ["Notion refused the @mention"]
    assert links_in(box.notion.blocks(reply["page_id"])) == [TASK_URL]
    assert cell(box.rows()[0], "Doc Type") == "Agent Digest"


def test_a_link_that_notion_refuses_is_written_as_text(box, refuse):
    refuse("'link'")

    reply = box.digest(flagged_items=bodies.flagged("Late"))

    assert f"Late — Task {TASK_URL}" in box.lines(reply["page_id"])
    assert reply["warnings"] == ["Notion refused a link, so links were written as text."]
    assert cell(box.rows()[0], "Doc Type") == "Agent Digest"


def test_an_option_that_notion_refuses_is_left_out(box, refuse):
    refuse("Odd type")

    reply = box.digest(doc_type="Odd type", flagged_items=bodies.flagged("Late"))

    assert reply["warnings"] == ["Notion refused the value for doc_type, so it was left out."]
    assert links_in(box.notion.blocks(reply["page_id"])) == [TASK_URL]


def test_two_refused_trimmings_at_once_do_not_cost_the_page(box, refuse):
    refuse("Odd type", "'link'")

    reply = box.digest(doc_type="Odd type", flagged_items=bodies.flagged("Late"))

    assert (reply.status, len(reply["warnings"]), len(box.rows())) == (200, 2, 1)


def test_a_page_written_without_its_links_is_still_recognised(box, refuse):
    refuse("'link'")
    box.notion.inject(
        Fault.SAVED_THEN_503, when=lambda call: is_create(call) and "'link'" not in str(call.body)
    )

    box.digest(flagged_items=bodies.flagged("Late"))
    box.recover(ticks=1)

    assert len(box.rows()) == 1


def test_a_page_that_lost_its_links_halfway_resumes_whole(box, refuse):
    refuse("'url': 'https://refused.example'")
    box.notion.inject(
        Fault.SAVED_THEN_503, when=lambda call: is_append(call) and "'link'" not in str(call.body)
    )
    odd = {"description": "Odd", "task_link": "https://refused.example"}

    box.digest(
        flagged_items=[*bodies.flagged(*["Late"] * 100), odd, *bodies.flagged(*["Late"] * 150)]
    )
    box.recover(ticks=1)

    assert sum(line.startswith("Late") for line in box.lines(box.rows()[0]["id"])) == 250


def test_a_page_that_is_refused_whatever_is_left_out_waits_and_arrives_whole(box, refuse, waiting):
    refuse("Nothing new.")
    assert box.digest(flagged_items=bodies.flagged("Late")).status == 202
    assert waiting()[0].needs_person

    refuse()
    box.recover(ticks=1)

    (row,) = box.rows()
    assert cell(row, "Doc Type") == "Agent Digest"
    assert links_in(box.notion.blocks(row["id"])) == [TASK_URL]
