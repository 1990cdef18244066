"""The folder that holds an embedded fleet."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from notion_fleet.base.errors import NotSetUp
from notion_fleet_local.embedded.sqlite import SqliteTable

_SECONDS_FOR_THE_LOCK = 1  # A command holds the lock for a moment, to see whether a server runs.


class LastStart(BaseModel):
    """The facts that commands need about the server. It holds no secret."""

    url: str  # This is the address as seen from this machine.
    variables: Mapping[str, str]


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / "fleet.db"

    def open_table(self) -> SqliteTable:
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        return SqliteTable(self.database)

    @contextmanager
    def held(self) -> Iterator[None]:
        """The system releases the lock when its holder dies, so none is ever left behind."""
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        try:
            lock = self._lock().acquire(_SECONDS_FOR_THE_LOCK)
        except Timeout:
            raise NotSetUp(f"A server is already running on {self.path}. Stop it first.") from None
        with lock:
            yield

    def is_served(self) -> bool:
        try:
            with self._lock().acquire(timeout=0.1):
                return False
        except Timeout:
            return True

    def last_start(self) -> LastStart | None:
        file = self.path / "server.json"
        try:
            return LastStart.model_validate_json(file.read_bytes()) if file.exists() else None
        except ValidationError:
            raise NotSetUp(f"{file} is damaged. Start the server, which writes it anew.") from None

    def note_start(self, start: LastStart) -> None:
        file, noted = self.path / "server.json", start.model_dump_json(indent=2).encode()
        # Only if it differs, so that a restart needs no room on the disk for it.
        if not file.exists() or file.read_bytes() != noted:
            draft = file.with_suffix(".new")
            draft.write_bytes(noted)
            draft.replace(file)

    def _lock(self) -> FileLock:
        return FileLock(self.path / "server.lock", mode=0o600)
