"""Which handler answers which method and path, and the capability that it takes."""

from collections.abc import Callable
from functools import partial

from notion_fleet_sandbox.standin.capabilities import Capability, mentions_a_user, require
from notion_fleet_sandbox.standin.context import Context
from notion_fleet_sandbox.standin.errors import Refusal
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Json
from notion_fleet_sandbox.standin.routes import (
    agents,
    blocks,
    comments,
    databases,
    pages,
    queries,
    users,
)

_ROUTES_WITHOUT_ID: dict[str, tuple[Callable[[Context], Json], Capability | None]] = {
    "POST pages": (pages.create, Capability.INSERT),
    "POST databases": (databases.create, Capability.INSERT),
    "POST data_sources": (databases.create_source, Capability.INSERT),
    "POST comments": (comments.create, Capability.INSERT_COMMENTS),
    "GET comments": (comments.list_all, Capability.READ_COMMENTS),
    "POST agents/query": (agents.query, None),
    "POST sessions/query": (agents.query_sessions, None),
    "GET users/me": (users.me, None),
}
_ROUTES_WITH_ID: dict[str, tuple[Callable[[Context, Field], Json], Capability | None]] = {
    "PATCH agents/{id}": (agents.update, None),
    "GET pages/{id}": (pages.retrieve, Capability.READ),
    "PATCH pages/{id}": (pages.update, Capability.UPDATE),
    "POST pages/{id}/move": (pages.move, Capability.UPDATE),
    "GET blocks/{id}": (blocks.retrieve, Capability.READ),
    "PATCH blocks/{id}": (blocks.update, Capability.UPDATE),
    "DELETE blocks/{id}": (blocks.delete, Capability.UPDATE),
    "GET blocks/{id}/children": (blocks.list_children, Capability.READ),
    "PATCH blocks/{id}/children": (blocks.append_children, Capability.INSERT),
    "GET databases/{id}": (databases.retrieve, Capability.READ),
    "GET data_sources/{id}": (databases.retrieve_source, Capability.READ),
    "PATCH data_sources/{id}": (databases.update_source, Capability.UPDATE),
    "POST data_sources/{id}/query": (queries.query, Capability.READ),
    "GET users/{id}": (users.retrieve, Capability.USERS),
}


def dispatch(method: str, path: str, context: Context) -> Json:
    handler, needed = _route(method, path, context)
    granted = context.capabilities
    if needed:
        require(needed, granted)
    if Capability.USERS not in granted and mentions_a_user(context.body.value):
        require(Capability.USERS, granted)
    answer = handler()
    if answer.get("object") == "page" and Capability.READ not in granted:
        return {"object": "page", "id": answer["id"]}
    return answer


def _route(
    method: str, path: str, context: Context
) -> tuple[Callable[[], Json], Capability | None]:
    if route := _ROUTES_WITHOUT_ID.get(f"{method} {path}"):
        return partial(route[0], context), route[1]
    collection, _, rest = path.partition("/")
    node_id, slash, action = rest.partition("/")
    with_id = _ROUTES_WITH_ID.get(f"{method} {collection}/{{id}}{slash}{action}")
    if not (with_id and node_id):
        raise Refusal(400, "invalid_request_url", "Invalid request URL.")
    id_field = Field(node_id, f"path.{collection.removesuffix('s')}_id")
    return partial(with_id[0], context, id_field), with_id[1]
