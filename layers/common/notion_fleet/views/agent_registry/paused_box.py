"""The Paused checkbox. A person's change to it is a command; otherwise it shows how things are."""

from collections.abc import Mapping
from contextlib import suppress

from notion_fleet.base.store.table import Conflict
from notion_fleet.monitor.runs.pausing import end_pauses, pause
from notion_fleet.monitor.runs.rules.summary import Pause
from notion_fleet.monitor.steps import HealthCheck
from notion_fleet.notion.database import Database
from notion_fleet.notion.rows import IsSet
from notion_fleet.views.agent_registry.records import RegistryRow

PAUSED = "paused"


def obey_boxes(check: HealthCheck, database: Database, rows: Mapping[str, RegistryRow]) -> None:
    """Pauses or resumes as the boxes say. It makes one query, unless a box has changed."""
    invocation, has_changed = check.invocation, False
    listed = database.rows(IsSet(PAUSED), roles=[PAUSED])
    ticked = {row.page.id for row in listed if row.checked(PAUSED)}
    for health in check.everyone.healths:
        row = rows[health.agent.id]
        is_as_known = (row.page_id in ticked) == row.is_ticked and not row.is_unsure
        if health.fault or not row.page_id or is_as_known:
            continue
        # A query may lag behind our own write, and leaves out a row that is in the trash.
        page = database.row(row.page_id)
        if page is None or page.is_hidden:
            row.lose_page()
            continue
        if row.is_unsure:  # We may have changed the box ourselves, so it is not a command.
            row.is_ticked, row.is_unsure = page.checked(PAUSED), False
            with suppress(Conflict):  # A second check at the same moment has recorded the same.
                invocation.store.commit(row)
            continue
        if page.cells.get(PAUSED) in (None, row.is_ticked):
            continue
        row.is_ticked, has_changed = not row.is_ticked, True
        try:
            if row.is_ticked == bool(health.summary.pause_at(invocation.now)):
                invocation.store.commit(row)
            elif row.is_ticked:
                reason = "Ticked in the Agent Registry"
                asked = Pause(since=invocation.now, until=None, by="operator", reason=reason)
                pause(invocation, health.agent, asked, row)
            else:
                end_pauses(invocation, health.agent, lambda each: each.covers(invocation.now), row)
        except Conflict:  # The next check must find the box as it is, so nothing may overwrite it.
            row.is_ticked = not row.is_ticked
    if has_changed:
        check.refresh_overview()
