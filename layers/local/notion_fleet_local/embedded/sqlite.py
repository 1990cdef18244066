"""The table in one SQLite file, which several processes may share."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from notion_fleet.base.batches import batches
from notion_fleet.base.errors import NotSetUp
from notion_fleet.base.store.record import Item, Key, Range, Record
from notion_fleet.base.store.table import Change, Conflict, StoreUnavailable

_Row = tuple[Any, ...]

_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS items (
    pk TEXT NOT NULL,
    sk TEXT NOT NULL,
    format INTEGER NOT NULL,
    revision TEXT NOT NULL,
    ttl INTEGER,
    data NOT NULL,  -- JSON as text, or packed as a blob
    PRIMARY KEY (pk, sk)
);
CREATE INDEX IF NOT EXISTS expiring ON items (ttl) WHERE ttl IS NOT NULL;
PRAGMA user_version = {_VERSION};
COMMIT;
"""
_PUT = """
INSERT INTO items VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (pk, sk) DO UPDATE
SET format = excluded.format, revision = excluded.revision, ttl = excluded.ttl, data = excluded.data
"""
# A whole conditional write is one statement: each call into SQLite hands the GIL to another thread.
_CHANGES = """
CREATE TEMP VIEW changes (read, pk, sk, format, revision, ttl, data) AS SELECT 0, 0, 0, 0, 0, 0, 0;
CREATE TEMP TRIGGER change INSTEAD OF INSERT ON changes BEGIN
    SELECT RAISE(ABORT, 'conflict')
    FROM (SELECT (SELECT revision FROM items WHERE pk = new.pk AND sk = new.sk) AS held)
    WHERE held IS NOT new.read AND coalesce(held, new.revision) IS NOT NULL;
    DELETE FROM items WHERE new.revision IS NULL AND pk = new.pk AND sk = new.sk;
    INSERT INTO items SELECT new.pk, new.sk, new.format, new.revision, new.ttl, new.data
    WHERE new.revision IS NOT NULL ON CONFLICT (pk, sk) DO UPDATE
    SET format = new.format, revision = new.revision, ttl = new.ttl, data = new.data;
END;
"""
_CLEAN = "DELETE FROM items WHERE rowid IN (SELECT rowid FROM items WHERE ttl < ? LIMIT ?)"
_GET = "SELECT * FROM items WHERE pk = ? AND sk = ?"
_GET_MANY = "SELECT items.* FROM (VALUES {}) CROSS JOIN items ON pk = column1 AND sk = column2"
_ROWS_A_PAGE = 200
_ROWS_A_CLEANING = 500  # With this limit, no request waits long behind a cleaning.
_SECONDS_FOR_ANOTHER_PROCESS = 10
_PROBE = Item("PROBE#disk", "-", 1, "probe", 0, "{}".ljust(400_000))  # No item is larger.
_DISK_FAULTS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)
_ADVICE = {
    sqlite3.SQLITE_FULL: "The fleet's disk is full. Send this again once there is room.",
    sqlite3.SQLITE_IOERR: "The fleet's disk is full or failing. Send this again once it is mended.",
    sqlite3.SQLITE_BUSY: "The fleet's database is busy. It is safe to send this again.",
}


class Occupied(Exception):
    """Another thread or process is writing, and the caller would not wait."""


