"""Adding, testing and removing the channels that alerts go to."""

from notion_fleet.base.errors import InvalidRequest, Unavailable
from notion_fleet.base.text import counted
from notion_fleet.contract.panel import Action, BadField, Done, OutOfDate, Press
from notion_fleet.monitor.channels.channel import Channel, all_channels
from notion_fleet.monitor.channels.managing import add_channel, remove_channel, try_channel
from notion_fleet.monitor.channels.rules.formats import KINDS


def _add(press: Press) -> Done:
    form = press.form
    if form["kind"] not in KINDS:
        raise BadField("kind", "Service is not chosen. Pick one.")
    if form["agent"] and (
        form["kind"] == "heartbeat" or not press.invocation.fleet.find(form["agent"])
    ):
        raise BadField("agent", "Alerts about that agent cannot go here. Pick the whole fleet.")
    try:
        added = add_channel(
            press.invocation,
            form["kind"],
            form["url"],
            form["label"],
            agents=[form["agent"]] if form["agent"] else [],
            allow_http=bool(form["allow_http"]),
        )
    except InvalidRequest as error:
        raise BadField(
            "url", str(error).replace("add --allow-http", "tick the box below")
        ) from None
    secret = added.address.signing_secret
    return Done(
        "The channel is added. Send it a test to be sure.",
        secret=("secrets/signing_secret.html", {"secret": secret}) if secret else None,
    )


def _test(press: Press) -> Done:
    if cause := try_channel(press.invocation, _channel(press)):
        raise Unavailable(f"The test alert was not delivered. {cause}")
    return Done("The test alert was sent.")


def _remove(press: Press) -> Done:
    store = press.invocation.store
    kept = store.until_committed(lambda: remove_channel(press.invocation, _channel(press)))
    waiting = f" A channel that you add this week gets its {counted(kept, 'waiting alert')}."
    return Done(f"The channel is removed.{waiting if kept else ''}")


def _channel(press: Press) -> Channel:
    for channel in all_channels(press.invocation):
        if channel.id == press.form["id"]:
            return channel
    raise OutOfDate("That channel has been removed.")


ACTIONS: dict[str, Action] = {"add-channel": _add, "test-channel": _test, "remove-channel": _remove}
