"""An agent's digests reach Notion in the order in which it sent them."""

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import is_create


def summaries(box):
    lines = (line for row in box.rows() for line in box.lines(row["id"]))
    return [line for line in lines if line.startswith("No. ")]


def send_in_an_outage(box, number):
    box.notion.inject(Fault.CONFLICT, None)
    assert {box.digest(summary=f"No. {n}").status for n in range(number)} == {202}
    box.notion.heal()


def test_a_request_first_delivers_the_few_digests_that_wait_before_its_own(box):
    send_in_an_outage(box, 2)

    assert box.digest(summary="No. 2").status == 200
    assert summaries(box) == ["No. 0", "No. 1", "No. 2"]


def test_behind_a_long_queue_a_digest_waits_and_another_agents_does_not(box):
    send_in_an_outage(box, 6)

    late = box.digest(summary="No. 6")

    assert (late.status, "earlier write" in late["error"]) == (202, True)
    assert box.digest("Inbox Manager").status == 200
    box.recover(ticks=1)
    assert summaries(box) == [f"No. {n}" for n in range(7)]


def test_the_schedule_lets_none_pass_a_digest_that_fails_again(box):
    send_in_an_outage(box, 3)
    box.notion.inject(Fault.DROPPED, when=is_create)

    box.tick()
    assert summaries(box) == []
    box.recover(ticks=1)
    assert summaries(box) == ["No. 0", "No. 1", "No. 2"]


def test_a_digest_that_notion_refuses_holds_up_no_later_one(box):
    box.notion.inject(Fault.REFUSED, None, lambda call: "No. 0" in str(call.body))

    assert [box.digest(summary=f"No. {n}").status for n in range(2)] == [202, 200]
