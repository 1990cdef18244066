"""A backup's file: gzip, of one JSON line for a header and then one for each item."""

import base64
import gzip
import json
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from notion_fleet.base.errors import InvalidRequest, NotSetUp
from notion_fleet.base.store.dynamodb import from_attributes, to_attributes
from notion_fleet.base.store.record import FORMAT, Item

_VERSION = 1


class Header(BaseModel):
    notion_fleet_backup: int = _VERSION
    taken_at: datetime
    databases: dict[str, str]  # These are set by variables, which the table does not hold.


class _Line(BaseModel):
    """An item as DynamoDB's JSON has it, with binary data in base64."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    pk: dict[Literal["S"], str] = Field(min_length=1)
    sk: dict[Literal["S"], str] = Field(min_length=1)
    format: dict[Literal["N"], int] = Field(min_length=1)
    revision: dict[Literal["S"], str] = Field(min_length=1)
    data: dict[Literal["S", "B"], str] = Field(min_length=1, max_length=1)
    ttl: dict[Literal["N"], int] = Field({}, min_length=1)


def write_backup(path: Path, header: Header, items: Iterable[Item]) -> int:
    """Gives the number of items. An earlier backup there is replaced only by a whole new one."""
    if path.exists() and not (path.is_file() and _is_replaceable(path)):
        raise InvalidRequest(f"{path} exists and is no backup, so it is not replaced.")
    written = -1
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        with draft.open("wb") as file:
            with gzip.open(file, "wt", compresslevel=6, encoding="utf-8") as lines:
                for line in chain([header.model_dump_json()], map(_to_line, items)):
                    lines.write(line + "\n")
                    written += 1
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return written


def read_header(path: Path) -> Header:
    with _lines(path) as lines:
        header = Header.model_validate_json(next(lines, b""))
    if header.notion_fleet_backup > _VERSION:
        raise _too_new(path)
    return header


def read_items(path: Path) -> Iterator[Item]:
    """A file that was cut short or altered shows only at its end."""
    with _lines(path) as lines:
        next(lines)
        for line in lines:
            if _Line.model_validate_json(line).format["N"] > FORMAT:
                raise _too_new(path)
            item = json.loads(line)
            if "B" in item["data"]:
                item["data"]["B"] = base64.b64decode(item["data"]["B"])
            yield from_attributes(item)


def _to_line(item: Item) -> str:
    return json.dumps(to_attributes(item), default=lambda data: base64.b64encode(data).decode())


def _is_replaceable(path: Path) -> bool:
    try:
        return path.stat().st_size == 0 or bool(read_header(path))
    except InvalidRequest:
        return False


def _too_new(path: Path) -> NotSetUp:
    return NotSetUp(f"{path} was written by a newer notion-fleet. Upgrade this one.")


@contextmanager
def _lines(path: Path) -> Iterator[Iterator[bytes]]:
    try:
        with gzip.open(path) as file:
            yield iter(file)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        raise InvalidRequest(f"{path} is no backup of notion-fleet's, or is damaged.") from None
