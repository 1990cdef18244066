import pytest

from notion_fleet.base.platform import AlertTopic
from tests.support.receivers import SECRET_PATH, receiver

__all__ = ["receiver"]


def test_a_channel_is_added_tested_and_removed_without_its_address_being_shown(box, cli, receiver):
    hook = receiver()
    ran = [added := cli("channels", "add", "Webhook", "-", "--json", typed=f"{hook.url}\n")]
    assert added.json["signing_secret"].startswith("whsec_")

    ran += [cli("channels", "add", "webhook", hook.url), cli("channels", "test")]
    assert (ran[1].code, ran[2].code, len(hook.taken), len(box.alerts)) == (2, 0, 1, 1)

    hook.status = 410
    box.digest(status_value="failed")
    box.tick()
    ran += [
        cli("channels", "test", "webhook"),
        cli("channels", "list"),
        cli("doctor", "--no-alert"),
    ]
    assert [(each.code, "It answered 410." in each.out) for each in ran[3:]] == [
        (1, True),
        (0, True),
        (1, True),
    ]

    ran.append(cli("channels", "remove", added.json["id"], "--json"))
    assert ran[-1].json["alerts_kept"] == 1
    assert [c["kind"] for c in cli("channels", "list", "--json").json["channels"]] == ["email"]
    assert not any(SECRET_PATH in each.out + each.err for each in ran)


@pytest.mark.parametrize(
    ("kind", "url"),
    [
        ("slack", "http://example.com/s3cr3t"),
        ("slack", "http://127.0.0.1.example.com/s3cr3t"),
        ("slack", "http://localhost@example.com/s3cr3t"),
        ("slack", "example.com/s3cr3t"),
        ("slack", "https://example.com:port/s3cr3t"),
        ("ntfy", "https://s3cr3t.example.com/"),
        ("https://example.com/s3cr3t", "slack"),
    ],
)
def test_an_address_that_will_not_do_is_refused_and_not_repeated(cli, kind, url):
    ran = cli("channels", "add", kind, url)

    assert (ran.code, "s3cr3t" in ran.out + ran.err) == (2, False)
    assert "https" in ran.err or "The kind comes first" in ran.err


def test_agents_that_are_left_with_no_channel_are_named(box, cli, receiver, monkeypatch):
    monkeypatch.setattr(AlertTopic, "subscribers", lambda _: {})
    box.apply("\n".join(f'[[agents]]\nname = "{name}"' for name in ("Backup", "Scout", "Sync")))

    added = cli("channels", "add", "slack", receiver().url, "--agent", "backup", "--agent", "Sync")

    for ran in (added, cli("channels", "list"), cli("doctor", "--no-alert")):
        assert "No channel gets alerts about Scout." in ran.out
    assert cli("channels", "list", "--json").json["channels"][1]["agents"] == ["Backup", "Sync"]
    assert "Alerts reach nobody" in cli("channels", "remove", "slack").out


def test_plain_http_on_the_lan_takes_a_flag(cli):
    add = ("channels", "add", "ntfy", "http://nas.home.arpa/alerts")

    assert (cli(*add).code, cli(*add, "--allow-http").code) == (2, 0)
