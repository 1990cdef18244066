"""What changed about an agent, so that a problem can name the change that came before it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from notion_fleet.base.value import Value

ChangeKind = Literal["version", "model", "notion_edit", "apply", "pause", "note"]

CHANGES_KEPT = 4
_JUST_BEFORE = timedelta(days=1)
_WITHOUT_ITS_TEXT = {"note": "a note was made", "version": "its version changed"}


class Change(Value):
    at: datetime
    kind: ChangeKind
    text: str
    is_personal: bool = False  # Its text stays out of alerts and work agents' replies.
    next_good_run_at: datetime | None = None

    @property
    def public_text(self) -> str:
        return _WITHOUT_ITS_TEXT[self.kind] if self.is_personal else self.text


def change_before(changes: Sequence[Change], since: datetime) -> Change | None:
    """Gives the last change that is under a day old, or that no good run has followed."""

    def is_just_before(change: Change) -> bool:
        is_untried = (change.next_good_run_at or since) >= since
        return change.at <= since and (is_untried or since - change.at <= _JUST_BEFORE)

    return next(filter(is_just_before, reversed(changes)), None)
