"""Whether alerts reach anybody, and which agents' alerts do not."""

from contextlib import suppress

from notion_fleet.base.store.table import Conflict
from notion_fleet.monitor.channels.records import Reach, StoredChannel
from notion_fleet.runtime import Invocation

REACH_NOBODY = "Alerts reach nobody. Add a channel with `notion-fleet channels add`."

_NAMED = 20


def reaches_nobody(invocation: Invocation) -> bool:
    """Any function may ask, since the answer is kept apart from the channels' addresses."""
    reach = _stored(invocation)
    return not (reach.by_channel or reach.by_email)


def note_reach(invocation: Invocation, *, by_email: bool | None = None) -> None:
    """Call it after a change of channels. Each health check does too, and looks at email."""
    reach = _stored(invocation)
    before = reach.model_copy()
    reach.by_channel = bool(_alert_channels(invocation))
    reach.by_email = reach.by_email if by_email is None else by_email
    if reach != before:
        with suppress(Conflict):  # The next health check corrects whichever is the older.
            invocation.store.commit(reach)


def has_email_subscriber(invocation: Invocation) -> bool:
    """SNS takes an alert even when nobody has confirmed a subscription."""
    topic = invocation.runtime.platform.alert_topic
    return topic is not None and any(topic.subscribers().values())


def left_out_warning(invocation: Invocation) -> str | None:
    """Names the agents whose alerts no channel takes."""
    channels = _alert_channels(invocation)
    names = [a.name for a in invocation.fleet.agents if not any(c.takes(a.id) for c in channels)]
    if not names or has_email_subscriber(invocation):
        return None
    if not channels:
        return REACH_NOBODY
    more = f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else ""
    return f"No channel gets alerts about {', '.join(names[:_NAMED])}{more}."


def _stored(invocation: Invocation) -> Reach:
    has_topic = invocation.runtime.platform.alert_topic is not None
    return invocation.store.get(Reach.at()) or Reach(by_email=has_topic)


def _alert_channels(invocation: Invocation) -> list[StoredChannel]:
    return [each for each in invocation.store.query(StoredChannel.all()) if each.takes(None)]
