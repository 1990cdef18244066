"""The Healthchecks ping protocol: what a request means, and how many an address may send."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from notion_fleet.base.bidi import directions_closed
from notion_fleet.base.errors import FleetError, InvalidRequest
from notion_fleet.intake.pings.settings import PingSettings

Signal = Literal["start", "success", "fail", "log"]

OUTPUT_BYTES = 10_000

_RESENT_WITHIN = timedelta(minutes=3)  # curl's five retries take half that
_SIGNALS: dict[str, Signal] = {"": "success", "start": "start", "fail": "fail", "log": "log"}
_COLOURS_AND_CONTROLS = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


class UnknownAddress(FleetError):
    pass


class TooManyPings(FleetError):
    pass


@dataclass(frozen=True)
class Ping:
    secret: str
    signal: Signal
    exit_status: int | None = None
    run_id: str | None = None
    output: str = ""  # its end, and only of a failure

    def repeats(self, signal: Signal, at: datetime, now: datetime) -> bool:
        """Whether it is a resend of its id's last signal. A job may use an id for another run."""
        return self.signal == signal and now - at < _RESENT_WITHIN

    @property
    def reason(self) -> str:
        """The last line that says anything."""
        last = self.output.strip().rpartition("\n")[2].strip()
        status = f"Exit status {self.exit_status}" if self.exit_status else ""
        return ": ".join(filter(None, (status, last)))


def read_ping(path: str, rid: str | None, body: bytes) -> Ping:
    """`path` is what follows `/ping/`."""
    secret, _, action = path.strip("/").partition("/")
    exit_status = int(action) if re.fullmatch("[0-9]{1,20}", action) else None
    if exit_status is None and action not in _SIGNALS:
        raise UnknownAddress
    if exit_status and exit_status > 255:
        raise InvalidRequest("invalid url format")
    try:
        run_id = None if rid is None else UUID(rid).hex
    except ValueError:
        raise InvalidRequest("invalid uuid format") from None
    signal = "fail" if exit_status else _SIGNALS.get(action, "success")
    output = body[-OUTPUT_BYTES:].decode(errors="replace") if signal == "fail" else ""
    output = directions_closed(
        _COLOURS_AND_CONTROLS.sub("", output.replace("\r\n", "\n").replace("\r", "\n"))
    )
    return Ping(secret.lower(), signal, exit_status, run_id, output)


def refilled_after_one_more(
    refilled_at: datetime, settings: PingSettings, now: datetime
) -> datetime:
    """Each ping puts off the time at which the address has its whole burst again."""
    each = timedelta(minutes=1) / settings.per_minute
    later = max(refilled_at, now) + each
    if later - now > each * settings.burst:
        raise TooManyPings("rate limited")
    return later