class SqliteTable:
    """Threads share one connection to write and one to read, so no read waits for a sync."""

    def __init__(self, path: Path, *, is_temporary: bool = False) -> None:
        self.path, self._is_temporary = path, is_temporary
        self._writing, self._reading = threading.RLock(), threading.Lock()
        self._thread_in_transaction: int | None = None
        self._when_durable: list[Callable[[], None]] = []
        self.on_written: Callable[[Sequence[Change]], None] = lambda changes: None
        self.write_fault: str | None = None  # It stays until `try_writing` succeeds.
        if not path.exists():  # Opening a file that exists would drop this process's locks on it.
            path.touch(0o600)
        with _explained():
            self._writer = self._connect()
            self._execute_when_free("PRAGMA journal_mode = WAL")
            [(version,)] = self._writer.execute("PRAGMA user_version")
            if version > _VERSION:
                raise NotSetUp(f"{path} was written by a newer notion-fleet. Upgrade this one.")
            if version < _VERSION:
                self._writer.executescript(_SCHEMA)
            # Another process may have made the table since this one first read the schema.
            self._writer.execute("SELECT 1 FROM items LIMIT 1").fetchall()
            self._writer.executescript(_CHANGES)
            self._writer.execute("PRAGMA busy_timeout = 1")  # _execute_when_free does the waiting.
            self._reader = self._connect()

    def close(self) -> None:
        with self._writing, self._reading:
            self._reader.close()
            self._writer.close()

    def get(self, key: Key[Record]) -> Item | None:
        rows = self._read(_GET, (key.partition, key.sort))
        return Item(*rows[0]) if rows else None

    def get_many(self, keys: Iterable[Key[Record]]) -> Iterable[Item]:
        for batch in batches(keys, _ROWS_A_PAGE):
            wanted = ", ".join(["(?, ?)"] * len(batch))
            values = tuple(part for key in batch for part in (key.partition, key.sort))
            yield from map(Item._make, self._read(_GET_MANY.format(wanted), values))

    def query(
        self, span: Range[Record], newest_first: bool, page_size: int | None
    ) -> Iterator[Item]:
        """Reads page by page, since an open reader would keep the log from being emptied."""
        lower, upper = ("sk >= ?", span.since), ("sk < ?", span.before)
        order, limit = "DESC" if newest_first else "ASC", page_size or _ROWS_A_PAGE
        while True:
            bounds = {test: value for test, value in (lower, upper) if value}
            where = " AND ".join(["pk = ?", *bounds])
            rows = self._read(
                f"SELECT * FROM items WHERE {where} ORDER BY sk {order} LIMIT ?",
                (span.partition, *bounds.values(), limit),
            )
            yield from map(Item._make, rows)
            if len(rows) < limit:
                return
            if newest_first:
                upper = ("sk < ?", rows[-1][1])
            else:
                lower = ("sk > ?", rows[-1][1])

    def write(self, changes: Sequence[Change], revision: str) -> None:
        rows = ", ".join(["(?, ?, ?, ?, ?, ?, ?)"] * len(changes))
        values = [value for change in changes for value in _change_row(change)]
        with self._writing, self._noting_faults():
            if self._thread_in_transaction and not self._writer.in_transaction:
                # SQLite has rolled the transaction back, and would commit this write alone.
                raise StoreUnavailable
            try:
                self._execute_when_free(f"INSERT INTO changes VALUES {rows}", values)
            except sqlite3.IntegrityError:
                raise Conflict from None
        self.when_durable(lambda: self.on_written(changes))

    def when_durable(self, action: Callable[[], None]) -> None:
        """Does it once this thread's writes are on the disk, and never if they are rolled back."""
        if self._thread_in_transaction == threading.get_ident():
            self._when_durable.append(action)
        else:
            action()

    def try_writing(self) -> None:
        self.load([_PROBE])
        with self.transaction():
            self._writer.execute("DELETE FROM items WHERE pk = ?", (_PROBE.pk,))
        self.write_fault = None

    @contextmanager
    def transaction(self, *, may_wait: bool = True) -> Iterator[None]:
        """What this thread writes inside is kept, and seen by others, only if it ends cleanly."""
        if not self._writing.acquire(blocking=may_wait):
            raise Occupied
        try:
            with self._noting_faults(), self._writer:  # The connection rolls back on an error.
                self._execute_when_free("BEGIN IMMEDIATE", may_wait=may_wait)
                self._thread_in_transaction = threading.get_ident()
                self._when_durable = actions = list[Callable[[], None]]()
                try:
                    yield
                finally:
                    self._thread_in_transaction = None
                self._writer.execute("COMMIT")  # This fails if SQLite has rolled it back.
        finally:
            self._writing.release()
        for action in actions:
            action()

    def snapshot(self) -> Iterator[Item]:
        with _explained(), closing(self._connect()) as reader:
            yield from map(Item._make, reader.execute("SELECT * FROM items"))

    def load(self, items: Iterable[Item]) -> None:
        with self.transaction():
            self._writer.executemany(_PUT, items)

    def clean(self, now: datetime) -> None:
        """Deletes what has expired."""
        deleted = _ROWS_A_CLEANING
        while deleted == _ROWS_A_CLEANING:
            with self.transaction():
                cleaning = self._writer.execute(_CLEAN, (int(now.timestamp()), _ROWS_A_CLEANING))
            deleted = cleaning.rowcount

    def clear(self) -> None:
        with self.transaction():
            self._writer.execute("DELETE FROM items")

    def damage(self) -> str | None:
        """Gives the first fault that SQLite finds in the file."""
        with _explained(), closing(self._connect()) as reader:
            [(verdict,)] = reader.execute("PRAGMA quick_check(1)")
        return None if verdict == "ok" else str(verdict)

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if _primary_code(error) in _DISK_FAULTS:
                self.write_fault = (
                    f"The fleet's disk is full or failing ({error}). Reports are refused "
                    "and agents are not watched until it is mended."
                )
            raise _unavailable(error) from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, _SECONDS_FOR_ANOTHER_PROCESS, isolation_level=None, check_same_thread=False
        )
        connection.execute(f"PRAGMA synchronous = {'OFF' if self._is_temporary else 'FULL'}")
        connection.execute("PRAGMA temp_store = MEMORY")  # SQLite then writes no other file.
        # On macOS a plain sync stops short of the disk.
        connection.execute("PRAGMA fullfsync = ON")
        return connection

    def _execute_when_free(
        self, statement: str, values: Sequence[Any] = (), *, may_wait: bool = True
    ) -> None:
        """SQLite's own wait tries ten times a second, and misses a busy server's short gaps."""
        ends = time.monotonic() + _SECONDS_FOR_ANOTHER_PROCESS
        while True:
            try:
                self._writer.execute(statement, values)
                return
            except sqlite3.OperationalError as error:
                if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > ends:
                    raise
                if not may_wait:
                    raise Occupied from None

    def _read(self, statement: str, values: _Row) -> list[_Row]:
        try:
            if self._thread_in_transaction == threading.get_ident():
                return self._writer.execute(statement, values).fetchall()
            with self._reading:
                return self._reader.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise _unavailable(error) from error


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise _unavailable(error) from error


def _unavailable(error: sqlite3.DatabaseError) -> StoreUnavailable:
    otherwise = f"The fleet's database cannot be used: {error}."
    return StoreUnavailable(_ADVICE.get(_primary_code(error), otherwise))


def _primary_code(error: sqlite3.DatabaseError) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _change_row(change: Change) -> _Row:
    freed = (change.key.partition, change.key.sort, None, None, None, None)
    return change.read, *(change.item or freed)
