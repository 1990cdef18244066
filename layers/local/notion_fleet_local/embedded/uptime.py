"""Noticing when the server could take no reports: it was not running, or could not write."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from notion_fleet.base.store.table import StoreUnavailable
from notion_fleet.monitor.channels.channel import all_channels
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.channels.sending import send_without_store
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.rules.gaps import Gap, with_gap
from notion_fleet.runtime import Invocation, Runtime
from notion_fleet_local.embedded.sqlite import SqliteTable

_SHORTEST_GAP = timedelta(seconds=30)  # A job's own retries bridge a shorter one.
_BETWEEN_CHECKS = timedelta(minutes=6)
_BETWEEN_TRIES = timedelta(seconds=30)
_TOLD_AGAIN_AFTER = timedelta(days=1)
_SECONDS = 20


class Uptime:
    """Call `beat` before the first request, and then every second."""

    def __init__(self, runtime: Runtime, database: SqliteTable, mark: Path) -> None:
        """The time of the file `mark` is that of the last beat. Setting it needs no free space."""
        self._runtime, self._database, self._mark = runtime, database, mark
        self._cause = "it was not running"
        self._tried_at: datetime | None = None
        self._told_at: datetime | None = None
        self._owes_recovery = False
        self._beat_at = datetime.fromtimestamp(mark.stat().st_mtime, UTC) if mark.exists() else None

    def beat(self) -> None:
        now = self._runtime.clock.now()
        if self._database.write_fault:
            with suppress(StoreUnavailable):
                self._database.try_writing()
        if fault := self._database.write_fault:
            self._cause = "it could not write to its disk"
            self._tell_of_fault(fault, now)
            return
        with suppress(StoreUnavailable):  # The next beat tells of it, or tries again.
            if not self._beat_at or now - self._beat_at >= _SHORTEST_GAP:
                invocation = self._runtime.begin(_SECONDS)
                invocation.store.until_committed(lambda: self._record_gap(invocation))
            self._beat_at, self._cause = now, "it was not running"
            self._tell_of_recovery(now)
            with suppress(OSError):
                self._mark.touch(0o600)

    def _record_gap(self, invocation: Invocation) -> None:
        if not (state := invocation.store.get(HealthCheckState.at())):
            return  # The fleet is new.
        if self._beat_at or invocation.now - state.checked_at > _BETWEEN_CHECKS:
            since = self._beat_at or state.checked_at
            gap = Gap(since=since, until=invocation.now, cause=self._cause)
            state.gaps = with_gap(state.gaps, gap)
            invocation.store.commit(state)

    def _tell_of_fault(self, fault: str, now: datetime) -> None:
        if self._owes_recovery and _is_within(self._told_at, _TOLD_AGAIN_AFTER, now):
            return
        news = News(headline="reports cannot be stored", line=f"❌ {fault}")
        if self._send(news, now):
            self._told_at, self._owes_recovery = now, True

    def _tell_of_recovery(self, now: datetime) -> None:
        said = "reports are stored again"
        news = News(headline=said, line=f"✅ The disk works, so {said}.", is_recovery=True)
        if self._owes_recovery and self._send(news, now):
            self._owes_recovery = False

    def _send(self, news: News, now: datetime) -> bool:
        if _is_within(self._tried_at, _BETWEEN_TRIES, now):
            return False
        self._tried_at, invocation = now, self._runtime.begin(_SECONDS)
        self._runtime.log.warning("Alert", extra={"subject": news.headline})
        return send_without_store(all_channels(invocation), Alert.of([news]), invocation.clock)


def _is_within(at: datetime | None, span: timedelta, now: datetime) -> bool:
    return at is not None and abs(now - at) < span
