"""Apprise, proxies, the LAN, and the cause of a failed test."""

import io
import logging
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

import httpx
import pytest

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.proxy import EnvironmentTransport
from notion_fleet.monitor.channels import sending
from notion_fleet.monitor.channels.addresses import read_address
from notion_fleet.monitor.channels.channel import all_channels
from notion_fleet.monitor.channels.managing import add_channel, try_channel
from notion_fleet.monitor.channels.timed_request import send_within
from notion_fleet.runtime import Runtime
from tests.support import bodies
from tests.support.mail_server import mail_server
from tests.support.receivers import SECRET_PATH

LOUD = "<!channel> @everyone <b>x</b> *bold* _it_ `c` ~~s~~ [a](https://example.com) a_b.txt"


@pytest.fixture
def root_log():
    """What Lambda's handler would write. `caplog` also hears loggers that do not propagate."""
    logging.root.addHandler(handler := logging.StreamHandler(io.StringIO()))
    yield handler.stream
    logging.root.removeHandler(handler)


def add(box, kind, url):
    return add_channel(box.sandbox.operator.begin(10), kind, url)


def tried(box):
    invocation = box.sandbox.operator.begin(10)
    return try_channel(invocation, all_channels(invocation)[-1])


def alert_of(box, *texts):
    flags = [each | {"urgent": True} for each in bodies.flagged(*texts)]
    url = box.digest(flagged_items=flags)["page_url"]
    sending.send_waiting(box.sandbox.operator.begin(10), 10)
    return url


def test_mail_arrives_as_plain_text_once_the_server_takes_it(box):
    with mail_server() as mailbox:
        add(box, "apprise", mailbox.url)
        mailbox.answer = "451 Mailbox is busy"
        url = alert_of(box, LOUD)
        assert "Mailbox is busy" in tried(box)

        mailbox.answer = "250 OK"
        sending.send_waiting(box.sandbox.operator.begin(10), 10)

    (mail,) = mailbox.mails
    assert (mail.get_content_type(), "urgent item" in mail["Subject"]) == ("text/plain", True)
    assert mail.get_content().splitlines()[1:] == [f"“{LOUD}”", url]


def test_text_through_apprise_calls_nobody_and_formats_nothing(box, receiver):
    chat = receiver()
    add(box, "apprise", chat.server.url.replace("http", "mmost") + "/s3cr3t")

    url = alert_of(box, LOUD)

    (text,) = chat.texts
    assert not [m for m in ("<!", "@e", "<b", "*", "_it", "it_", "`", "~", "](") if m in text]
    assert ("everyone" in text, "a_b.txt" in text, text.splitlines()[-1]) == (True, True, url)


def test_apprise_cuts_nothing_off_and_repeats_no_part(box, receiver):
    chat, items = receiver(), [f"{number} " + "😀" * 290 for number in range(10)]
    chat.script = [200, 500]
    add(box, "apprise", chat.server.url.replace("http", "mmost") + "/s3cr3t")

    alert_of(box, *items)

    assert ["".join(chat.texts).count(item) for item in items] == [1] * 10


def test_a_hanging_service_behind_apprise_is_given_up_in_our_time(box, receiver, monkeypatch):
    monkeypatch.setattr("notion_fleet.monitor.channels.managing.SECONDS_A_CALL", 0.2)
    hook = receiver()
    hook.status = "hang"
    add(box, "apprise", hook.url.replace("http", "json"))

    assert "time" in tried(box)


@pytest.mark.parametrize(("kind", "scheme"), [("slack", "http"), ("apprise", "json")])
def test_a_test_gives_the_services_own_words_without_the_address(
    box, receiver, root_log, kind, scheme
):
    hook = receiver()
    hook.status = 403
    add(box, kind, hook.url.replace("http", scheme))

    cause = tried(box)

    assert cause.startswith("It answered 403. The reason given: ")
    assert "Said of /***/***" in cause
    assert "s3cr3t" not in cause + root_log.getvalue() + box.logs


