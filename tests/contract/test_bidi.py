"""A direction control in someone's text never reaches our own words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notion_fleet.base.bidi import directions_closed
from notion_fleet.base.text import clip, quoted
from tests.support import bodies

RLO, RLE, RLI, PDF, PDI = "\u202e", "\u202b", "\u2067", "\u202c", "\u2069"


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("שלום, world", "שלום, world"),
        (f"a{RLO}b{PDF}c", f"a{RLO}b{PDF}c"),
        (f"a{PDF}{PDI}b", f"a{PDF}{PDI}b"),
        (f"{RLI}{RLO}a{PDI}", f"{RLI}{RLO}a{PDI}"),
        (f"a{RLO}b", f"a{RLO}b{PDF}"),
        (f"{RLE}{RLI}a", f"{RLE}{RLI}a{PDI}{PDF}"),
        (f"{RLO}{RLI}a{PDF}", f"{RLO}{RLI}a{PDF}{PDI}{PDF}"),
        (f"{RLO}a\n{RLI}b", f"{RLO}a{PDF}\n{RLI}b{PDI}"),
    ],
)
def test_only_what_is_left_open_is_closed(text, closed):
    assert directions_closed(text) == closed


@given(st.text([RLO, RLE, RLI, PDF, PDI, "a", "\n"]))
def test_closing_twice_is_closing_once(text):
    assert directions_closed(directions_closed(text)) == directions_closed(text)


def test_shortening_does_not_cut_off_the_closer():
    assert clip(f"{RLO}abcdef{PDF}", 4) == f"{RLO}ab…{PDF}"
    assert quoted(f"{RLO}a") == f'"{RLO}a{PDF}"'


def test_our_words_after_a_callers_text_on_a_page(box):
    page = box.digest(flagged_items=bodies.flagged(f"invoice{RLO}fdp.exe"))["page_id"]

    assert f"invoice{RLO}fdp.exe{PDF} — Task" in box.lines(page)


def test_our_words_after_a_handoffs_reason(box):
    task = box.handoff(f"see {RLI}this", item_key="7")["task_id"]

    assert box.lines(task)[0] == f"Escalation Reason: see {RLI}this{PDI} (item 7)"


def test_a_review_item_written_in_notion(box):
    box.type_page("Email Triage — 2027-01-13", "Status: Complete", "Needs Review", f"a{RLO}b")
    box.recover(1)

    (item,) = box.ok("list-review-items")["items"]

    assert item["description"] == f"a{RLO}b{PDF}"


def test_a_snapshots_data_is_data_and_stays_as_sent(box):
    sent = {"agent_name": "Inbox Manager", "name": "n", "status_value": "complete"}
    box.ok("publish-snapshot", **sent, data=[f"a{RLO}"])

    assert box.ok("read-snapshot", name="n")["data"] == [f"a{RLO}"]
