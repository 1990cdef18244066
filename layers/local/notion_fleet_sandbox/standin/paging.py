"""Query cursors.

A query fixes the order of its rows once, and a cursor is a place in that order. So a row
edited or trashed between result pages never makes another repeat or go missing.
"""

from typing import NamedTuple

from notion_fleet_sandbox.standin.errors import invalid
from notion_fleet_sandbox.standin.model import DataSource, Page

_CURSORS_KEPT = 4096


class Place(NamedTuple):
    source: DataSource
    rows: list[Page]
    offset: int = 0
    delivered: int = 0


class Cursors:
    def __init__(self) -> None:
        self._places: dict[str, Place] = {}

    def keep(self, cursor: str, place: Place) -> None:
        self._places[cursor] = place
        if len(self._places) > _CURSORS_KEPT:
            del self._places[next(iter(self._places))]

    def resume(self, cursor: str, source: DataSource) -> Place:
        place = self._places.get(cursor)
        if place is None or place.source is not source:
            raise invalid(f"The start_cursor provided is invalid: {cursor}")
        return place
