from datetime import timedelta

import pytest

from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import is_append, is_create, title_of

RUN = {"run_time_chicago": "2027-01-13T08:00:00"}


def test_in_an_outage_a_digest_is_202_and_the_schedule_delivers_it(box, waiting):
    box.notion.inject(Fault.UNAVAILABLE, times=None)

    reply = box.digest()

    assert (reply.status, reply["success"], reply["queued"]) == (202, False, True)
    assert reply["error"].startswith("The digest is saved and need not be sent again.")
    assert (reply["page_id"], reply["page_url"]) == (None, None)
    box.recover(ticks=1)
    assert ([title_of(row) for row in box.rows()], waiting()) == ([reply["title"]], [])


def test_in_an_outage_a_task_is_202_and_not_created(box):
    box.notion.inject(Fault.UNAVAILABLE, times=None)

    reply = box.handoff()

    assert (reply.status, reply["success"], reply["queued"]) == (202, True, True)
    assert (reply["task_created"], reply["task_url"]) == (False, None)


@pytest.mark.dynamodb
@pytest.mark.parametrize(("send", "database"), [("digest", "docs"), ("handoff", "tasks")])
def test_what_cannot_be_saved_is_503_and_safe_to_send_again(box, send, database):
    send = getattr(box, send)
    throttled = {"__type": "ProvisionedThroughputExceededException"}
    box.fail_aws(throttled, times=6, when=lambda call: call.operation == "TransactWriteItems")

    reply = send()

    assert (reply.status, reply["success"], box.notion.calls) == (503, False, [])
    assert "safe to send this again" in reply["error"]
    assert (send().status, len(box.rows(database))) == (200, 1)


def unshare(box):
    box.notion.unshare(box.sandbox.databases["docs"])
    return lambda: box.notion.share(box.sandbox.databases["docs"])


def revoke(box):
    token, box.notion.token = box.notion.token, "another"
    return lambda: setattr(box.notion, "token", token)


@pytest.mark.parametrize(("mishap", "cause"), [(unshare, "share it"), (revoke, "Store a new one")])
def test_a_failure_that_needs_a_person_is_kept_with_its_cause(box, waiting, mishap, cause):
    mend = mishap(box)

    assert box.digest().status == 202

    (ticket,) = waiting()
    assert ticket.needs_person
    assert cause in ticket.cause
    assert box.sandbox.operator.store(10).get(DeliveryRecord.at(ticket.id)).expires_at is None
    box.clock.advance(days=500)
    mend()
    box.recover(ticks=1)
    assert (len(box.rows()), waiting()) == (1, [])


def test_a_failure_that_needs_a_person_is_retried_at_least_hourly(box, waiting):
    unshare(box)
    box.digest(**RUN)

    for _ in range(36):
        box.clock.advance(minutes=5)
        box.sandbox.functions.invoke("deliver-waiting", {})
        assert box.clock.now() - waiting()[0].last_attempt_at < timedelta(hours=1)
    assert waiting()[0].attempts == 14
    assert box.digest(**RUN)["error"].endswith("It waits for the operator to mend something.")


def test_a_failure_that_needs_a_person_blocks_no_other_delivery(box, waiting):
    unshare(box)
    box.digest()
    box.notion.inject(Fault.UNAVAILABLE, times=None)
    box.digest("Personal Ops Manager")
    box.handoff()

    box.recover(ticks=1)

    assert [len(box.rows(each)) for each in ("docs", "home_docs", "tasks")] == [0, 1, 1]
    assert [ticket.database for ticket in waiting()] == ["docs"]


@pytest.mark.dynamodb
def test_a_parcel_that_cannot_be_read_is_listed_and_blocks_no_other(box, waiting):
    box.notion.inject(Fault.UNAVAILABLE, times=None)
    box.digest()
    box.handoff()
    (broken,) = (ticket for ticket in waiting() if ticket.database == "docs")
    item = DeliveryRecord(id=broken.id, accepted_at=broken.accepted_at).to_item("1")
    box.sandbox.operator.store(10).table.load([item._replace(data="{}")])
    box.notion.heal()
    box.clock.advance(minutes=5)

    box.tick()

    assert len(box.rows("tasks")) == 1
    assert [(ticket.id, ticket.needs_person) for ticket in waiting()] == [(broken.id, True)]
    assert "stuck" in box.alerts[0]["subject"]


def test_a_task_that_vanished_while_a_reason_was_in_doubt_is_made_anew(box, waiting):
    task = box.handoff("First")["task_id"]
    box.notion.inject(Fault.UNAVAILABLE, when=is_append)
    box.handoff("Second")
    # Deleted for good, or moved out of the connection's sight: the stand-in has no call for it.
    nodes = box.notion._workspace.nodes
    next(node for id_, node in nodes.items() if id_.replace("-", "") == task).shared = False

    box.recover(ticks=1)

    assert waiting() == []
    assert box.lines(box.rows("tasks")[-1]["id"])[0] == "Escalation Reason: Second"


def test_a_resend_does_not_cut_short_the_wait_that_notion_asked_for(box):
    box.notion.inject(Fault.RATE_LIMITED_LONG, when=is_create)
    box.digest(**RUN)
    box.clear_calls()

    box.clock.advance(seconds=110)
    assert (box.digest(**RUN).status, box.notion.calls) == (202, [])
    box.clock.advance(seconds=11)
    assert box.digest(**RUN).status == 200
