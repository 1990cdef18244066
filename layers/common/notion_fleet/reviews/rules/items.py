"""The items that wait for a person."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate
from typing import Literal, Self

from notion_fleet.base.masking import masked
from notion_fleet.base.text import clip, counted, fingerprint, fold
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Agent
from notion_fleet.notion.layouts import DigestDatabase

ReviewKind = Literal[
    "needs_review", "bounced_handoff", "capped_handoff", "unseen_handoff", "missing_handoff"
]

_BYTES_AT_ONCE = 270_000  # This is more than a request can hold, so only a page in Notion is cut.
_QUESTION_LENGTH = 2000


class RaisedItems(Value):
    """The items that one digest or handoff raised and that are still open.

    Kept together, so that a digest saves any number of them in one write.
    """

    id: str
    agent_id: str
    kind: ReviewKind
    at: datetime
    descriptions: tuple[str, ...]
    url: str | None = None
    delivery_id: str | None = None  # If it has no url, its link is looked up by this.
    written_in: DigestDatabase | None = None
    is_urgent: bool = False
    is_reopened: bool = False

    @classmethod
    def by_run(cls, run_id: str, agent: Agent, at: datetime, descriptions: Sequence[str]) -> Self:
        return cls(
            # The time is part of the id, since a page that is restored raises its items again.
            id=fingerprint(run_id, descriptions, at),
            agent_id=agent.id,
            kind="needs_review",
            at=at,
            descriptions=_fitting(
                list(dict.fromkeys(map(masked, filter(str.strip, descriptions))))
            ),
            written_in=agent.database,
        )

    def item_id(self, description: str) -> str:
        return fingerprint(self.agent_id, fold(description))[:12]


class Question(Value):
    """The part of an item that is kept so that it can be answered, even once it is resolved."""

    agent_id: str
    item_id: str
    description: str  # This is shortened.
    raised_at: datetime
    written_in: DigestDatabase | None


@dataclass(frozen=True)
class ReviewItem:
    id: str
    description: str
    first: RaisedItems
    times_raised: int = 1

    @property
    def question(self) -> Question:
        return Question(
            agent_id=self.first.agent_id,
            item_id=self.id,
            description=clip(self.description, _QUESTION_LENGTH),
            raised_at=self.first.at,
            written_in=self.first.written_in,
        )


def open_items(
    all_raised: Iterable[RaisedItems], repeats: Mapping[str, int]
) -> Sequence[ReviewItem]:
    """Gives them oldest first. The same text from the same agent is one item."""
    items: dict[str, ReviewItem] = {}
    for raised in sorted(all_raised, key=lambda each: each.at):
        for description in raised.descriptions:
            item_id = raised.item_id(description)
            if known := items.get(item_id):
                items[item_id] = replace(known, times_raised=known.times_raised + 1)
            else:
                items[item_id] = ReviewItem(
                    item_id, description, raised, 1 + repeats.get(item_id, 0)
                )
    return list(items.values())


def _fitting(descriptions: Sequence[str]) -> tuple[str, ...]:
    sizes = accumulate(len(each.encode()) + 3 for each in descriptions)
    kept = sum(size <= _BYTES_AT_ONCE for size in sizes)
    rest = len(descriptions) - kept
    return (*descriptions[:kept], *([f"{counted(rest, 'more item')} on the page"] if rest else []))
