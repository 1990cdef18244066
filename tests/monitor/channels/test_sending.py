import json
import socket
import threading
import time

import pytest

from notion_fleet.base.platform import AlertTopic
from notion_fleet.monitor.channels import sending
from notion_fleet.monitor.channels.managing import add_channel
from notion_fleet_local.hosting.template import load_template
from notion_fleet_local.loopback import HttpResponse
from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.policies import is_granted
from tests.support.receivers import SECRET_PATH

SYNC = "GitHub Insyncerator"


def check(box, minutes=5):
    box.clock.advance(minutes=minutes)
    box.sandbox.functions.invoke("check-health", {})


@pytest.fixture(autouse=True)
def _only_what_is_tested(box):
    box.apply(
        f"""
        [[agents]]
        name = "{SYNC}"
        emoji = "🐙"
        digest_types = ["GitHub Sync"]
        """
    )


@pytest.mark.parametrize("fault", [500, 429, 302, "drop", "hang"])
def test_a_dead_channel_loses_no_alert_and_the_others_tell_of_it(box, receiver, monkeypatch, fault):
    monkeypatch.setattr(sending, "SECONDS_A_CALL", 0.2)
    dead, live = receiver("slack"), receiver("ntfy")
    dead.status = fault
    box.digest(status_value="failed")
    check(box)
    box.digest()
    check(box)
    assert [text[0] for text in live.texts] == ["❌", "✅"]

    check(box, 10)
    assert f"The slack channel {dead.channel.id} has failed since" in live.texts[-1]
    status = box.ok("get-fleet-status")
    assert not status["healthy"]

    dead.status = 200
    check(box)
    check(box)
    assert dead.texts == live.texts == [alert["message"] for alert in box.alerts]
    assert len(dead.texts) == 4
    assert SECRET_PATH not in box.logs + json.dumps([status, live.texts])


def test_a_port_that_refuses_is_a_failure_that_names_no_address(box, receiver):
    closed = receiver("webhook")
    closed.server.shutdown()
    closed.server.server_close()
    box.digest(status_value="failed")
    check(box)
    check(box, 15)

    assert "It could not be reached (ConnectError)." in box.alerts[-1]["message"]
    assert closed.server.url not in box.logs + json.dumps(box.alerts)


def test_channels_that_hang_delay_no_other(box, receiver):
    """Each answers only once all have been called, which one after another they never would be."""
    channels = [receiver(kind) for kind in ("slack", "discord", "webhook")]
    all_called, met = threading.Barrier(len(channels)), []
    for each in channels:
        each.on_taken = lambda: met.append(all_called.wait(4))
    box.digest(status_value="failed")

    check(box)

    assert sorted(met) == [0, 1, 2]


@pytest.mark.parametrize("drop", [b"X-Slow: 1\r\n", b"\r\nHTTP/1.1 102 Processing\r\n"])
def test_a_server_that_trickles_its_answer_is_hung_up_on(box, receiver, monkeypatch, drop):
    monkeypatch.setattr(sending, "SECONDS_A_CALL", 0.5)
    hung_up = threading.Event()

    def trickle(listener):
        with listener, listener.accept()[0] as connection:
            try:
                for data in (b"HTTP/1.1 102 Processing\r\n", *[drop] * 100):
                    connection.sendall(data)
                    time.sleep(0.05)
            except ConnectionError:
                hung_up.set()

    listener, live = socket.create_server(("127.0.0.1", 0)), receiver("ntfy")
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/hook"
    add_channel(box.sandbox.operator.begin(10), "slack", url)
    threading.Thread(target=trickle, args=[listener], daemon=True).start()
    box.digest(status_value="failed")

    check(box)

    assert hung_up.wait(1)
    assert len(live.taken) == 1
    check(box, 15)
    assert "It did not answer in time." in live.texts[-1]


