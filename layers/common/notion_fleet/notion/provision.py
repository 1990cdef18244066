"""Creating a database from its layout. An existing one is never changed."""

from collections.abc import Mapping

from notion_fleet.notion.api import Json, NotionApi
from notion_fleet.notion.blocks import text_json
from notion_fleet.notion.columns import their_option
from notion_fleet.notion.layouts import ColumnLayout, DatabaseName, Layout, WorkspaceNames


def create_database(
    api: NotionApi,
    page_id: str,
    layout: Layout,
    own: WorkspaceNames,
    sources: Mapping[DatabaseName, str],
) -> str:
    body = database_json(page_id, layout, own, sources)
    return str(api.call("POST", "databases", body, repeatable=False)["id"]).replace("-", "")


def databases_under(api: NotionApi, page_id: str) -> dict[str, str]:
    """Gives the ids of the page's databases, by title."""
    found: dict[str, str] = {}
    query: Json = {}
    while True:
        answer = api.call("GET", f"blocks/{page_id}/children", query=query)
        for block in answer["results"]:
            if block["type"] == "child_database":
                found.setdefault(block["child_database"]["title"], block["id"].replace("-", ""))
        if not answer["has_more"]:
            return found
        query["start_cursor"] = answer["next_cursor"]


def connection_name(api: NotionApi) -> str:
    bot = api.call("GET", "users/me")
    return f"{bot.get('name')} in {bot.get('bot', {}).get('workspace_name')}"


def database_json(
    page_id: str, layout: Layout, own: WorkspaceNames, sources: Mapping[DatabaseName, str]
) -> Json:
    """`sources` are the data sources that relations can point to; others are left out."""
    names, options = own.columns.get(layout.name, {}), own.options.get(layout.name, {})
    properties = {
        names.get(role, column.names[0]): {column.type: _config(column, options, sources)}
        for role, column in layout.columns.items()
        if column.to is None or column.to in sources
    }
    return {
        "parent": {"type": "page_id", "page_id": page_id},
        "title": text_json(layout.title),
        "initial_data_source": {"properties": {"Name": {"title": {}}, **properties}},
    }


def _config(
    column: ColumnLayout, own_options: Mapping[str, str], sources: Mapping[DatabaseName, str]
) -> Json:
    if column.to:
        return {"data_source_id": sources[column.to], "single_property": {}}
    if column.type == "select":
        return {"options": [{"name": their_option(o, own_options)} for o in column.options or []]}
    return {}
