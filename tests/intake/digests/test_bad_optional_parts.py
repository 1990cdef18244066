"""What is wrong only in its trimmings is written without the bad part, with a warning."""

import pytest

from tests.support.pages import cell, links_in


def test_a_link_that_is_no_url_is_kept_as_text(box):
    reply = box.digest(flagged_items=[{"description": "Late", "task_link": "TBD"}])

    assert "Late — Task (TBD)" in box.lines(reply["page_id"])
    assert links_in(box.notion.blocks(reply["page_id"])) == []
    assert reply["warnings"] == ['task_link: "TBD" is no http(s) URL, so it was kept as text.']


def test_a_handoffs_source_that_is_no_url_is_kept_as_text(box):
    reply = box.handoff(source_digest_url="not written yet")

    assert box.lines(reply["task_id"])[1] == "Source: not written yet"
    assert len(reply["warnings"]) == 1


@pytest.mark.parametrize(
    ("sent", "shown"), [("abc123", "abc123"), (7, "7"), (False, "false"), ({}, "{}")]
)
def test_a_relation_that_is_no_id_is_left_out(box, sent, shown):
    client = box.type_page("Acme", database="clients")["id"]

    reply = box.digest(client_relation_ids=[sent, client])

    assert reply["warnings"] == [
        f'client_relation_ids: "{shown}" is no page id or link, so it was left out.'
    ]
    assert cell(box.rows()[0], "Client") == [client]


def test_a_comma_in_a_select_is_left_out(box):
    reply = box.digest(doc_type="Audit, weekly")

    assert cell(box.rows()[0], "Doc Type") == "Audit weekly"
    assert ["no commas" in each for each in reply["warnings"]] == [True]


@pytest.mark.parametrize("emoji", ["", ":octopus:", "GitHub", "🐙🐙", "❌", "📧\u0301"])
def test_an_emoji_that_is_none_gives_way_to_the_agents_own(box, emoji):
    reply = box.digest(agent_emoji=emoji)

    assert reply["title"] == "🐙 GitHub Sync — 2027-01-13"
    # A blank one is the same as none sent, which needs no warning.
    assert [each.split(":")[0] for each in reply["warnings"]] == ["agent_emoji"] * bool(emoji)


def test_half_a_surrogate_pair_is_left_out(box):
    reply = box.digest(summary="Cut \ud83d off")

    assert "Cut  off" in box.lines(reply["page_id"])
    assert ["lone surrogate" in each for each in reply["warnings"]] == [True]


def test_a_run_time_in_the_future_gives_way_to_the_time_of_arrival(box):
    reply = box.digest(run_time_chicago="2027-02-01T08:00:00")

    assert reply["title"] == "🐙 GitHub Sync — 2027-01-13"
    assert "Run Time: 2027-01-13 08:05 (America/Chicago)" in box.lines(reply["page_id"])
    assert ["in the future" in each for each in reply["warnings"]] == [True]
