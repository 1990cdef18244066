"""Which news reaches which channel, and in how many messages."""

import re

import pytest

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.platform import AlertTopic, AwsPlatform
from notion_fleet.monitor.channels.channel import all_channels
from notion_fleet.monitor.channels.managing import add_channel, remove_channel
from notion_fleet.monitor.channels.reach import reaches_nobody
from notion_fleet.monitor.channels.records import QueuedAlert, UnsentAlert
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.channels.sending import send_waiting, send_without_store


@pytest.fixture
def no_email(box, monkeypatch):
    monkeypatch.setattr(AwsPlatform, "alert_topic", property(lambda _: None))


@pytest.fixture(autouse=True)
def _three_agents(box):
    box.apply("\n".join(f'[[agents]]\nname = "{name}"' for name in ("Backup", "Scout", "Sync")))


def begin(box):
    return box.sandbox.operator.begin(20)


def state(agent, words="failed", **more):
    line, is_recovery = f"{agent} {words}", words.startswith("recovered")
    about = {"agent_id": agent.lower(), "topic": agent, "is_recovery": is_recovery}
    return News(headline=line, line=line, **about | more)


def tell(box, *news, minutes=1):
    box.clock.advance(minutes=minutes)
    for alert in Alert.several(news):
        begin(box).store.commit(UnsentAlert.of(alert, box.clock.now()))
    send_waiting(begin(box), 10)


def limited(box, receiver, *agents):
    made = receiver()
    made.channel = add_channel(begin(box), "webhook", made.url, agents=agents)
    return made


def remove(box, made):
    (channel,) = (each for each in all_channels(begin(box)) if each.id == made.channel.id)
    return remove_channel(begin(box), channel)


def test_a_limited_channel_gets_its_agents_and_the_fleets_news_and_no_others(box, receiver):
    some, every = limited(box, receiver, "backup", "Sync"), receiver("slack")
    down = News(headline="Notion is down", line="Notion is down")

    tell(box, state("Scout", url="https://example.com/scout"), state("Backup"), down)
    tell(box, state("Scout", "recovered"))

    assert some.texts == ["Backup failed\nNotion is down"]
    assert some.bodies[0]["subject"] == "notion-fleet: Backup failed (+1 more)"
    assert (some.bodies[0]["links"], len(every.texts)) == ([], 2)


def test_an_urgent_item_goes_only_to_its_agents_channels(box, receiver):
    backup, scout = limited(box, receiver, "Backup"), limited(box, receiver, "Scout")
    flag = {"description": "Fraud", "urgent": True, "no_task_reason": "None needed"}

    box.ok("write-agent-digest", agent_name="Scout", status_value="ok", flagged_items=[flag])

    assert (len(backup.texts), len(scout.texts)) == (0, 1)


def test_a_channel_for_an_unknown_agent_is_refused(box, receiver):
    with pytest.raises(InvalidRequest, match="Backup"):
        limited(box, receiver, "Backpu")


@pytest.mark.usefixtures("no_email")
def test_news_that_no_channel_takes_waits_for_one_that_does(box, receiver):
    backup = limited(box, receiver, "Backup")
    tell(box, state("Backup"), state("Scout"), state("Sync"))

    scout, rest = limited(box, receiver, "Scout"), receiver("slack")
    send_waiting(begin(box), 10)

    assert (backup.texts, scout.texts) == (["Backup failed"], ["Scout failed"])
    assert sorted(rest.texts[0].splitlines()) == ["Scout failed", "Sync failed"]


@pytest.mark.usefixtures("no_email")
def test_the_alerts_of_dead_limited_channels_go_to_their_replacement(box, receiver):
    dead = [limited(box, receiver, name) for name in ("Backup", "Scout", "Sync")]
    dead[0].status = dead[1].status = 500
    tell(box, state("Backup"), state("Scout"), state("Sync"))

    assert [remove(box, each) for each in dead[:2]] == [1, 1]
    new = receiver("slack")
    send_waiting(begin(box), 10)

    assert new.texts == ["Backup failed\nScout failed"]


def test_a_mended_channel_gets_what_is_true_now_and_a_count_of_what_passed(box, receiver):
    slack = receiver("slack")
    slack.status = 500
    tell(box, News(headline="urgent", line="Urgent", quotes=("Fraud",)))
    tell(box, state("Scout"))
    tell(box, state("Scout", "recovered"))
    for number in range(57):
        tell(box, state("Backup", f"{'recovered' if number % 2 else 'failed'} {number}"))

    slack.status = 200
    send_waiting(begin(box), 10)

    (text,) = slack.texts
    assert text.splitlines()[:4] == ["Urgent", "“Fraud”", "Backup failed 56", "Scout recovered"]
    assert text.count("This is the latest") == 1
    assert "60 alerts that have waited for this channel since Wed 2027-01-13 08:06" in text
    assert "leaves out 57 updates" in text
    assert len(box.alerts) == 60


