"""The agents' routes. Of their filters, only those that the product sends are served."""

from collections.abc import Callable, Iterable
from datetime import datetime
from operator import itemgetter

from notion_fleet_sandbox.standin.context import Context
from notion_fleet_sandbox.standin.errors import Refusal, invalid
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Json

Test = Callable[[Json], bool]

_PAGING = ("filter", "sorts", "start_cursor", "page_size")


def query(context: Context) -> Json:
    context.body.only(*_PAGING, "include_deleted")
    test = _filter(context.body["filter"], {"id": "id", "agent_type": "string"})
    with_deleted = context.body["include_deleted"].boolean(False)
    agents = (each for each in context.agents.by_id.values() if test(each))
    return _page(context, "agent", [a for a in agents if with_deleted or a["status"] != "deleted"])


def query_sessions(context: Context) -> Json:
    context.body.only(*_PAGING)
    test = _filter(context.body["filter"], {"agent_id": "string", "updated_at": "timestamp"})
    # A connection sees only the sessions that it started.
    found = (
        list(filter(test, context.agents.sessions.values())) if context.by_personal_token else []
    )
    found = [each for each in found if each["agent_id"] not in context.agents.read_only]
    for order in reversed(context.body["sorts"].array() if context.body["sorts"].present else []):
        name = order["property"].choice(("created_at", "updated_at"))
        falls = order["direction"].choice(("ascending", "descending")) == "descending"
        found.sort(key=itemgetter(name), reverse=falls)
    return {**_page(context, "session", found), "session": {}}


def update(context: Context, agent_id: Field) -> Json:
    agents = context.agents
    context.body.only("status")
    status, agent = (
        context.body["status"].choice(("active", "disabled")),
        agents.by_id.get(agent_id.id()),
    )
    if agent is None or agent["status"] == "deleted":
        raise Refusal(404, "object_not_found", f"Could not find agent with ID: {agent_id.id()}.")
    if agent["pause_reason"] == "credit_limit":
        raise invalid("An agent that its credit limit paused cannot be changed this way.")
    reason = "disabled_from_api" if status == "disabled" else None
    agents.change(agent["id"], status=status, pause_reason=reason)
    # The reply has the SDK's type for the older route, agents/{id}/status. The product ignores it.
    shown = {key: agent[key] for key in ("status", "pause_reason", "last_edited_time")}
    return {"agent_id": agent["id"], **shown}


def _filter(given: Field, kinds: dict[str, str], depth: int = 0) -> Test:
    if not given.present:
        return lambda _: True
    for word, combine in (("and", all), ("or", any)):
        if given[word].present and depth < 2:
            given.only(word)
            return _combined(combine, [_filter(e, kinds, depth + 1) for e in given[word].array()])
    name = given["property"].choice(kinds)
    given.only("property", kinds[name])
    if kinds[name] == "timestamp":
        given["timestamp"].only("on_or_after")
        since = datetime.fromisoformat(given["timestamp"]["on_or_after"].string())
        return lambda each: datetime.fromisoformat(each[name]) >= since
    given[kinds[name]].only("equals")
    value = given[kinds[name]]["equals"].string()
    return lambda each: bool(each[name] == value)


def _combined(combine: Callable[[Iterable[bool]], bool], tests: list[Test]) -> Test:
    return lambda each: combine(test(each) for test in tests)


def _page(context: Context, kind: str, found: list[Json]) -> Json:
    cursor, ids = context.body["start_cursor"], [each["id"] for each in found]
    if cursor.filled and cursor.string() not in ids:
        raise invalid(f"The start_cursor provided is invalid: {cursor.value}")
    start = ids.index(cursor.value) if cursor.filled else 0
    end = start + context.page_size(context.body["page_size"])
    return {
        "object": "list",
        "type": kind,
        "results": [dict(each) for each in found[start:end]],
        "has_more": end < len(found),
        "next_cursor": ids[end] if end < len(found) else None,
    }
