"""Adding and removing channels while alerts wait."""

import pytest

from notion_fleet.base.platform import AwsPlatform
from notion_fleet.monitor.channels.channel import all_channels
from notion_fleet.monitor.channels.managing import remove_channel


@pytest.fixture(autouse=True)
def _with_no_email(box, monkeypatch):
    monkeypatch.setattr(AwsPlatform, "alert_topic", property(lambda _: None))
    box.apply('[[agents]]\nname = "Backup"')


def raise_urgent(box, text="Fraud"):
    flag = {"description": text, "urgent": True, "no_task_reason": "None needed"}
    box.ok("write-agent-digest", agent_name="Backup", status_value="ok", flagged_items=[flag])
    box.recover(ticks=1)


def remove(box, receiver):
    invocation = box.sandbox.operator.begin(10)
    (channel,) = (each for each in all_channels(invocation) if each.id == receiver.channel.id)
    return remove_channel(invocation, channel)


def heard(receiver, text="Fraud"):
    return sum(text in each for each in receiver.texts)


@pytest.mark.parametrize("order", ["add, remove", "remove, add", "add, wait, remove"])
def test_the_channel_that_replaces_a_dead_one_gets_its_alerts_once(box, receiver, order):
    dead = receiver("slack")
    dead.status = 404
    raise_urgent(box)

    for step in order.split(", "):
        if step == "add":
            new = receiver("slack")
        elif step == "remove":
            remove(box, dead)
        else:
            box.recover()
    box.recover()

    assert heard(new) == 1


@pytest.fixture
def dead_and_working(box, receiver):
    """Two channels, of which only the second has taken an alert."""
    dead, working = receiver("slack"), receiver("discord")
    dead.status = 404
    raise_urgent(box)
    return dead, working


def test_one_that_had_the_alert_already_does_not_get_it_again(box, dead_and_working):
    dead, working = dead_and_working

    remove(box, dead)
    box.recover()

    assert heard(working) == 1


def test_a_channel_that_was_removed_is_not_said_to_have_recovered(box, dead_and_working):
    dead, working = dead_and_working
    box.recover()
    assert heard(working, "has failed since") == 1

    remove(box, dead)
    box.recover()

    assert (heard(working, "recovered"), box.ok("get-fleet-status")["healthy"]) == (0, True)


def test_the_first_channel_gets_the_last_days_alerts(box, receiver):
    raise_urgent(box, "Long ago")
    box.clock.advance(days=8)
    raise_urgent(box)

    first = receiver("slack")
    box.recover()

    assert (heard(first, "Long ago"), heard(first)) == (0, 1)
