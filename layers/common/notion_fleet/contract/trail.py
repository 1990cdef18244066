"""What a capability tells trace-item. Its `trail.py` declares `steps(invocation, item)`."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from notion_fleet.base.text import fingerprint, fold

KEPT = timedelta(days=100)

StepKind = Literal[
    "routed",
    "reply_due",
    "claimed",
    "released",
    "handed_over",
    "seen",
    "done",
    "reviewed",
    "answered",
    "resolved",
    "filed",
    "replied",
    "closed",
]

_SHORTEST_WORD = 12  # A shorter word or number turns up in a text by chance.


@dataclass(frozen=True)
class Step:
    kind: StepKind
    at: datetime
    agent_id: str
    text: str
    url: str | None = None
    delivery_id: str | None = None  # With no url, the link is to this delivery's page.


@dataclass(frozen=True)
class Item:
    """A mail, an event or anything else that agents name by a key."""

    key: str

    @property
    def plain(self) -> str:
        """A header has an id in angle brackets, and an API has it without."""
        return self.key.strip().strip("<>")

    @property
    def mark(self) -> str:
        """A key in words is matched loosely. An id is not, since ids can differ in case."""
        return fingerprint("item", fold(self.plain) if " " in self.plain else self.plain)

    def is_named_in(self, text: str) -> bool:
        key = self.plain
        is_common = len(key) < _SHORTEST_WORD and (key.isalpha() or key.isdigit())
        before = r"\b(?i:item) <?" if is_common else r"(?<![\w@.-])"
        pattern = rf"{before}{re.escape(key)}(?![\w@-]|\.\w)"
        return bool(key and re.search(pattern, text, re.IGNORECASE if " " in key else 0))
