"""The shared Lambda layer: everything that the deployed functions run."""

from notion_fleet.base import cold_start

cold_start.begin()  # before any library is imported; making the Runtime ends it
