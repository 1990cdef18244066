"""The stand-in itself: a loopback application, and the controls a test has over it."""

import json
import threading
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from notion_fleet_local.loopback import HttpRequest, HttpResponse
from notion_fleet_sandbox.standin import editor, viewer, wire
from notion_fleet_sandbox.standin.agents import Agents
from notion_fleet_sandbox.standin.calls import Call
from notion_fleet_sandbox.standin.capabilities import Capability
from notion_fleet_sandbox.standin.context import Context, Version
from notion_fleet_sandbox.standin.errors import Refusal
from notion_fleet_sandbox.standin.faults import Fault, Injection, Injections, Outcome, suffer
from notion_fleet_sandbox.standin.fields import Field, decode_body
from notion_fleet_sandbox.standin.model import Database, Json, Node, Page, Stamp
from notion_fleet_sandbox.standin.rate_limit import RateLimit
from notion_fleet_sandbox.standin.render import render_block, render_page
from notion_fleet_sandbox.standin.router import dispatch
from notion_fleet_sandbox.standin.switches import Switches
from notion_fleet_sandbox.standin.workspace import N, Workspace

__all__ = ["Call", "Refusal", "StandIn"]

_OWN_VERSION = Version.DATA_SOURCES  # In this version, queries show every property.


class StandIn(Switches):
    """Notion's API under /v1/, and pages for a browser beside it. Safe across threads."""

    def __init__(
        self,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
        token: str = "stand-in-token",
        seed: int = 0,
    ) -> None:
        self.calls: list[Call] = []
        self._now = now
        self._first_token = token
        self._seed = seed
        self._injections = Injections()
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        """Become as new: same seed, so the root page and the person keep their ids."""
        with self._lock:
            self._workspace = Workspace(self._seed, self._now())
            self.token, self.personal_token = self._first_token, f"{self._first_token}-personal"
            self.agents = Agents(self._now)
            self.calls.clear()
            self.rate_limit: RateLimit | None = None
            self.heal()
            self.reset_switches()

    @property
    def root_page_id(self) -> str:
        """Gives a shared page under which databases can be created."""
        return self._workspace.root.id

    @property
    def person_id(self) -> str:
        """Gives the one user besides the bot."""
        return self._workspace.person.id

    def inject(
        self, fault: Fault, times: int | None = 1, when: Callable[[Call], bool] = lambda call: True
    ) -> None:
        """Fail the next `times` matching calls, or with None all of them until `heal`."""
        self._injections.add(Injection(fault, times, when))

    def heal(self) -> None:
        self._injections.clear()

    def share(self, page_or_database_id: str) -> None:
        self._node(Node, page_or_database_id).shared = True

    def unshare(self, page_or_database_id: str) -> None:
        self._node(Node, page_or_database_id).shared = False

    def move(self, page_id: str, database_id: str) -> Json:
        """A person drags a page into a database, shared or not."""
        database = self._node(Database, database_id)
        was_shared, database.shared = database.shared, True
        body = {"parent": {"data_source_id": database.sources[0].id}}
        try:
            return self.request("POST", f"pages/{page_id}/move", body, by_person=True)
        finally:
            database.shared = was_shared

    def make_wiki(self, database_id: str, holding: str) -> None:
        """Makes it a wiki, whose queries also return the data source of the database `holding`."""
        wiki, inner = self._node(Database, database_id), self._node(Database, holding)
        wiki.sources[0].nested += inner.sources

    def leave_uncomputed(self, page_id: str, column: str) -> None:
        """This row's formula or rollup is `unsupported`, as when it reaches too many pages."""
        page = self._node(Page, page_id)
        (found,) = (each for each in page.columns if each.name == column and each.definition)
        page.uncomputed.add(found.id)

    def rows(self, database_id: str) -> list[Json]:
        """Gives the rows that are not in the trash, oldest first, shared or not."""
        with self._lock:
            rows = self._node(Database, database_id).rows()
            return [render_page(row, row.columns, _OWN_VERSION) for row in rows]

    def blocks(self, page_id: str) -> list[Json]:
        """Gives all the top-level blocks of a page, shared or not."""
        with self._lock:
            children = self._node(Node, page_id).visible_children()
            return [render_block(child, _OWN_VERSION) for child in children]

    def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        query: Mapping[str, Any] | None = None,
        *,
        by_person: bool = False,
        at: datetime | None = None,
    ) -> Json:
        """Call the API in process: unrecorded, never faulted, never lagging. Raises `Refusal`."""
        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        parameters = {
            key: [str(item) for item in (value if isinstance(value, list | tuple) else [value])]
            for key, value in (query or {}).items()
            if value is not None
        }
        call = Call(
            method.upper(), path, decode_body(text.encode(errors="surrogatepass")), parameters
        )
        return self._perform(
            call, _OWN_VERSION, timedelta(0), set(Capability), by_person=by_person, at=at
        )

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path.startswith(wire.API_PREFIX):
            if request.method == "POST":
                return editor.save(request, partial(self.request, by_person=True))
            with self._lock:
                return viewer.show(request, self._workspace)
        time.sleep(self.latency)
        return wire.respond(self._serve(request))

    def _serve(self, request: HttpRequest) -> Outcome:
        call = wire.read_call(request)

        def perform() -> Json:
            is_personal = wire.read_token(request, self.token, self.personal_token) != self.token
            version = wire.read_version(request)
            if call.body is None:
                # This raises if the body was unreadable, and not merely absent.
                decode_body(request.body)
            return self._perform(
                call, version, self.query_lag, self.capabilities, by_personal_token=is_personal
            )

        with self._lock:
            limited = self.rate_limit.refusal(self._now()) if self.rate_limit else None
        fault = None if limited else self._injections.take(call)
        try:
            outcome = limited or (suffer(fault, perform) if fault else Outcome(200, perform()))
        except Refusal as refusal:
            # A fault that strikes after saving must not hide that the request was wrong.
            outcome, fault = Outcome.refused(refusal), None
        message = (outcome.body or {}).get("message", "")
        self.calls.append(
            replace(call, status=outcome.status, message=message, injected=bool(fault))
        )
        return outcome

    def _perform(
        self,
        call: Call,
        version: Version,
        query_lag: timedelta,
        capabilities: Collection[Capability],
        *,
        by_person: bool = False,
        by_personal_token: bool = False,
        at: datetime | None = None,
    ) -> Json:
        body = Field({} if call.body is None else call.body, "body")
        with self._lock:
            workspace = self._workspace
            stamp = Stamp(workspace.person if by_person else workspace.bot, at or self._now())
            context = Context(
                workspace,
                self,
                version,
                stamp,
                body,
                call.query,
                query_lag,
                capabilities,
                self.agents,
                by_personal_token,
            )
            return dispatch(call.method, call.path, context)

    def _node(self, kind: type[N], node_id: str) -> N:
        node = self._workspace.nodes.get(Field(node_id, "id").id())
        if not isinstance(node, kind):
            raise self._workspace.not_found(kind, node_id)
        return node
