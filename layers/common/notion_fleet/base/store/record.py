"""A record is one item of the table: a key, a format version, a revision, and JSON."""

import re
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from notion_fleet.base.errors import NotSetUp, TooLarge

FORMAT = 2  # This is the newest that any kind of record has.

# Below this the JSON stays readable in the console. Above, it is packed to stay under 400 KB.
_PACK_FROM_BYTES = 16_000
# A handoff holds its reason twice, too far apart for zlib to notice. xz does, but is slower.
_PACK_HARDER_FROM_BYTES = 250_000
_BRACES = re.compile(r"\{(.+?)\}")
_LARGEST_BYTES = 405_000  # DynamoDB takes 409,600, which includes the key and the other attributes.
_XZ = b"\xfd7zXZ"


class Item(NamedTuple):
    """A record as a table holds it."""

    pk: str
    sk: str
    format: int
    revision: str
    ttl: int | None  # This is in seconds since the epoch.
    data: str | bytes  # This is JSON, or compressed JSON.

    @property
    def json(self) -> str | bytes:
        return self.data if isinstance(self.data, str) else _unpacked(self.data)


class Record(BaseModel):
    """An alias is the name under which a field is stored."""

    model_config = ConfigDict(defer_build=True, serialize_by_alias=True, validate_by_name=True)

    # What the table held when this was read; none for a record that is new.
    revision: str | None = Field(default=None, exclude=True)

    # Its key. A field's name in braces stands for that field's value.
    pk: ClassVar[str]
    sk: ClassVar[str] = "-"
    # A kind keeps its format until its shape changes, so an older function can go on reading it.
    # From format 2 a field that has its default is left out, so those defaults must never change.
    format: ClassVar[int] = 1

    @classmethod
    def at(cls, *values: object) -> "Key[Self]":
        """`values` fill the braces, in order."""
        return _key(cls, *values)

    @classmethod
    def all(cls) -> "Range[Self]":
        return Range(cls, cls.pk)

    @property
    def key(self) -> "Key[Self]":
        return self.at(*[read(self) for read in _key_form(self.pk, self.sk)[-1]])

    @property
    def expires_at(self) -> datetime | None:
        """DynamoDB may delete it after this time. That can take days, so no rule relies on it."""
        return None

    def to_item(self, revision: str) -> Item:
        text = self.model_dump_json(exclude_defaults=self.format > 1)
        encoded = text.encode()
        data = text if len(encoded) < _PACK_FROM_BYTES else _packed(encoded)
        if len(data) > _LARGEST_BYTES:
            raise TooLarge(f"A {type(self).__name__} would not fit the table's 400 KB an item.")
        key, expires_at = self.key, self.expires_at
        ttl = int(expires_at.timestamp()) if expires_at else None
        return Item(key.partition, key.sort, self.format, revision, ttl, data)

    @classmethod
    def from_item(cls, item: Item) -> Self:
        if item.format > FORMAT:
            raise NotSetUp("The table was written by a newer notion-fleet. Upgrade this one.")
        record = cls.model_validate_json(item.json)
        record.revision = item.revision
        return record


R = TypeVar("R", bound=Record)
R_co = TypeVar("R_co", bound=Record, covariant=True)


@dataclass(frozen=True)
class Key(Generic[R_co]):
    model: type[R_co]
    partition: str
    sort: str = "-"


@dataclass(frozen=True)
class Range(Generic[R_co]):
    """The records of a partition, optionally from or before a sort key."""

    model: type[R_co]
    partition: str
    since: str | None = None
    before: str | None = None


@dataclass(frozen=True)
class Found:
    """The answer to a read of several keys."""

    items: Mapping[tuple[str, str], Item]

    def __getitem__(self, key: Key[R]) -> R | None:
        item = self.item(key)
        return key.model.from_item(item) if item else None

    def item(self, key: Key[Record]) -> Item | None:
        return self.items.get((key.partition, key.sort))


def _packed(data: bytes) -> bytes:
    packed = zlib.compress(data)
    if len(packed) < _PACK_HARDER_FROM_BYTES:
        return packed
    import lzma  # It is rarely needed, and some builds of Python lack it.

    return lzma.compress(data, preset=1)


def _unpacked(packed: bytes) -> bytes:
    if not packed.startswith(_XZ):
        return zlib.decompress(packed)
    import lzma

    return lzma.decompress(packed)


@lru_cache(maxsize=1024, typed=True)  # A request asks for the same few keys again and again.
def _key(model: type[Record], *values: object) -> Key[Any]:
    pk, sk, in_pk, _ = _key_form(model.pk, model.sk)
    parts = [_key_part(value) for value in values]
    return Key(model, pk.format(*parts), sk.format(*parts[in_pk:]))


@cache
def _key_form(pk: str, sk: str) -> tuple[str, str, int, list[Callable[[Record], object]]]:
    """Gives two format strings, how many values the first takes, and a reader for each value."""
    readers: list[Callable[[Record], object]] = [attrgetter(n) for n in _BRACES.findall(pk + sk)]
    return _BRACES.sub("{}", pk), _BRACES.sub("{}", sk), pk.count("{"), readers


def _key_part(value: object) -> str:
    return (
        sortable(value) if isinstance(value, datetime) else "all" if value is None else str(value)
    )


def sortable(instant: datetime) -> str:
    return instant.astimezone(UTC).isoformat(timespec="microseconds").removesuffix("+00:00")
