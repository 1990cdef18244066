"""What `doctor` says of the alert channels."""

from collections.abc import Iterator
from typing import Literal

from notion_fleet.base.checks import CheckResult, DoctorOptions
from notion_fleet.base.times import show_short
from notion_fleet.monitor.channels.channel import (
    Channel,
    Email,
    all_channels,
    failures,
    is_broken,
    name_of,
)
from notion_fleet.monitor.channels.managing import try_channel
from notion_fleet.monitor.channels.reach import left_out_warning
from notion_fleet.runtime import Invocation

_ADD_ONE = "Add a channel with `notion-fleet channels add`"
_REPLACE = "If its address has changed, add the new one and `notion-fleet channels remove` this."


def _alerts(invocation: Invocation, options: DoctorOptions) -> Iterator[CheckResult]:
    channels = all_channels(invocation)
    email = next((each for each in channels if isinstance(each, Email)), None)
    has_another = any(each is not email and each.kind != "heartbeat" for each in channels)
    subscribers = email.topic.subscribers() if email else {}
    confirmed = [address for address, has_confirmed in subscribers.items() if has_confirmed]
    if email and confirmed:
        yield _channel(invocation, options, email, ", ".join(confirmed))
    elif subscribers:
        fix = "Open the link in the mail from AWS Notifications."
        yield CheckResult("failure", f"{min(subscribers)} has not confirmed.", fix)
    elif email and not has_another:
        fix = f"{_ADD_ONE}, or deploy again with AlertEmail set."
        yield CheckResult("failure", "Alerts go to nobody.", fix)
    elif not has_another:
        yield CheckResult("warning", "Alerts go only to the server's log.", f"{_ADD_ONE}.")
    for each in (each for each in channels if each is not email):
        yield _channel(invocation, options, each, f"{each.kind} channel {each.id}")
    if has_another and (warning := left_out_warning(invocation)):
        yield CheckResult("warning", warning, f"{_ADD_ONE}.")


def _channel(
    invocation: Invocation, options: DoctorOptions, channel: Channel, whom: str
) -> CheckResult:
    # Read before the test, which is sent from this machine and may get through where ours do not.
    failure, name = failures(invocation).get(channel.id), name_of(channel)
    # A heartbeat from here would vouch for a health check that may have stopped.
    is_tried = options.send_alert and channel.kind != "heartbeat"
    if is_tried and (cause := try_channel(invocation, channel)):
        return CheckResult("failure", f"{name} did not take a test alert. {cause}", _REPLACE)
    if failure:
        since = show_short(failure.since, invocation.fleet.tz)
        detail = f"{name} has failed since {since}. {failure.cause}"
        if is_tried:
            return CheckResult("warning", detail, "It took a test from here, so look again later.")
        level: Literal["failure", "warning"]
        level = "failure" if is_broken(failure, invocation) else "warning"
        return CheckResult(level, detail, _REPLACE)
    if channel.kind == "heartbeat":
        return CheckResult("ok", f"Heartbeats go to {whom}")
    return CheckResult("ok", f"{'A test alert was sent' if is_tried else 'Alerts go'} to {whom}")


CHECKS = {"Alerts": _alerts}
