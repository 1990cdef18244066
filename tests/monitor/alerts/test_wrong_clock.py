"""The clock is a month ahead for a moment. Nothing that is stored then may hold anything up."""

from datetime import timedelta

import pytest

from notion_fleet.monitor.channels.records import QueuedAlert, UnsentAlert
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.outbox.records import DeliveryProgress
from notion_fleet_sandbox.standin.faults import Fault


def test_a_channel_that_failed_then_is_tried_again_and_keeps_the_order(box, jobs, receiver):
    jobs.apply(Backup="")
    channel = receiver("slack")
    channel.status, channel.headers = 503, {"Retry-After": "60"}
    box.clock.advance(days=30)
    jobs.ping("Backup", "fail")
    jobs.run_started()
    box.clock.advance(days=-30)

    channel.status = 200
    jobs.ping("Backup")
    jobs.run_started()

    assert ["failed" in channel.texts[0], "recovered" in channel.texts[-1]] == [True, True]


def test_the_claim_of_a_sender_that_was_killed_then_lapses(box, receiver):
    channel, later = receiver("slack"), box.clock.now() + timedelta(days=30)
    alert = Alert.of([News(headline="one", line="One")])
    claimed = {"alert": alert, "raised_at": later, "claimed_until": later}
    box.sandbox.operator.store(10).commit(
        UnsentAlert(id="a", **claimed),
        QueuedAlert(channel_id=channel.channel.id, id="b", **claimed),
    )

    box.tick()

    assert len(channel.texts) == 2


def test_urgent_items_from_then_are_no_flood_now(box):
    box.clock.advance(days=30)
    for number in range(3):
        box.handoff(f"Item {number}", urgent=True)
    box.clock.advance(days=-30)

    box.handoff("Locked out", urgent=True)

    assert "Locked out" in box.alerts[-1]["message"]


@pytest.mark.parametrize("fault", [Fault.HTML_502, Fault.DROPPED, Fault.SAVED_THEN_DROPPED])
@pytest.mark.parametrize("was_killed", [False, True])
def test_a_delivery_that_was_tried_then_lands_once(box, fault, was_killed):
    store = box.sandbox.operator.store(60)
    box.digest(summary="Earlier")
    box.clock.advance(days=30)
    box.notion.inject(fault, times=None)
    assert box.digest(summary="Then").status == 202
    if was_killed:
        (progress,) = store.query(DeliveryProgress.all())
        progress.leased_until = box.clock.now()
        store.commit(progress)
    box.clock.advance(days=-30)

    box.recover()

    assert (len(box.rows()), list(store.query(DeliveryProgress.all()))) == (2, [])
