from collections.abc import Iterable
from datetime import datetime, time, timedelta

from pydantic import Field

from notion_fleet.base.errors import InvalidRequest, TooLarge
from notion_fleet.base.text import fingerprint, quoted
from notion_fleet.base.time_reading import read_time
from notion_fleet.base.times import HISTORY
from notion_fleet.contract.fields import OwnName, Text
from notion_fleet.contract.request import Input
from notion_fleet.contract.trail import Item, Step
from notion_fleet.contract.worker import worker
from notion_fleet.extras.filing.contract import Filed, Name, read_day
from notion_fleet.extras.filing.deliveries import live_deliveries, noting_filed
from notion_fleet.extras.filing.records import PlaceBookings
from notion_fleet.extras.filing.rules.trips import Booking, FiledBooking
from notion_fleet.fleet.model import Agent
from notion_fleet.outbox.delivery import Delivery, deliver
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.trail.records import NotedSteps

_BOOKINGS_A_PLACE = 1000
_LONGEST_BOOKING = timedelta(days=366)
_CLOCK_SLACK = timedelta(minutes=5)
_OUTDATED = "A newer mail has changed this booking, and its version stays the current one."


class Request(Input):
    time_fields = ("received_at",)
    agent_name: OwnName = ""
    destination: Name = Field(description="The city. For a flight home, still the trip's.")
    starts_on: Name = Field(description="YYYY-MM-DD.")
    ends_on: Name
    booking: Text = Field(max_length=4000, description="What is booked, with its times.")
    confirmation: str | None = Field(None, max_length=200)
    message_id: str | None = Field(None, max_length=1000)
    received_at: str | None = Field(
        None, description="The mail's time. Send it: the newest version counts."
    )


class Reply(Filed):
    is_change: bool = Field(description="It changes a booking with the same confirmation.")


@worker(instruction="Add each flight, stay or other booking to its trip with add-to-trip.")
def add_to_trip(request: Request, invocation: Invocation) -> Reply:
    """Add a booking to its trip's dossier. Send all legs of one confirmation as one booking."""
    agent = invocation.acting_as(request.agent_name)
    booking = Booking(
        database=agent.database,
        destination=request.destination,
        starts_on=read_day(invocation, "starts_on", request.starts_on),
        ends_on=read_day(invocation, "ends_on", request.ends_on),
        text=request.booking,
        confirmation=request.confirmation,
        received_at=_mail_time(invocation, request.received_at),
    )
    if not timedelta() <= booking.ends_on - booking.starts_on <= _LONGEST_BOOKING:
        raise InvalidRequest("ends_on: must be starts_on, or up to a year after it.")
    store, keys = invocation.store, (request.message_id, request.confirmation)
    accepted, is_change = store.until_committed(lambda: _accept(invocation, agent, booking, keys))
    outcome, is_repeat = deliver(invocation, accepted), isinstance(accepted, DeliveryRecord)
    return Reply.of(invocation, outcome, is_repeat=is_repeat, is_change=is_change)


def _mail_time(invocation: Invocation, text: str | None) -> datetime | None:
    """Gives the mail's time only if it is exact, since a guessed order could hide a change."""
    if text is None:
        return None
    zone = invocation.fleet.tz
    instant, _, is_guess = read_time(text, zone)
    is_past = instant is not None and instant <= invocation.now + _CLOCK_SLACK
    if instant and is_past and not is_guess and instant.astimezone(zone).time() != time():
        return instant.replace(microsecond=0)
    invocation.warn(f"received_at: {quoted(text)} is no past date and time, so it was not used.")
    return None


def _accept(
    invocation: Invocation, agent: Agent, booking: Booking, keys: Iterable[str | None]
) -> tuple[Delivery | DeliveryRecord, bool]:
    """Saves the booking, and also says whether it changes an earlier one. `keys` trace it."""
    items = {each.mark: each for each in map(Item, filter(None, keys))}.values()
    place_key = PlaceBookings.at(booking.place_mark)
    found = invocation.store.get_many([place_key, *map(NotedSteps.key_of, items)])
    place = found[place_key]
    place = place or PlaceBookings(place_mark=booking.place_mark, changed_on=invocation.today)
    kept = [each for each in place.bookings if invocation.today - each.filed_on < HISTORY]
    trips = booking.trips_among(kept)
    live = live_deliveries(invocation.store, (each for each in kept if each.trip_id in trips))
    line = booking.judge(list(live))
    if isinstance(line, FiledBooking):
        _note_repeat(invocation, place, booking, line)
        return live[line], False
    if len(kept) >= _BOOKINGS_A_PLACE:
        raise TooLarge(f"destination: the limit is {_BOOKINGS_A_PLACE:,} bookings in 400 days.")

    latest = {filed.trip_id: record for filed, record in live.items()}
    dossiers = [latest[trip] for trip in trips if trip in latest]
    after = dossiers[0].id if dossiers else None
    opening = line.opening(version=sum(map(booking.is_version_of, kept)) + 1)
    page = booking.page(after, opening, [each.page for each in dossiers[1:] if each.page])
    delivery_id = fingerprint(place.place_mark, booking.content_mark, invocation.clock.now())
    is_outdated = line.kind == "earlier version"
    new = FiledBooking(
        trip_id=trips[0] if trips else delivery_id,
        delivery_id=delivery_id,
        filed_on=invocation.today,
        starts_on=booking.starts_on,
        ends_on=booking.ends_on,
        region=booking.region,
        confirmation=booking.confirmation_mark,
        content=booking.content_mark,
        received_at=booking.received_at,
        is_replaced=is_outdated,
        was_never_current=is_outdated,
    )
    replaced = set(filter(booking.replaces, kept)) if line.was else set()
    earlier = (
        each.but(trip_id=new.trip_id, is_replaced=each.is_replaced or each in replaced)
        if each.trip_id in trips
        else each
        for each in kept
    )
    place.bookings, place.changed_on = [*earlier, new], invocation.today
    delivery = Delivery.new(invocation, delivery_id, page, agent)
    step = Step("filed", invocation.now, agent.id, "Added to its trip.", None, delivery_id)
    noted = (record for item in items for record in noting_filed(found, item, step))
    delivery.commit_after(after, place, *noted)

    if is_outdated:
        invocation.warn(_OUTDATED)
    if line.kind == "change back or resend":
        invocation.warn(
            "This version was filed before and had changed since, so it is shown as changed back. "
            "If it is from an old mail, send the newest again. Send received_at to prevent this."
        )
    if not trips and any(map(booking.touches, kept)):
        invocation.warn(
            "destination: a trip on these days has this city in another region, so this is a "
            "second dossier. If they are one trip, send the city alone with its next booking."
        )
    return delivery, line.was is not None


def _note_repeat(
    invocation: Invocation, place: PlaceBookings, booking: Booking, filed: FiledBooking
) -> None:
    """Records the newer mail's time, so that a late, older mail cannot undo this version."""
    ours, theirs = booking.received_at, filed.received_at
    if filed.is_replaced:
        invocation.warn(_OUTDATED)
    elif ours and (theirs is None or ours > theirs):
        place.bookings[place.bookings.index(filed)] = filed.but(received_at=ours)
        invocation.store.commit(place)
