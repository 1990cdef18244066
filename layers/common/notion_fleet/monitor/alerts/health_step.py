from notion_fleet.base.times import show_short
from notion_fleet.monitor.channels.channel import (
    all_channels,
    failures,
    is_a_name,
    is_broken,
    name_of,
)
from notion_fleet.monitor.channels.urgent import release_held
from notion_fleet.monitor.steps import HealthCheck, Phase, Step


def run(check: HealthCheck) -> None:
    """A broken channel is a fault like any other, so the channels that work tell of it."""
    invocation = check.invocation
    broken = {
        id_: each for id_, each in failures(invocation).items() if is_broken(each, invocation)
    }
    last = check.last_check
    were_broken = set(filter(is_a_name, last.faults))
    channels = all_channels(invocation) if broken or were_broken else []
    check.gone |= were_broken - set(map(name_of, channels))
    for channel in channels:
        if failure := broken.get(channel.id):
            name, since = name_of(channel), show_short(failure.since, invocation.fleet.tz)
            kept = "" if channel.kind == "heartbeat" else " Its alerts are kept for it."
            check.faults[name] = f"{name} has failed since {since}. {failure.cause}{kept}"
    release_held(invocation)


STEPS = [Step(Phase.ALERT, "alerts", run)]
