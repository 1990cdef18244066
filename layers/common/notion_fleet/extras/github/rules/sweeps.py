"""Which repos to list whole. Only such a sweep shows what was deleted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import ceil
from typing import Self

from notion_fleet.base.value import Value
from notion_fleet.extras.github.rules.items import Item, Repo

_AT_LEAST_EVERY = timedelta(days=7)
_ITEMS_A_CALL = 100


class RepoProgress(Value):
    """How far a repo has been synced."""

    id: int
    name: str
    known_since: datetime
    resume_from: datetime | None = None  # by GitHub's clock
    read_at: datetime | None = None  # when it was last read to its end
    swept_at: datetime | None = None  # none if a sweep is owed
    miscount: int = 0  # by how much GitHub's count of open items was off at that sweep
    is_private: bool = True
    is_gone: bool = False  # it is settled that the repo was deleted or has left the owner


def may_be_hidden(missing: Sequence[RepoProgress], seen: Iterable[Repo]) -> bool:
    """GitHub answers alike for a deleted repo and for one that the token has lost.

    People delete repos one at a time, whereas a token loses several, or all the private ones.
    """
    lost_the_private = any(p.is_private for p in missing) and not any(r.is_private for r in seen)
    return len(missing) > 1 or lost_the_private


@dataclass(frozen=True)
class Counts:
    """How many issues and PRs have rows, by repo."""

    present: Counter[int] = field(default_factory=Counter)
    open: Counter[int] = field(default_factory=Counter)

    @classmethod
    def of(cls, items: Iterable[Item]) -> Self:
        counts = cls()
        for item in (each for each in items if each.number and not each.is_gone):
            counts.present[item.repo_id] += 1
            counts.open[item.repo_id] += item.status == "Open"
        return counts


def miscount(repo: Repo, open_items: int) -> int:
    return 0 if repo.open_items is None else open_items - repo.open_items


def to_sweep(
    repos: Iterable[tuple[Repo, RepoProgress]], counts: Counts, began_at: datetime, spare_calls: int
) -> Iterator[Repo]:
    """Yields the repos that are due a sweep, then the longest unswept while calls are spare."""
    for repo, place in sorted(repos, key=lambda each: each[1].swept_at or each[1].known_since):
        calls = max(ceil(counts.present[repo.id] / _ITEMS_A_CALL), 1)
        if (
            place.swept_at is None
            or place.swept_at <= began_at - _AT_LEAST_EVERY
            or miscount(repo, counts.open[repo.id]) != place.miscount
            or (place.swept_at < began_at and calls <= spare_calls)
        ):
            spare_calls -= calls
            yield repo
