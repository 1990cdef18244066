"""Everything that exists, by id, and the seeded chance behind ids and shuffles."""

from datetime import datetime
from random import Random
from typing import TypeVar
from uuid import UUID

from notion_fleet_sandbox.standin.errors import Refusal, invalid
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import (
    TITLE_SLOT,
    Database,
    DataSource,
    Node,
    Page,
    Span,
    Stamp,
    User,
)
from notion_fleet_sandbox.standin.paging import Cursors

N = TypeVar("N", bound=Node)

_NOUNS: dict[type[Node], str] = {Page: "page", Database: "database", DataSource: "data_source"}


class Workspace:
    def __init__(self, seed: int, now: datetime) -> None:
        self.random = Random(seed)
        self._id_prefix = self.random.getrandbits(48)
        self.id = self.new_id()
        self.bot = User(self.new_id(), "Fleet connection", "bot")
        self.person = User(self.new_id(), "Robin Example", "person")
        self.nodes: dict[str, Node] = {}
        self.cursors = Cursors()
        self.root = self.add(self.draft_page(None, Stamp(self.person, now)))
        self.root.values[TITLE_SLOT] = (Span("text", "Workspace"),)

    def new_id(self) -> str:
        """Ids share a long prefix, as Notion's do, so code that shortens them collides."""
        return str(UUID(int=self._id_prefix << 80 | self.random.getrandbits(80)))

    def draft_page(self, parent: Node | None, stamp: Stamp) -> Page:
        tiebreak = self.random.random()
        return Page(id=self.new_id(), parent=parent, created=stamp, edited=stamp, tiebreak=tiebreak)

    def add(self, node: N) -> N:
        """Make a node and all below it findable. Until then it is only a draft."""
        self.nodes[node.id] = node
        for child in node.children:
            self.add(child)
        return node

    def find(self, kind: type[N], id_field: Field) -> N:
        """Missing, unshared and of another kind all look alike to a connection."""
        node_id = id_field.id()
        node = self.nodes.get(node_id)
        if not isinstance(node, kind) or not node.reachable:
            raise self.not_found(kind, node_id)
        return node

    def not_found(self, kind: type[Node], node_id: str) -> Refusal:
        message = (
            f"Could not find {_NOUNS.get(kind, 'block')} with ID: {node_id}. "
            "Make sure the relevant pages and databases are shared with your integration."
        )
        return Refusal(404, "object_not_found", message, integration_id=self.bot.id)

    def user(self, reference: Field) -> User:
        reference.only("object", "id")
        user_id = reference["id"].id()
        for user in (self.person, self.bot):
            if user.id == user_id:
                return user
        raise invalid(f"Could not find user with ID: {user_id}.")


def require_editable(node: Node) -> None:
    if node.trashed:
        raise invalid(
            "Can't edit block that is archived. You must unarchive the block before editing."
        )
