"""A data source's columns, and finding a database's data source."""

from datetime import datetime

from pydantic import Field

from notion_fleet.base.links import notion_id
from notion_fleet.base.value import Value
from notion_fleet.notion.api import Json, NotionApi
from notion_fleet.notion.errors import NotionBlocked, NotionRefused
from notion_fleet.notion.layouts import Layout


class Column(Value):
    name: str
    type: str
    options: tuple[str, ...] = ()
    complete: tuple[str, ...] = ()  # These are the options in a status column's Complete group.


class Schema(Value):
    source_id: str
    columns: tuple[Column, ...]
    fetched_at: datetime = Field(repr=False)

    @property
    def title(self) -> Column:
        return next(column for column in self.columns if column.type == "title")


def fetch_schema(
    api: NotionApi, layout: Layout, configured_id: str, known: Schema | None, now: datetime
) -> Schema:
    """A data source that is already in use stays in use when its database gains another."""
    source = known and _get(api, f"data_sources/{known.source_id}")
    source = source or _get(api, f"data_sources/{_only_source(api, layout, configured_id)}")
    if not source or source.get("in_trash"):
        raise NotionBlocked(
            f"Notion cannot find the {layout.title} database ({configured_id}). Check that it is "
            "not in the trash, and share it: ••• → Connections → add this integration."
        )
    return Schema(
        source_id=source["id"],
        columns=tuple(_column(name, each) for name, each in source["properties"].items()),
        fetched_at=now,
    )


def _only_source(api: NotionApi, layout: Layout, configured_id: str) -> str:
    database = _get(api, f"databases/{configured_id}")
    if database is None:
        return configured_id  # It may be a data source's own id.
    match database["data_sources"]:
        case [only]:
            return str(only["id"])
        case sources:
            names = ", ".join(f'"{each["name"]}" ({notion_id(each["id"])})' for each in sources)
            raise NotionBlocked(
                f"The {layout.title} database has {len(sources)} data sources: {names}. Which one "
                f"is meant? Put its id in {layout.variable}, or in fleet.toml as "
                f"databases.{layout.name}."
            )


def _get(api: NotionApi, path: str) -> Json | None:
    try:
        return api.call("GET", path)
    except NotionRefused:
        return None


def _column(name: str, answer: Json) -> Column:
    config = answer.get(answer["type"]) or {}
    options = {option["id"]: option["name"] for option in config.get("options", [])}
    groups = config.get("groups", [])
    # The three status groups have a fixed order, but their names depend on the language.
    named = [group for group in groups if group["name"] == "Complete"] or groups[-1:]
    complete = [options[id_] for group in named for id_ in group["option_ids"] if id_ in options]
    return Column(
        name=name, type=answer["type"], options=tuple(options.values()), complete=tuple(complete)
    )
