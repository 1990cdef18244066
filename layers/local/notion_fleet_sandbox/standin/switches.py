"""Behaviour that a test may choose, mostly because Notion's own is not documented."""

from datetime import timedelta

from notion_fleet_sandbox.standin.capabilities import USUAL


class Switches:
    def reset_switches(self) -> None:
        self.latency = 0.0  # seconds really slept in each API call
        self.query_lag = timedelta(0)  # how long queries miss a new page
        self.case_sensitive_filters = True
        self.short_pages = False  # lists stop early, with `has_more`
        self.result_limit = 10_000  # rows of one query before it is cut off as incomplete
        self.incomplete_on_every_page = False  # of such a query, and not only on its last
        self.appends_edit_the_page = True  # if not, only a person's move `last_edited_time`
        self.capabilities = set(USUAL)
