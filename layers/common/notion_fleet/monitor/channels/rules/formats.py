"""An alert as each service takes it. In none can an agent's text call anyone or format anything."""

import base64
import hmac
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Literal, get_args
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from notion_fleet.base.text import utf16_chunks, utf16_length
from notion_fleet.base.value import Value
from notion_fleet.monitor.channels.rules.alert import Alert

Kind = Literal["slack", "discord", "ntfy", "webhook", "apprise", "heartbeat"]
KINDS: tuple[Kind, ...] = get_args(Kind)

SECRET_PREFIX = "whsec_"
_SLACK_LENGTH, _DISCORD_LENGTH = 30_000, 2000
_NTFY_LENGTH = 1300  # ntfy takes 4,096 bytes, and a UTF-16 unit is at most three.
_SLACK_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_DISCORD_MARKUP = re.compile(r"[\\*_~`|<>\[\]]|^[#-]")
_DISCORD_NO_EMBEDS = 1 << 2
_DISCORD_AGENT = {"User-Agent": "DiscordBot (notion-fleet, 1)"}  # Discord asks for this form.
_NTFY_DEFAULT, _NTFY_URGENT = 3, 5
_LOOKALIKES = str.maketrans("*`~|", "∗ˋ∼∣")


class Address(Value):
    """The place where a channel's alerts go. Every part of it is a secret."""

    kind: Kind
    url: str
    signing_secret: str | None = None  # Only a webhook has one.

    def __repr_args__(self) -> list[tuple[str, str]]:
        return [("kind", self.kind)]


@dataclass(frozen=True, repr=False)
class Call:
    url: str
    body: bytes | None = None  # A call with no body is a GET.
    headers: Mapping[str, str] = field(default_factory=dict)


def calls_for(
    address: Address, alert: Alert, alert_id: str, raised_at: datetime, now: datetime
) -> list[Call]:
    """Gives several calls if the alert is longer than the service's messages."""
    url = address.url
    match address.kind:
        case "slack":
            texts = packed(alert, _SLACK_LENGTH, lambda line: line.translate(_SLACK_ENTITIES))
            plain = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
            return [_post(url, {"text": text, **plain}) for text in texts]
        case "discord":
            texts = packed(alert, _DISCORD_LENGTH, partial(_DISCORD_MARKUP.sub, r"\\\g<0>"))
            quiet = {"allowed_mentions": {"parse": []}, "flags": _DISCORD_NO_EMBEDS}
            return [_post(_waiting(url), {"content": t, **quiet}, _DISCORD_AGENT) for t in texts]
        case "ntfy":
            root, topic = ntfy_parts(url)
            about = {
                "topic": topic,
                "title": alert.subject,
                "priority": _NTFY_URGENT if alert.is_urgent else _NTFY_DEFAULT,
                **({"click": alert.links[0]} if alert.links else {}),
            }
            return [_post(root, {**about, "message": t}) for t in packed(alert, _NTFY_LENGTH, str)]
        case "webhook":
            return [_signed(address, alert, alert_id, raised_at, now)]
        case "heartbeat":
            return [heartbeat(address)]
        case "apprise":
            raise ValueError("Apprise makes its own calls.")


def inert(line: str) -> str:
    """Makes a line look the same but carry no markup, for a service that we do not know."""
    line = re.sub(r"(?<![^\W_])_|_(?![^\W_])", "ˍ", line.translate(_LOOKALIKES))
    return re.sub(r"[@<]|\](?=\()", "\\g<0>\u200b", line)


def packed(alert: Alert, limit: int, escape: Callable[[str], str]) -> Iterator[str]:
    """Makes as few messages as will do, and splits between pieces of news where it can."""
    message = ""
    for paragraph in alert.paragraphs:
        lines = [line if line in alert.links else escape(line) for line in paragraph]
        whole = "\n".join(lines)
        fits = utf16_length(whole) <= limit
        for piece in [whole] if fits else (p for each in lines for p in utf16_chunks(each, limit)):
            longer = f"{message}\n{piece}" if message else piece
            if utf16_length(longer) > limit:
                yield message.strip()
                longer = piece
            message = longer
    if message:
        yield message.strip()


def heartbeat(address: Address) -> Call:
    return Call(address.url, headers=_credentials(address.url))


def ntfy_parts(url: str) -> tuple[str, str]:
    """Gives the server's root, which takes JSON, and the topic."""
    parts = urlsplit(url)
    root, _, topic = parts.path.rstrip("/").rpartition("/")
    return parts._replace(path=f"{root}/").geturl(), topic


def _signed(
    address: Address, alert: Alert, alert_id: str, raised_at: datetime, now: datetime
) -> Call:
    """Signs as standardwebhooks.com specifies, so that its libraries can verify it."""
    assert address.signing_secret
    payload = {
        "id": alert_id,
        "raised_at": raised_at.isoformat(timespec="seconds"),
        "subject": alert.subject,
        "message": alert.message,
        "links": alert.links,
        "urgent": alert.is_urgent,
    }
    call, timestamp = _post(address.url, payload), str(int(now.timestamp()))
    key = base64.b64decode(address.signing_secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{alert_id}.{timestamp}.".encode() + (call.body or b""), "sha256")
    signature = {
        "webhook-id": alert_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }
    return Call(call.url, call.body, {**call.headers, **signature})


def _waiting(url: str) -> str:
    """Without `wait=true`, Discord answers before it has saved a message, and may then drop it."""
    parts = urlsplit(url)
    return parts._replace(query=urlencode(dict(parse_qsl(parts.query), wait="true"))).geturl()


def _post(
    url: str, payload: Mapping[str, object], headers: Mapping[str, str] | None = None
) -> Call:
    body = json.dumps(payload, ensure_ascii=False).encode()
    sent = {"Content-Type": "application/json", **_credentials(url), **(headers or {})}
    return Call(url, body, sent)


def _credentials(url: str) -> dict[str, str]:
    """`user:password@` in an address is basic authentication, and `:token@` a bearer token."""
    parts = urlsplit(url)
    if parts.username:
        pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    return {"Authorization": f"Bearer {parts.password}"} if parts.password else {}