def test_a_slow_look_up_of_the_name_is_given_up_and_sends_nothing_later(box, receiver, monkeypatch):
    monkeypatch.setattr(sending, "SECONDS_A_CALL", 0.2)
    slack, look_up, found = receiver("slack"), socket.getaddrinfo, threading.Event()

    def slowly(host, port, *args, **options):
        if port == slack.server.server_port:
            found.wait(5)
        return look_up(host, port, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", slowly)
    box.digest(status_value="failed")
    check(box)
    found.set()
    time.sleep(0.3)
    assert slack.requests == []

    check(box)
    assert len(slack.taken) == 1


def test_a_short_rate_limit_is_waited_out_and_a_long_one_is_kept_to(box, receiver):
    short, long = receiver("discord"), receiver("slack")
    short.script, short.headers = [429], {"Retry-After": "1.5"}
    long.script, long.headers = [429], {"Retry-After": "500"}
    box.digest(status_value="failed")

    check(box)
    assert (len(short.taken), len(long.requests)) == (1, 1)
    check(box)
    assert len(long.requests) == 1
    check(box)
    assert (len(short.taken), len(long.taken)) == (1, 1)


def test_an_address_that_is_gone_is_reported_at_once_and_left_alone(box, receiver):
    gone = receiver("slack")
    gone.status = 404
    box.digest(status_value="failed")

    for _ in range(3):
        check(box)

    assert len(gone.requests) == 1
    assert "It answered 404." in box.alerts[1]["message"]


def test_an_alert_that_a_service_objects_to_holds_up_no_later_one(box, receiver, monkeypatch):
    monkeypatch.setattr(sending, "_PAGE_SIZE", 1)  # nor does a page of them
    slack = receiver("slack")
    slack.script = [400, 400]
    box.digest(status_value="failed")
    check(box)
    box.digest()
    check(box)

    assert [text[0] for text in slack.texts] == ["✅"]


@pytest.mark.parametrize(("word", "is_named"), [(b"DROP TABLE", True), (SYNC.encode(), False)])
def test_an_alert_that_is_always_refused_gives_way_to_a_notice(box, receiver, word, is_named):
    hook, watcher = receiver("webhook"), receiver("heartbeat")
    hook.objects_to = word
    box.digest(status_value="failed", summary="DROP TABLE failed")
    for _ in range(3):
        check(box)

    (notice,) = hook.texts
    assert "refused the alert of Wed 2027-01-13 08:10. It answered 400." in notice
    assert (f"{SYNC} failed" in notice, box.rows()[0]["url"] in notice) == (is_named, is_named)
    assert hook.bodies[0]["id"] != json.loads(hook.requests[0].body)["id"]

    tried = len(hook.requests)
    check(box, 15)
    assert (len(hook.requests), box.ok("get-fleet-status")["problems"]) == (tried, [])
    assert watcher.requests


def test_a_refused_part_of_a_long_alert_costs_none_of_the_others(box, receiver):
    discord = receiver("discord")
    discord.objects_to = b"Item 0"
    items = bodies.flagged(*(f"Item {n} " + "word " * 100 for n in range(10)))
    assert box.digest(flagged_items=[each | {"urgent": True} for each in items]).status == 200
    for _ in range(3):
        check(box)

    assert "refused part 1 of the alert" in discord.texts[0]
    assert "Item 9" in discord.texts[-1]


def test_a_channel_that_begins_to_refuse_everything_after_a_notice_loses_no_other_part(
    box, receiver
):
    discord = receiver("discord")
    discord.objects_to = b"Item 0"
    discord.on_taken = lambda: setattr(discord, "status", 400)
    items = bodies.flagged(*(f"Item {n} " + "word " * 100 for n in range(10)))
    assert box.digest(flagged_items=[each | {"urgent": True} for each in items]).status == 200
    for _ in range(3):
        check(box)
    assert len(discord.taken) == 1

    discord.status, discord.on_taken = 200, lambda: None
    check(box)
    assert any("Item 9" in text for text in discord.texts)


def test_no_notice_is_begun_once_the_callers_time_is_up(box, receiver, monkeypatch):
    monkeypatch.setattr("notion_fleet.monitor.channels.urgent._SECONDS", 1)
    hook = receiver("webhook")
    hook.objects_to = b"DROP TABLE"
    box.digest(status_value="failed", summary="DROP TABLE failed")
    for _ in range(2):
        check(box)

    hook.on_request = lambda: time.sleep(1)
    urgent = [each | {"urgent": True} for each in bodies.flagged("Fire")]
    assert box.digest(flagged_items=urgent).status == 200
    assert (len(hook.requests), hook.taken) == (3, [])

    hook.on_request = lambda: None
    check(box)
    assert "refused the alert" in hook.texts[0]


def test_a_channel_that_refuses_everything_is_broken_costs_little_and_loses_nothing(box, receiver):
    slack = receiver("slack")
    slack.status = 400
    for status in ("failed", "complete") * 3:
        box.digest(status_value=status)
        slack.requests.clear()
        check(box)
    assert len(slack.requests) == 3
    assert "It answered 400." in box.ok("get-fleet-status")["problems"][0]

    slack.status = 200
    check(box)
    assert slack.texts == [alert["message"] for alert in box.alerts]


def test_an_email_that_sns_objects_to_holds_up_no_later_one(box):
    error = b"<ErrorResponse><Error><Code>InvalidParameter</Code></Error></ErrorResponse>"
    box._aws_faults += [(lambda call: call.service == "sns", HttpResponse(400, error), False)] * 2
    box.digest(status_value="failed")
    check(box)
    box.digest()
    check(box)

    assert [alert["message"][0] for alert in box.alerts] == ["✅"]


def test_checks_at_the_same_moment_send_once_on_each_channel(box, receiver):
    slack = receiver("slack")
    box.digest(status_value="failed")

    box.at_once([lambda: check(box, 0)] * 3)
    check(box)

    assert (len(slack.taken), len(box.alerts)) == (1, 1)


@pytest.mark.dynamodb
def test_a_heartbeat_follows_only_a_check_that_could_read_notion_and_alert(box, receiver):
    watcher = receiver("heartbeat")
    box.digest(status_value="failed")
    box.fail_aws({}, when=lambda call: call.service == "sns", status=403)
    check(box)
    assert watcher.requests == []

    check(box)
    box.notion.inject(Fault.HTML_502, times=None)
    check(box)

    assert [(each.method, each.path) for each in watcher.requests] == [("GET", SECRET_PATH)]


@pytest.mark.parametrize(("subscribers", "beats"), [({"a@example.com": True}, 1), ({}, 0)])
def test_email_to_nobody_does_not_stand_in_for_a_dead_channel(
    box, receiver, monkeypatch, subscribers, beats
):
    asked = AlertTopic.subscribers
    monkeypatch.setattr(AlertTopic, "subscribers", lambda topic: asked(topic) and subscribers)
    watcher, slack = receiver("heartbeat"), receiver("slack")
    slack.status = 500
    box.digest(status_value="failed")

    check(box)

    assert len(watcher.requests) == beats


def test_only_functions_that_send_may_read_the_addresses_and_only_the_dashboard_writes(box):
    def who_may(*actions):
        return {
            name
            for name in load_template().functions
            for action in actions
            if is_granted(
                box.sandbox, name, f"dynamodb:{action}", box.sandbox.stack_name, ["CHANNELS"]
            )
        }

    senders = {"check-health", "write-agent-digest", "create-handoff-marker", "mcp"}
    assert who_may("Query", "GetItem") == {*senders, "send-alerts", "dashboard"}
    assert who_may("PutItem", "DeleteItem") == {"dashboard"}
