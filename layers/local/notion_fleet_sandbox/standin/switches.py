"""Behaviour that a test may choose, mostly because Notion's own is not documented."""

from datetime import timedelta

from notion_fleet_sandbox.standin.capabilities import USUAL


class Switches:
    def reset_switches(self) -> None:
        self.latency = 0.0  # Each API call really sleeps this many seconds.
        self.query_lag = timedelta(0)  # Queries miss a new page for this long.
        self.case_sensitive_filters = True
        self.short_pages = False  # Lists stop early, with `has_more`.
        self.result_limit = 10_000  # A query is cut off as incomplete after this many rows.
        # Such a query says so on every page, and not only on its last.
        self.incomplete_on_every_page = False
        # If this is false, only a person's appends move `last_edited_time`.
        self.appends_edit_the_page = True
        self.capabilities = set(USUAL)
