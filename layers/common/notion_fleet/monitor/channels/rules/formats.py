"""An alert as each service takes it. In none can an agent's text call anyone or format anything."""

import base64
import hmac
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, get_args
from urllib.parse import unquote, urlsplit

from notion_fleet.base.text import utf16_chunks, utf16_length
from notion_fleet.base.value import Value
from notion_fleet.monitor.channels.rules.alert import Alert

Kind = Literal["slack", "discord", "ntfy", "webhook", "heartbeat"]
KINDS: tuple[Kind, ...] = get_args(Kind)

SECRET_PREFIX = "whsec_"
_SLACK_LENGTH, _DISCORD_LENGTH = 30_000, 2000
_NTFY_LENGTH = 1300  # it takes 4,096 bytes, and a UTF-16 unit is at most three
_SLACK_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_DISCORD_MARKUP = re.compile(r"[\\*_~`|<>\[\]]|^[#-]")
_DISCORD_NO_EMBEDS = 1 << 2
_NTFY_DEFAULT, _NTFY_URGENT = 3, 5


class Address(Value):
    """A secret, all of it."""

    kind: Kind
    url: str
    signing_secret: str | None = None  # a webhook's

    def __repr_args__(self) -> list[tuple[str, str]]:
        return [("kind", self.kind)]


@dataclass(frozen=True, repr=False)
class Call:
    url: str
    body: bytes | None = None  # none for a GET
    headers: Mapping[str, str] = field(default_factory=dict)


def calls_for(
    address: Address, alert: Alert, alert_id: str, raised_at: datetime, now: datetime
) -> list[Call]:
    """More than one if the alert is longer than the service's messages."""
    url, lines = address.url, alert.message.splitlines()
    match address.kind:
        case "slack":
            texts = _packed((line.translate(_SLACK_ENTITIES) for line in lines), _SLACK_LENGTH)
            plain = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
            return [_post(url, {"text": text, **plain}) for text in texts]
        case "discord":
            escaped = (
                line if line in alert.links else _DISCORD_MARKUP.sub(r"\\\g<0>", line)
                for line in lines
            )
            quiet = {"allowed_mentions": {"parse": []}, "flags": _DISCORD_NO_EMBEDS}
            return [_post(url, {"content": t, **quiet}) for t in _packed(escaped, _DISCORD_LENGTH)]
        case "ntfy":
            root, topic = ntfy_parts(url)
            about = {
                "topic": topic,
                "title": alert.subject,
                "priority": _NTFY_URGENT if alert.is_urgent else _NTFY_DEFAULT,
                **({"click": alert.links[0]} if alert.links else {}),
            }
            return [_post(root, {**about, "message": t}) for t in _packed(lines, _NTFY_LENGTH)]
        case "webhook":
            return [_signed(address, alert, alert_id, raised_at, now)]
        case "heartbeat":
            return [heartbeat(address)]


def heartbeat(address: Address) -> Call:
    return Call(address.url, headers=_credentials(address.url))


def ntfy_parts(url: str) -> tuple[str, str]:
    """The server's root, which takes JSON, and the topic."""
    parts = urlsplit(url)
    root, _, topic = parts.path.rstrip("/").rpartition("/")
    return parts._replace(path=f"{root}/").geturl(), topic


def _signed(
    address: Address, alert: Alert, alert_id: str, raised_at: datetime, now: datetime
) -> Call:
    """As standardwebhooks.com specifies, so that its libraries can verify it."""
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


def _post(url: str, payload: Mapping[str, object]) -> Call:
    body = json.dumps(payload, ensure_ascii=False).encode()
    return Call(url, body, {"Content-Type": "application/json", **_credentials(url)})


def _credentials(url: str) -> dict[str, str]:
    """`user:password@` in an address is basic authentication, and `:token@` a bearer token."""
    parts = urlsplit(url)
    if parts.username:
        pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    return {"Authorization": f"Bearer {parts.password}"} if parts.password else {}


def _packed(lines: Iterable[str], limit: int) -> Iterator[str]:
    """As few messages as will do, cut between lines wherever a line fits one."""
    message: list[str] = []
    for piece in (piece for line in lines for piece in [*utf16_chunks(line, limit)] or [""]):
        if utf16_length("\n".join([*message, piece])) > limit:
            yield "\n".join(message).strip()
            message = []
        message += [piece] if piece or message else []
    if message:
        yield "\n".join(message).strip()
