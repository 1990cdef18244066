"""Which trip a booking belongs to, and what it adds to the dossier."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from notion_fleet.base.text import bare, fingerprint, fold, one_line
from notion_fleet.base.value import Value
from notion_fleet.extras.filing.rules.receipts import ANY_AGE, reference
from notion_fleet.notion.content import PageRef, Span, bullet, linked
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.outbox.rules import Addition, NewPage

Kind = Literal["new", "change", "change back", "change back or resend", "earlier version"]


class FiledBooking(Value):
    """What is stored of a booking. Its text is only in Notion."""

    trip_id: str
    delivery_id: str
    filed_on: date
    starts_on: date
    ends_on: date
    region: str
    confirmation: str | None
    content: str
    received_at: datetime | None = None  # of the newest mail that gave it
    is_replaced: bool = False
    was_never_current: bool = False


@dataclass(frozen=True)
class Line:
    """The line that a new or changed booking adds to its trip's page."""

    kind: Kind
    was: FiledBooking | None = None

    def opening(self, version: int) -> str:
        """A version that recurs is numbered, since the outbox recognises a line by its text."""
        if self.was is None:
            return "Earlier version (not current): " if self.kind == "earlier version" else ""
        if self.kind == "change":
            return f"Changed (was {_days(self.was)}): "
        doubt = "" if self.kind == "change back" else ", unless an old mail was sent again"
        return f"Changed back{doubt} (version {version}, was {_days(self.was)}): "


@dataclass(frozen=True)
class Booking:
    database: DigestDatabase
    destination: str
    starts_on: date
    ends_on: date
    text: str
    confirmation: str | None
    received_at: datetime | None

    @property
    def place_mark(self) -> str:
        city = self.destination.partition(",")[0]
        return fingerprint(self.database, _letters(city) or fold(city))

    @property
    def region(self) -> str:
        """Gives the region's initial: TX and Texas then agree, and Texas and France do not."""
        return _letters(self.destination.partition(",")[2].partition(",")[0])[:1]

    @property
    def confirmation_mark(self) -> str | None:
        number = reference(self.confirmation)
        return number and fingerprint(number)

    @property
    def content_mark(self) -> str:
        return fingerprint(self.confirmation_mark, self.starts_on, self.ends_on, fold(self.text))

    def is_version_of(self, filed: FiledBooking) -> bool:
        if self.confirmation_mark is None:
            return filed.content == self.content_mark
        return filed.confirmation == self.confirmation_mark

    def replaces(self, filed: FiledBooking) -> bool:
        """The parts of one mail, such as a flight's legs, do not replace each other."""
        is_same_mail = self.received_at is not None and self.received_at == filed.received_at
        return self.is_version_of(filed) and not is_same_mail

    def judge(self, filed: Sequence[FiledBooking]) -> FiledBooking | Line:
        """Gives the booking that this repeats, or else the line to add.

        Only the mails' times can tell a late resend from a change back to an earlier version.
        Without them it counts as a change, since an extra line loses nothing.
        """
        versions = list(filter(self.is_version_of, filed))
        same = [each for each in versions if each.content == self.content_mark]
        latest = next((each for each in reversed(versions) if not each.was_never_current), None)
        if latest is None:
            return same[-1] if same else Line("new")
        ours, theirs = self.received_at, latest.received_at
        if same and (same[-1] == latest or (theirs and same[-1].received_at == theirs)):
            return same[-1]
        if ours and theirs and ours <= theirs:
            return same[-1] if same else Line("new" if ours == theirs else "earlier version")
        if ours and (resent := [each for each in same if each.received_at == ours]):
            return resent[-1]
        if not same:
            return Line("change", latest)
        return Line("change back" if ours and theirs else "change back or resend", latest)

    def trips_among(self, filed: Sequence[FiledBooking]) -> list[str]:
        """Gives the trips that this booking fits, starting with one that has its confirmation."""
        changed = filter(self.is_version_of, filed) if self.confirmation_mark else ()
        near = (each for each in filed if self.touches(each) and not self._is_elsewhere(each))
        return list(dict.fromkeys(each.trip_id for each in (*changed, *near)))

    def touches(self, filed: FiledBooking) -> bool:
        gap = max(self.starts_on - filed.ends_on, filed.starts_on - self.ends_on)
        return gap.days <= 1 and not filed.is_replaced

    def _is_elsewhere(self, filed: FiledBooking) -> bool:
        return bool(self.region and filed.region and self.region != filed.region)

    def page(self, after: str | None, opening: str, others: list[PageRef]) -> NewPage:
        """Adds to the page of the delivery `after` if that still exists, or makes a new one."""
        number = f" [{one_line(self.confirmation or '')}]" if self.confirmation_mark else ""
        parts: list[str | Span] = [f"{opening}{_days(self)}{number}: {self.text}"]
        for other in others:
            parts += [" ", linked("Earlier bookings of this trip are here too.", other.url)]
        blocks = (bullet(*parts),)
        addition = Addition(delivery_id=after, since=ANY_AGE, blocks=blocks) if after else None
        return NewPage(
            database=self.database,
            title=f"✈️ Trip: {one_line(self.destination)}, {self.starts_on:%B %Y}",
            is_title_private=True,
            cells={"doc_type": "Trip"},
            blocks=blocks,
            rather_add=addition,
        )


def _letters(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text)
    return bare("".join(each for each in decomposed if not unicodedata.combining(each)))


def _days(booking: Booking | FiledBooking) -> str:
    first, last = booking.starts_on, booking.ends_on
    return f"{first}" if first == last else f"{first} to {last}"
