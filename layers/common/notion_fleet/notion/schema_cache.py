"""Schemas as JSON, by the id that the operator configured."""

from contextlib import suppress
from dataclasses import dataclass

from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Conflict, Store, StoreUnavailable


class CachedSchema(Record):
    pk, sk = "SCHEMAS", "{configured_id}"
    configured_id: str
    json_text: str


@dataclass(frozen=True)
class SchemaCache:
    """Keeps schemas in memory for this container, and in the table for the next cold start."""

    store: Store
    memory: dict[str, str]

    def get(self, configured_id: str) -> str | None:
        if configured_id not in self.memory and (
            stored := self.store.get(CachedSchema.at(configured_id))
        ):
            self.memory[configured_id] = stored.json_text
        return self.memory.get(configured_id)

    def put(self, configured_id: str, schema: str) -> None:
        self.memory[configured_id] = schema
        with suppress(Conflict, StoreUnavailable):  # The record is only a cache.
            stored = self.store.get(CachedSchema.at(configured_id))
            revision = stored.revision if stored else None
            self.store.commit(
                CachedSchema(configured_id=configured_id, json_text=schema, revision=revision)
            )
