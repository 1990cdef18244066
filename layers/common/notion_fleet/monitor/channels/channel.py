"""One way to reach the operator, and one attempt on it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Protocol

import httpx

from notion_fleet.base.aws import is_invalid_parameter
from notion_fleet.base.platform import AlertTopic
from notion_fleet.base.store.table import Conflict
from notion_fleet.monitor.channels.failure import NotSent, not_reached, without_address
from notion_fleet.monitor.channels.records import (
    LONGEST_PAUSE,
    ChannelFailure,
    QueuedAlert,
    StoredChannel,
)
from notion_fleet.monitor.channels.rules.formats import Call, calls_for, heartbeat
from notion_fleet.monitor.channels.timed_request import send_within
from notion_fleet.runtime import Invocation, Runtime

EMAIL = "email"

_BROKEN_AFTER = timedelta(minutes=14)  # This is the fourth health check.

Part = Callable[[float], None]  # It sends one message in that many seconds, or raises NotSent.


class Channel(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def kind(self) -> str: ...

    @property
    def label(self) -> str: ...

    @property
    def agent_ids(self) -> tuple[str, ...]: ...

    def takes(self, agent_id: str | None) -> bool: ...

    def parts(self, queued: QueuedAlert) -> list[Part]: ...


@dataclass(frozen=True)
class Email:
    topic: AlertTopic
    id: str = EMAIL
    kind: str = EMAIL
    label: str = ""
    agent_ids: tuple[str, ...] = ()

    def takes(self, agent_id: str | None) -> bool:
        return True

    def parts(self, queued: QueuedAlert) -> list[Part]:
        def publish(_: float) -> None:
            try:
                self.topic.publish(queued.alert.subject, queued.alert.message)
            except Exception as error:
                cause = f"SNS did not take it ({type(error).__name__})."
                raise NotSent(cause, 400 if is_invalid_parameter(error) else 0) from None

        return [publish]


@dataclass(frozen=True)
class _Added:
    runtime: Runtime
    stored: StoredChannel

    @property
    def id(self) -> str:
        return self.stored.id

    @property
    def kind(self) -> str:
        return self.stored.address.kind

    @property
    def label(self) -> str:
        return self.stored.label

    @property
    def agent_ids(self) -> tuple[str, ...]:
        return self.stored.agent_ids

    def takes(self, agent_id: str | None) -> bool:
        return self.stored.takes(agent_id)


class AppriseChannel(_Added):
    def parts(self, queued: QueuedAlert) -> list[Part]:
        from notion_fleet.monitor.channels import through_apprise

        return through_apprise.parts(self.stored.address.url, queued.alert)


class HttpChannel(_Added):
    def parts(self, queued: QueuedAlert) -> list[Part]:
        now = self.runtime.clock.now()
        calls = calls_for(self.stored.address, queued.alert, queued.id, queued.raised_at, now)
        return [partial(self._send, call) for call in calls]

    def beat(self, seconds: float) -> None:
        self._send(heartbeat(self.stored.address), seconds)

    def _send(self, call: Call, seconds: float) -> None:
        request = httpx.Request(
            "POST" if call.body else "GET",
            call.url,
            content=call.body,
            headers={"User-Agent": "notion-fleet", **call.headers},
        )
        try:
            response, words = send_within(seconds, self.runtime.transport(), request)
        except (TimeoutError, httpx.TimeoutException):
            raise NotSent("It did not answer in time.") from None
        except Exception as error:
            raise not_reached(error, self.stored.address.url) from None
        if not response.is_success:
            status, detail = response.status_code, without_address(words, self.stored.address.url)
            raise NotSent(f"It answered {status}.", status, _retry_after(response), detail)


def all_channels(invocation: Invocation) -> list[Channel]:
    topic = invocation.runtime.platform.alert_topic
    channels: list[Channel] = [Email(topic)] if topic else []
    for stored in invocation.store.query(StoredChannel.all()):
        kind = AppriseChannel if stored.address.kind == "apprise" else HttpChannel
        channels.append(kind(invocation.runtime, stored))
    return channels


def name_of(channel: Channel) -> str:
    return (
        "The email channel" if channel.id == EMAIL else f"The {channel.kind} channel {channel.id}"
    )


def is_a_name(text: str) -> bool:
    return bool(re.fullmatch(r"The \w+ channel( \w+)?", text))


def failures(invocation: Invocation) -> dict[str, ChannelFailure]:
    return {each.channel_id: each for each in invocation.store.query(ChannelFailure.all())}


def is_broken(failure: ChannelFailure, invocation: Invocation) -> bool:
    return failure.is_final or invocation.now - failure.since >= _BROKEN_AFTER


def note_outcome(
    invocation: Invocation, channel: Channel, before: ChannelFailure | None, error: NotSent | None
) -> None:
    now = invocation.clock.now()
    with suppress(Conflict):  # Another sender has noted its own, which is as recent.
        if error:
            asked = timedelta(seconds=min(error.retry_after, LONGEST_PAUSE.total_seconds()))
            failure = ChannelFailure(
                channel_id=channel.id,
                since=min(before.since, now) if before else now,
                cause=str(error),
                is_final=error.is_final,
                not_before=now + (LONGEST_PAUSE if error.is_final else asked),
                revision=before and before.revision,
            )
            invocation.store.commit(failure)
        elif before:
            invocation.store.commit(delete=[before])


def _retry_after(response: httpx.Response) -> float:
    try:
        return max(0, float(response.headers.get("Retry-After", "")))
    except ValueError:
        return 0
