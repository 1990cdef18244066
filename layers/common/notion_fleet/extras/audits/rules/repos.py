"""GitHub items, and the repos that they belong to."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime

from notion_fleet.base.text import fold
from notion_fleet.extras.audits.rules.evidence import Evidence, Source, is_cut_short
from notion_fleet.notion.rows import Row

ITEMS = Source("github_items", ("type", "status", "repo", "updated", "client", "project", "task"))


class Repos:
    def __init__(self, evidence: Evidence) -> None:
        self._by_name: dict[str, list[Row]] = defaultdict(list)
        for row in filter(is_repo, evidence[ITEMS]):
            self._by_name[fold(row.text("repo") or row.title)].append(row)

    def links_for(self, item: Row, role: str) -> list[str]:
        """Gives that relation of the item's repo. It is empty if two rows for the repo disagree."""
        name = fold(item.text("repo"))
        repos = self._by_name.get(name, []) if name else []
        agree = len({frozenset(repo.ids(role)) for repo in repos}) == 1
        return repos[0].ids(role) if agree and not is_cut_short(repos[0], role) else []

    def clients_of(self, own: Callable[[Row], list[str]]) -> Callable[[Row], list[str]]:
        """An item with no client counts as its repo's, before and after that is copied to it."""
        return lambda item: item.ids("client") or self.links_for(item, "client") or own(item)


def is_repo(item: Row) -> bool:
    return item.has("type", "Repo")


def is_open(item: Row) -> bool:
    return item.has("status", "Open") and not is_repo(item)


def updated_at(evidence: Evidence, item: Row) -> datetime | None:
    if "updated" in evidence.tables[ITEMS].unusable:
        return None
    return item.time("updated", evidence.zone, end=True)


def idle_days(evidence: Evidence, item: Row) -> int:
    """An item with no date counts as not idle, since its age is unknown."""
    updated = updated_at(evidence, item)
    return max((evidence.now - updated).days, 0) if updated else 0