@contextmanager
def answering_once(answer):
    """A port at which `answer` gets the first connection."""

    def accept():
        with listener.accept()[0] as connection, suppress(OSError):
            answer(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1]


@pytest.mark.parametrize(("kind", "scheme"), [("slack", "https"), ("apprise", "jsons")])
def test_a_test_names_a_certificate_that_is_not_trusted(box, tmp_path, kind, scheme):
    pem, context = tmp_path / "server.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context.load_cert_chain(pem)

    with answering_once(lambda plain: context.wrap_socket(plain, server_side=True)) as port:
        add(box, kind, f"{scheme}://127.0.0.1:{port}{SECRET_PATH}")
        cause = tried(box)

    assert ("self-signed certificate" in cause, "s3cr3t" in cause) == (True, False)


@pytest.mark.parametrize(("no_proxy", "is_proxied"), [("", True), ("127.0.0.1", False)])
def test_https_goes_through_the_proxy_of_the_environment(monkeypatch, no_proxy, is_proxied):
    heard = {}
    with (
        answering_once(lambda each: heard.update(proxy=each.recv(999))) as proxy,
        answering_once(lambda each: heard.update(service=each.recv(999))) as service,
    ):
        for name in ("https_proxy", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy}")
        monkeypatch.setenv("NO_PROXY", no_proxy)
        transport = Runtime.__dataclass_fields__["transport"].default_factory()()
        with pytest.raises(httpx.TransportError):
            send_within(2, transport, httpx.Request("GET", f"https://127.0.0.1:{service}/s3cr3t"))

    assert isinstance(transport, EnvironmentTransport)
    assert list(heard) == ["proxy" if is_proxied else "service"]
    assert heard.get("proxy", b"CONNECT ").startswith(b"CONNECT ")


@pytest.mark.parametrize(
    ("kind", "url"),
    [
        ("ntfy", "http://192.168.1.5:8080/alerts"),
        ("ntfy", "http://[fd00::5]/alerts"),
        ("ntfy", "http://ntfy/alerts"),
        ("webhook", "http://nas.home.arpa/hook"),
        ("apprise", "gotify://nas.local/token"),
        ("apprise", "mailto://10.0.0.2?from=a@example.com&to=b@example.com"),
    ],
)
def test_the_lan_is_reached_unencrypted_only_when_the_operator_says_so(kind, url):
    with pytest.raises(InvalidRequest, match="--allow-http"):
        read_address(kind, url, allow_http=False)

    assert read_address(kind, url, allow_http=True).url == url


@pytest.mark.parametrize(
    ("kind", "url"),
    [
        ("webhook", "http://example.com/s3cr3t"),
        ("apprise", "json://example.com/s3cr3t"),
        ("apprise", "nosuch://example.com/s3cr3t"),
        ("apprise", "tgram://s3cr3t"),
    ],
)
def test_any_other_host_is_not_and_nor_is_what_apprise_does_not_know(kind, url, root_log):
    with pytest.raises(InvalidRequest) as refusal:
        read_address(kind, url, allow_http=True)

    assert "s3cr3t" not in str(refusal.value) + root_log.getvalue()


@pytest.mark.parametrize(
    "url", ["tgram://123456789:abcdefg_hij/12345", "pover://a@b", "mailtos://me:pw@example.com"]
)
def test_an_apprise_url_that_is_encrypted_needs_no_permission(url):
    assert read_address("apprise", url, allow_http=False).kind == "apprise"


def test_discord_is_asked_to_answer_only_once_it_has_saved_the_message(box, receiver):
    discord = receiver()
    add(box, "discord", f"{discord.url}?thread_id=7&wait=false")

    assert tried(box) is None
    assert discord.taken[0].query == {"thread_id": ["7"], "wait": ["true"]}
    assert discord.taken[0].headers["user-agent"].startswith("DiscordBot (")
