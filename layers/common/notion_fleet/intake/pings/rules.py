"""The Healthchecks ping protocol: what a request means, and how many an address may send."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from notion_fleet.base.errors import FleetError, Forbidden, InvalidRequest
from notion_fleet.fleet.keys import PingKey
from notion_fleet.fleet.metrics import read_metrics
from notion_fleet.intake.pings.settings import PingSettings

Signal = Literal["start", "success", "fail", "log"]

_SIGNALS: dict[str, Signal] = {"": "success", "start": "start", "fail": "fail", "log": "log"}
_SLUG = re.compile(r"[A-Za-z0-9_-]{1,100}")
_BETWEEN_METRICS = re.compile(r",(?!\d{3}(?:[,.]|$))")  # The comma of 1,200 is not one.
_EXIT_STATUS = re.compile(r"[-+]?[0-9]{1,40}")
# Other monitors take the outcome in the query, as Uptime Kuma's `?status=down` does.
_OUTCOME_KEY = re.compile(r"status|state|result|outcome|success|ok|rc|code|(exit|return)_?\w*")
_FAILURE_KEY = re.compile(r"fail(ed|ure)?|errors?|down")
_GOOD = {
    "",
    "0",
    "up",
    "ok",
    "success",
    "succeeded",
    "complete",
    "completed",
    "done",
    "pass",
    "passed",
}
_TRUE, _FALSE = {"true", "yes", "1"}, {"false", "no", "0", "none", "null"}
_STARTED = {"start", "started", "run", "running"}
# A chat app or a browser fetches a pasted address to show a preview of it.
_PREVIEWER = re.compile(
    r"slackbot|slack-imgproxy|discordbot|telegrambot|whatsapp|facebookexternalhit|twitterbot"
    r"|linkedinbot|mattermost|googlebot|bingbot|applebot|iframely|embedly|synapse|zulipurl"
    r"|skypeuripreview|microsoftpreview|bingpreview|google-pagerenderer|redditbot|pinterestbot",
    re.IGNORECASE,
)


class UnknownAddress(FleetError):
    pass


class TooManyPings(FleetError):
    pass


@dataclass(frozen=True)
class Ping:
    secret: str
    signal: Signal
    exit_status: int | None = None
    rid: str | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)
    output: str = ""
    whole_output: str = ""  # It is searched for failure words, and never stored.
    slug: str | None = None  # It names the agent, if the address is the fleet's.
    may_create: bool = False


def read_ping(path: str, query: Mapping[str, str], headers: Mapping[str, str]) -> Ping:
    """`path` is what follows `/ping/`."""
    secret, _, action = path.strip("/").partition("/")
    slug = None
    if PingKey.takes_a_slug(secret):
        slug, _, action = action.partition("/")
        if not _SLUG.fullmatch(slug):
            raise UnknownAddress
        if slug != slug.lower():
            raise InvalidRequest("invalid url format")
    exit_status = int(action) if _EXIT_STATUS.fullmatch(action) else None
    if exit_status is None and action not in _SIGNALS:
        raise UnknownAddress
    purpose = headers.get("sec-purpose") or headers.get("purpose") or ""
    if "prefetch" in purpose or _PREVIEWER.search(headers.get("user-agent", "")):
        raise Forbidden("a link preview is no ping")
    try:
        rid = UUID(query["rid"]).hex if "rid" in query else None
    except ValueError:
        raise InvalidRequest("invalid uuid format") from None
    signal = "fail" if exit_status else _SIGNALS.get(action, "success")
    said = {_said(key.lower(), value.strip().lower()) for key, value in query.items()}
    if "fail" in said:
        signal = "fail"
    elif "start" in said and signal == "success":
        signal = "start"
    # A job that has left out its slug must not create an agent called "start" or "0".
    may_create = query.get("create") == "1" and not (slug in _SIGNALS or str(slug).isdecimal())
    metrics = _metrics(query["metric"]) if "metric" in query else {}
    return Ping(secret.lower(), signal, exit_status, rid, metrics, slug=slug, may_create=may_create)


def _metrics(text: str) -> dict[str, float]:
    """The gateway joins a repeated key's values with commas."""
    pairs = (each.partition(":") for each in _BETWEEN_METRICS.split(text.replace("=", ":")))
    return read_metrics(((name, number) for name, _, number in pairs), [])


def _said(key: str, value: str) -> Signal:
    """An outcome that we do not know is not taken for a success. Other keys say nothing."""
    if _FAILURE_KEY.fullmatch(key):
        is_empty_message = key.startswith("error") and not value
        return "success" if value in _FALSE or is_empty_message else "fail"
    if not _OUTCOME_KEY.fullmatch(key):
        return "success"
    if key in ("success", "ok"):
        return "success" if value in ("", *_TRUE) else "fail"
    return "start" if value in _STARTED else "success" if value in _GOOD else "fail"


def refilled_after_one_more(
    refilled_at: datetime, settings: PingSettings, now: datetime
) -> datetime:
    """Each ping puts off the time at which the address has its whole burst again."""
    each = timedelta(minutes=1) / settings.per_minute
    if refilled_at - now > 2 * each * settings.burst:  # Only a wrong clock can have stored that.
        refilled_at = now
    later = max(refilled_at, now) + each
    if later - now > each * settings.burst:
        raise TooManyPings("rate limited")
    return later