@pytest.mark.usefixtures("no_email")
def test_senders_at_the_same_moment_tell_each_alert_of_a_backlog_once(box, receiver):
    for number in range(45):
        box.clock.advance(seconds=1)
        alert = Alert.of([state("Backup", f"failed {number}")]).followed_by("A note")
        begin(box).store.commit(UnsentAlert.of(alert, box.clock.now()))
    send_waiting(begin(box), 10)
    slack = receiver("slack")

    box.at_once([lambda: send_waiting(begin(box), 10)] * 3)
    send_waiting(begin(box), 10)

    assert slack.texts[-1].startswith("Backup failed 44\n\nA note")
    counts = [re.search(r"latest from (\d+)", text) for text in slack.texts]
    assert sum(int(each[1]) if each else 1 for each in counts) == 45
    assert len(counts) < 10


@pytest.mark.usefixtures("no_email")
def test_later_news_does_not_overtake_what_another_sender_holds(box, receiver):
    slack = receiver("slack")

    def meanwhile():
        slack.on_request = lambda: None
        tell(box, state("Backup"), minutes=0.1)

    slack.on_request = meanwhile
    tell(box, state("Backup", "recovered"))

    assert slack.texts == ["Backup recovered", "Backup failed"]


def test_an_alert_that_the_last_release_queued_is_sent_from_where_it_stopped(box, receiver):
    discord, lines = receiver("discord"), [letter * 1500 for letter in "abc"]
    old = Alert.model_validate({"subject": "Old", "message": "\n".join(lines)})
    begun = {"id": "1", "alert": old, "raised_at": box.clock.now(), "parts_sent": 1}
    begin(box).store.commit(QueuedAlert(channel_id=discord.channel.id, **begun))

    send_waiting(begin(box), 10)

    assert discord.texts == lines[1:]


def failures(count):
    link = "https://example.com/" + "p" * 60
    return [state(f"Job{n:04}", quotes=("é" * 290,), url=f"{link}{n}") for n in range(count)]


def test_each_of_200_failures_is_told_whole_in_one_of_the_messages(box, receiver):
    channels, news = [receiver("discord"), receiver("ntfy"), receiver("slack")], failures(200)

    tell(box, *news)

    for texts in (*(each.texts for each in channels), [a["message"] for a in box.alerts]):
        assert all(sum("\n".join(n.lines) + "\n" in t + "\n" for t in texts) == 1 for n in news)


def test_one_alert_gives_up_quotes_before_names_and_counts_what_it_cannot_hold():
    message = Alert.of(failures(1000)).message
    assert all(each.line in message for each in failures(1000))
    assert "… and 1,000 more." in Alert.of(failures(9000)).message


@pytest.mark.usefixtures("no_email")
def test_alerts_reach_nobody_until_there_is_a_channel_and_no_heartbeat_says_otherwise(
    box, receiver
):
    watcher = receiver("heartbeat")
    box.tick()
    assert (reaches_nobody(begin(box)), watcher.requests) == (True, [])

    slack = receiver("slack")
    assert not reaches_nobody(begin(box))
    box.tick()
    assert watcher.requests

    remove(box, slack)
    assert reaches_nobody(begin(box))


def test_email_counts_only_while_somebody_has_confirmed(box, receiver, monkeypatch):
    watcher, subscribers = receiver("heartbeat"), {"a@example.com": False}
    monkeypatch.setattr(AlertTopic, "subscribers", lambda _: subscribers)
    box.tick()
    assert (reaches_nobody(begin(box)), watcher.requests) == (True, [])

    subscribers["a@example.com"] = True
    box.tick()
    assert not reaches_nobody(begin(box))


@pytest.mark.usefixtures("no_email")
def test_an_alert_can_be_sent_with_no_store(box, receiver):
    dead, live, watcher = receiver("slack"), receiver("ntfy"), receiver("heartbeat")
    dead.status = 500
    channels, alert = all_channels(begin(box)), Alert.of([News(headline="full", line="Disk full")])

    assert send_without_store(channels, alert, box.clock)
    assert (live.texts, watcher.requests) == (["Disk full"], [])
    live.status = 500
    assert not send_without_store(channels, alert, box.clock)
