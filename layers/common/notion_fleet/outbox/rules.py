"""The writes that the outbox delivers to Notion, and what can be left out of one."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field, field_validator

from notion_fleet.base.value import Value
from notion_fleet.notion.content import Block, PageRef, Span, fitted, unlinked, wording
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.notion.rows import Cells, Row

LINKS, MENTION = "links", "mention"


class _Written(Value):
    blocks: tuple[Block, ...] = ()

    @field_validator("blocks")
    @classmethod
    def _fit(cls, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
        """Blocks are cut to size once, so that a count of them means the same at every attempt."""
        return tuple(fitted(blocks))


class Addition(_Written):
    """Blocks for the page of an earlier delivery, if that is open and was made after `since`."""

    delivery_id: str
    since: datetime


class NewPage(_Written):
    kind: Literal["page"] = "page"
    database: DatabaseName
    title: str
    cells: Cells = Field(default_factory=dict)
    # The page waits rather than being written without these columns.
    essential: tuple[str, ...] = ()
    rather_add: Addition | None = None
    is_title_private: bool = False  # A private title is not stored once the page is written.


class Edit(Value):
    page_id: str
    cells: Cells
    # These are the cells as they were when the edit was decided. Older records lack them.
    was: Cells | None = None

    def is_overtaken(self, row: Row, queued_at: datetime) -> bool:
        """Says whether someone has changed one of these columns since the edit was decided."""
        return row.edited_at > queued_at if self.was is None else not row.holds(self.was)


class Edits(Value):
    """Sets columns of existing rows. Repeating one is harmless."""

    kind: Literal["edits"] = "edits"
    database: DatabaseName
    title: str  # The operator sees this while the delivery waits.
    edits: tuple[Edit, ...]


NotionWrite = NewPage | Edits


class Receipt(Value):
    page: PageRef | None = None  # Edits have none, nor has a page that is kept in the table.
    page_since: datetime  # The delivery that made the page was accepted then.
    added: bool = False  # The page was there already.
    warnings: tuple[str, ...] = ()


# An optional part is one that Notion may refuse and that must not cost the page. It is named by
# LINKS, MENTION, a column's role, or the id of a related page.


def optional_parts(blocks: Iterable[Block], cells: Cells) -> list[str]:
    spans = [span for each in blocks for span in each.spans]
    return [
        *(role for role, cell in cells.items() if cell),
        *([MENTION] if any(span.user for span in spans) else []),
        *([LINKS] if any(span.link for span in spans) else []),
    ]


def related_pages_named(message: str, cells: Cells) -> list[str]:
    undashed = message.replace("-", "")
    related = (page for cell in cells.values() if isinstance(cell, list) for page in cell)
    return [page for page in related if page in undashed]


def cells_without(cells: Cells, left_out: Collection[str]) -> Cells:
    return {
        role: [page for page in cell if page not in left_out] if isinstance(cell, list) else cell
        for role, cell in cells.items()
        if role not in left_out
    }


def blocks_without(blocks: Iterable[Block], left_out: Collection[str]) -> Iterator[Block]:
    for kind, spans in blocks:
        kept: Iterable[Span] = (s for s in spans if not (s.user and MENTION in left_out))
        yield Block(kind, tuple(unlinked(kept) if LINKS in left_out else kept))


def blocks_landed(
    batch: Sequence[Block],
    on_page: Sequence[Block],
    written: Sequence[Block],
    left_out: Collection[str],
) -> int:
    """Counts the blocks of `batch` on a page that had `written` blocks before it was sent.

    A person may have added or removed blocks, so this goes by text and by majority: a stray empty
    line must not vouch for all the blocks before the batch's own.
    """
    surplus = Counter(wording(on_page))
    trimmed = wording(blocks_without(written, left_out))
    for whole, without in zip(wording(written), trimmed, strict=True):
        # Links or mentions may have been left out of only the later blocks.
        surplus[whole if surplus[whole] > 0 else without] -= 1
    scores = [0]
    for text in wording(batch):
        scores.append(scores[-1] + (1 if surplus[text] > 0 else -1))
        surplus[text] -= 1
    return scores.index(max(scores))


def left_out_warning(name: str, cells: Cells) -> str:
    if name == LINKS:
        return "Notion refused a link, so links were written as text."
    if name == MENTION:
        return (
            "Notion refused the @mention, so it was left out. Check operator in fleet.toml, "
            "and that the connection may read user information."
        )
    what = f"the value for {name}" if name in cells else f"the relation to {name}"
    return f"Notion refused {what}, so it was left out."
