"""The Agent Registry database in Notion: a row an agent, written only when it has changed.

New rows go through the outbox. A change to a row is sent directly, since the next health check
works it out again, and a queued one would only be out of date.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache

from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import fingerprint, fold
from notion_fleet.monitor.runs.history import pages_by_run
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.steps import HealthCheck, Phase, Step
from notion_fleet.notion.columns import TITLE
from notion_fleet.notion.database import Database
from notion_fleet.notion.errors import NotionRefused
from notion_fleet.notion.rows import Cells
from notion_fleet.outbox.delivery import send
from notion_fleet.outbox.rules import NewPage
from notion_fleet.runtime import Invocation
from notion_fleet.views.agent_registry.paused_box import PAUSED, obey_boxes
from notion_fleet.views.agent_registry.records import RegistryRow

_SECONDS = 45
_RETIRED = "retired"


def run(check: HealthCheck) -> None:
    if check.invocation.notion.has("agent_registry"):
        with check.using("agent_registry"):
            _update_rows(check, check.invocation.with_notion_for(_SECONDS))


def _update_rows(check: HealthCheck, invocation: Invocation) -> None:
    """A row that Notion refuses holds up no other, and is raised at the end."""
    database = invocation.notion.database("agent_registry")
    stored = {row.agent_id: row for row in invocation.store.query(RegistryRow.all())}
    _mark_retired(invocation, database, stored)
    rows = _own_rows(invocation, stored, database.configured_id)
    if has_box := database.has_checkbox(PAUSED):
        obey_boxes(check, database, rows)
    healths = check.everyone.healths
    pages = pages_by_run(invocation.store, (health.summary.latest for health in healths))

    @cache
    def already_there() -> dict[str, str]:
        return {fold(row.title): row.page.id for row in database.rows()}

    refusal = None
    for health in healths:
        agent, run = health.agent, health.summary.latest
        page = pages.get(run.id) if run else None
        cells = _cells(invocation, health, page.url if page else None)
        shown = fingerprint(agent.name, cells)
        row = rows[agent.id]
        is_paused = has_box and health.summary.pause_at(invocation.now) is not None
        row.is_ticked &= has_box
        if row.shown == shown and row.is_ticked == is_paused:
            continue
        # Only if it differs, or a tick made just now would be undone. A new row gets it next time.
        box = {PAUSED: is_paused} if has_box and row.is_ticked != is_paused else {}
        row.page_id = row.page_id or already_there().get(fold(agent.name))
        if row.page_id:
            try:
                _change(invocation, database, row, {TITLE: agent.name, **cells, **box}, shown)
            except NotionRefused as error:
                refusal = error
                continue
        if row.page_id is None:
            _create(
                invocation,
                row,
                NewPage(database="agent_registry", title=agent.name, cells=cells),
                shown,
            )
        with suppress(Conflict):  # A second check at the same moment has recorded the same.
            invocation.store.commit(row)
        if row.page_id is None:
            break  # This row waits in the outbox, and the rest would only join it.
    if refusal:
        raise refusal


def _mark_retired(
    invocation: Invocation, database: Database, stored: Mapping[str, RegistryRow]
) -> None:
    for row in stored.values():
        is_here = row.page_id and row.database_id == database.configured_id
        if is_here and row.shown != _RETIRED and not invocation.fleet.by_id(row.agent_id):
            cells: Cells = {"state": _RETIRED, "next_due": None, "blocked_by": ""}
            with suppress(Conflict, NotionRefused):  # Its row matters less than the others.
                _change(invocation, database, row, cells, _RETIRED)
                invocation.store.commit(row)


def _own_rows(
    invocation: Invocation, stored: Mapping[str, RegistryRow], database_id: str
) -> dict[str, RegistryRow]:
    """Gives a row for each agent. What is known of another database's rows does not count."""
    rows = {
        a.id: stored.get(a.id) or RegistryRow(agent_id=a.id, database_id="")
        for a in invocation.fleet.agents
    }
    for row in (row for row in rows.values() if row.database_id != database_id):
        row.database_id, row.page_id, row.shown, row.is_ticked = database_id, None, "", False
    return rows


def _change(
    invocation: Invocation, database: Database, row: RegistryRow, cells: Cells, shown: str
) -> None:
    assert row.page_id
    if PAUSED in cells:
        row.is_unsure = True
        try:
            invocation.store.commit(row)
        except Conflict:  # A second check at the same moment is writing it.
            return
    if database.update_unless_gone(row.page_id, cells):
        row.shown, row.is_unsure = shown, False
        row.is_ticked = bool(cells.get(PAUSED, row.is_ticked))
    else:
        row.lose_page()


def _create(invocation: Invocation, row: RegistryRow, page: NewPage, shown: str) -> None:
    delivery_id = fingerprint("registry", row.database_id, row.agent_id, row.generation)
    outcome = send(invocation, delivery_id, page, None)
    if outcome.receipt and outcome.page:
        row.page_id = outcome.page.id
        # A row that an earlier check queued says what was true then.
        is_ours = outcome.receipt.page_since >= invocation.now
        row.shown = shown if is_ours else ""


def _cells(invocation: Invocation, health: Health, digest_url: str | None) -> Cells:
    def local(instant: datetime | None) -> str | None:
        return (
            instant.astimezone(invocation.fleet.tz).isoformat(timespec="seconds")
            if instant
            else None
        )

    summary = health.summary
    return {
        "state": health.state,
        "last_run": local(summary.latest.arrived_at if summary.latest else None),
        "last_success": local(summary.last_success_at),
        "next_due": local(health.next_due_at),
        "failures": health.failures,
        "blocked_by": ", ".join(health.blocked_by),
        "last_digest": digest_url,
    }


STEPS = [Step(Phase.SYNC, "agent registry", run)]
