"""With an agent's key, a status is a whole digest."""

import pytest

from tests.support.pages import cell
from tests.support.watching import state

INBOX = "Inbox Manager"


@pytest.fixture
def send(box):
    box.apply(append='[[agents]]\nname = "🌙 Nightly backup"')

    def send(status="complete", agent=INBOX, **more):
        return box.ok("write-agent-digest", box.key_for(agent), status_value=status, **more)

    return send


def test_the_rest_defaults_and_the_page_keeps_its_layout(box, send):
    reply = send(agent="Personal Ops Manager")

    assert (reply["title"], reply["warnings"]) == ("🏠 Personal Triage — 2027-01-13", [])
    assert cell(box.rows("home_docs")[0], "Doc Type") == "Personal Triage"
    assert box.lines(reply["page_id"])[:7] == [
        "Sync Status: ✅ Complete",
        "Heartbeat: no actionable items",
        "Run Time: 2027-01-13 08:05 (America/Chicago)",
        "Scope: Not stated",
        "Input versions: Not stated",
        "Flagged Items",
        "None.",
    ]


def test_an_agent_needs_only_a_name(box, send):
    reply = send(agent="🌙 Nightly backup")

    assert reply["title"] == "🤖 Nightly backup — 2027-01-13"
    assert box.check("🌙 Nightly backup")["page_id"] == reply["page_id"]


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ("success", "ok"),
        ("OK", "ok"),
        ("failure", "failed"),
        ("Error", "failed"),
        ("❌ ok", "failed"),
    ],
)
def test_the_words_that_other_tools_use(box, send, sent, read):
    send(sent)

    assert state(box, INBOX) == read


def test_run_time_is_run_time_chicago(box, send):
    pages = {
        send(**{name: "2027-01-13T07:58"})["page_id"] for name in ("run_time", "run_time_chicago")
    }
    both = {"run_time": "2027-01-13T07:58", "run_time_chicago": "2027-01-13T07:00"}

    assert len(pages) == 1
    assert box.digest(**both).status == 400


def test_an_operator_must_say_whose_it_is(box):
    reply = box.post("write-agent-digest", {"status_value": "ok"})

    assert (reply.status, "agent_name: is required" in reply["error"]) == (400, True)


def test_a_resend_is_one_page_also_in_the_next_minute_or_at_once(box, send):
    first = send()
    box.clock.advance(minutes=3)

    again = box.at_once([send] * 4)

    assert ({reply["page_id"] for reply in again}, len(box.rows())) == ({first["page_id"]}, 1)


def test_the_same_body_is_a_new_run_after_a_change_a_while_or_at_a_new_slot(box, send):
    for at, status in [
        *(("11:20", "ok"), ("11:21", "failure"), ("11:22", "ok")),
        *(("11:29", "ok"), ("11:31", "ok"), ("11:33", "ok"), ("11:45", "ok")),
    ]:
        box.at(f"2027-01-13 {at}")
        send(status)

    runs = box.ok("get-run-history", agent_name=INBOX)["runs"]
    assert [run["arrived_at"][14:16] for run in runs] == ["45", "31", "22", "21", "20"]
