"""Keeps the Reviews database and the review queue in step."""

from contextlib import suppress
from datetime import timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.monitor.steps import HealthCheck, Phase, Step
from notion_fleet.reviews.rows import reading, writing
from notion_fleet.reviews.rows.records import ReviewSweep
from notion_fleet.reviews.rows.review_rows import ReviewRows

_SECONDS = 35
_AFTER_A_RESTORE = timedelta(days=1)  # By then, digests since the backup have been read again.


def run(check: HealthCheck) -> None:
    if not check.invocation.notion.has("reviews"):
        return
    invocation = check.invocation.with_notion_for(_SECONDS)
    read_until = check.last_check.read_until
    # On a conflict, a second check at the same moment is doing the same.
    with check.using("reviews"), suppress(Conflict):
        rows = ReviewRows.read(invocation)
        if "reviews" not in read_until and not (rows.items or rows.open):
            return  # The database has never had a row.
        if (restore := check.last_check.restore) and invocation.now < restore.at + _AFTER_A_RESTORE:
            reading.take_over(rows, restore)
        sweep = invocation.store.get(ReviewSweep.at()) or ReviewSweep()
        sought = reading.next_to_seek(rows, sweep)
        listed = reading.query(rows, read_until.get("reviews"), sought)
        if reading.take_ticks(rows, listed):
            read_until["reviews"] = invocation.now
        reading.take_deletions(rows, sweep, sought, listed)
        writing.write(rows)


STEPS = [Step(Phase.SYNC, "review rows", run)]
