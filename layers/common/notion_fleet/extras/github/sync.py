"""One job's share of a sync: read what changed in each repo, then look for what has gone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property

from notion_fleet.base.clock import Deadline
from notion_fleet.base.text import fingerprint
from notion_fleet.extras.github.api import BadToken, GitHubError, TimeIsUp
from notion_fleet.extras.github.client import GitHub
from notion_fleet.extras.github.records import SyncedRepo, SyncedRow
from notion_fleet.extras.github.row_writer import BATCH, RowWriter
from notion_fleet.extras.github.rules.items import GONE, Item, Repo
from notion_fleet.extras.github.rules.outcome import Outcome, Tally
from notion_fleet.extras.github.rules.sweeps import (
    Counts,
    RepoProgress,
    may_be_hidden,
    miscount,
    to_sweep,
)
from notion_fleet.notion.errors import NotionBlocked, NotionError
from notion_fleet.notion.rows import Cells
from notion_fleet.runtime import Invocation

_ANY_ROW: Cells = {"type": "PR", "status": "Open", "repo": "-", "url": "-", "updated": "2000-01-01"}
_TRANSFER_CANDIDATES = 3
_PLACES_UNSAVED = 50
_HELD = (
    "the token no longer sees it, so its rows are kept; check the token, or if it was deleted, "
    "call sync-github with apply and confirm_gone"
)


class Sync:
    def __init__(
        self,
        invocation: Invocation,
        deadline: Deadline,
        began_at: datetime,
        tally: Tally,
        on_progress: Callable[[Outcome], None] | None,
        *,
        confirm_gone: bool,
    ) -> None:
        """Without `on_progress` it writes nothing. A repo read since `began_at` is done."""
        self.invocation, self.store, self.deadline = invocation, invocation.store, deadline
        self.began_at, self.tally, self.on_progress = began_at, tally, on_progress
        self.github = GitHub.of(invocation, deadline)
        self.outcome, self.confirm_gone = Outcome(), confirm_gone
        self.repos: dict[str, Repo] = {}
        self.stored: dict[int, SyncedRepo] = {}
        # Progress is saved only after the rows that it covers are written.
        self.unsaved: dict[int, RepoProgress] = {}

    def run(self) -> Outcome:
        try:
            self._sync()
        except (TimeIsUp, NotionError) as error:
            cause = str(error).rstrip(".")
            if isinstance(error, NotionBlocked):
                self.outcome.fatal = cause
            else:
                self.outcome.interruption = cause
        except GitHubError as error:
            self.outcome.fatal = str(error)
        self._count()
        return self.outcome

    @cached_property
    def scope(self) -> str:
        columns = self.invocation.notion.database("github_items").fresh_columns()
        if problems := columns.problems(_ANY_ROW):
            raise NotionBlocked(problems[0].replace("so it was left out", "which the sync needs"))
        return fingerprint(columns.schema.source_id, self.github.settings.api_url)[:12]

    @cached_property
    def writer(self) -> RowWriter:
        apply = self.on_progress is not None
        return RowWriter(
            self.invocation, self.scope, self.deadline, apply, self.tally, self._before_transfer
        )

    def _sync(self) -> None:
        self.stored = {each.place.id: each for each in self.store.query(SyncedRepo.of(self.scope))}
        gone = self._list_repos()
        spare_calls = len(self.repos) - self.github.api.calls
        for repo in self.repos.values():
            if not self._is_read(repo):
                with self._recording_errors(repo.name):
                    self._read(repo)
        self._flush()
        self._sweep(gone, 0 if self.outcome.troubles else spare_calls)
        if self.writer.unsettled:
            self.outcome.interruption = "a write to Notion got no answer, and may still show"

    def _list_repos(self) -> list[SyncedRepo]:
        """Sets `repos`, and gives the repos that the owner no longer has."""
        settings, gone, missing = self.github.settings, [], []
        listed = {repo.id: repo for repo in self.github.repos()}
        for place in (each.place for each in self.stored.values()):
            if place.id not in listed and settings.wants(place.name):
                with self._recording_errors(place.name):  # a list can skip a repo while it changes
                    repo = self.github.repo(place.name)
                    if repo and repo.id == place.id and settings.owns(repo.name):
                        listed[repo.id] = repo
                    elif repo or place.is_gone:
                        gone.append(place)
                    else:
                        missing.append(place)
        if may_be_hidden(missing, listed.values()) and not self.confirm_gone:
            self.outcome.troubles |= {place.name: _HELD for place in missing}
        else:
            gone += missing
        for place in gone:  # so that a later job of this run needs no second confirmation
            self._save(place.but(is_gone=True))
        self.repos = {repo.name: repo for repo in listed.values() if settings.wants(repo.name)}
        if not (self.repos or gone):
            raise GitHubError("the token sees no repo that [github] in fleet.toml includes")
        return [self.stored[place.id] for place in gone]

    def _read(self, repo: Repo) -> None:
        now, stored = self.invocation.clock.now(), self.stored.get(repo.id)
        place = (
            stored.place if stored else RepoProgress(id=repo.id, name=repo.name, known_since=now)
        )
        place = place.but(is_private=repo.is_private, is_gone=False)
        # A rename changes every row but no item's date, so the repo is read again.
        if stored is None or place.name != repo.name:
            place = place.but(name=repo.name, resume_from=None, read_at=None)
            place = place.but(swept_at=None if stored else now)
            self._save(place)
        self.writer.add([repo.item])
        for items, resume_from, may_have_skipped in self.github.changed(repo, place.resume_from):
            self.writer.add(items)
            swept_at = None if may_have_skipped else place.swept_at
            place = self.unsaved[repo.id] = place.but(resume_from=resume_from, swept_at=swept_at)
            self._flush_if_full()
        self.unsaved[repo.id] = place.but(read_at=now)

    def _sweep(self, gone: list[SyncedRepo], spare_calls: int) -> None:
        read = [(r, self.stored[r.id].place) for r in self.repos.values() if self._is_read(r)]
        counts = Counts.of(each.item for each in self.store.query(SyncedRow.of(self.scope)))
        listed: dict[int, set[int]] = {}
        swept: list[RepoProgress] = []
        for repo in to_sweep(read, counts, self.began_at, spare_calls) if self.writer.apply else ():
            with self._recording_errors(repo.name):
                listed[repo.id], open_items = self._list_whole(repo)
                place = self.stored[repo.id].place
                now = self.invocation.clock.now()
                swept.append(place.but(swept_at=now, miscount=miscount(repo, open_items)))
        self._flush()
        if not (listed or gone):
            return
        gone_ids = {each.place.id for each in gone}
        for known in self.store.query(SyncedRow.of(self.scope)):
            item = known.item
            if item.is_gone and not item.unlike(known.written):
                continue
            is_missing = item.repo_id in listed and item.id not in listed[item.repo_id]
            if item.repo_id in gone_ids:
                self.writer.add([item.but(status=GONE)])
            elif item.number and is_missing:
                with self._recording_errors(self.stored[item.repo_id].place.name):
                    self._look_for(known)
            self._flush_if_full()
        self.unsaved |= {each.id: each for each in swept if each.name not in self.outcome.troubles}
        self._flush()
        for stored in gone:
            if self.writer.apply and not self._is_held_up(stored.place.id):
                self.store.commit(delete=[stored])

    def _list_whole(self, repo: Repo) -> tuple[set[int], int]:
        """Lists the whole repo, and gives its items' ids and the number that are open."""
        ids: set[int] = set()
        open_items = 0
        for items in self.github.all_items(repo):
            self.writer.add(items)
            ids.update(item.id for item in items)
            open_items += sum(item.status == "Open" for item in items)
            self._flush_if_full()
        return ids, open_items

    def _look_for(self, missing: SyncedRow) -> None:
        """A list can skip an item while it changes, so only the item's own address decides."""
        item = self.github.now(missing.item, self.repos)
        if item:
            self.writer.add([item])
        is_there = item is not None and item.identity == missing.item.identity
        # If the record is gone, the transferred item has taken over its row.
        if not is_there and self.store.get(missing.key):
            self.writer.add([missing.item.but(status=GONE)])

    def _before_transfer(self, item: Item) -> SyncedRow | None:
        """Finds the record of a transferred issue: one created at the same time that redirects
        here.
        """
        own = self.stored.get(item.repo_id)
        if item.type != "Issue" or item.created_at is None or own is None:
            return None
        first_sync = min(each.place.known_since for each in self.stored.values())
        if own.place.read_at is None and item.updated_at < first_sync.replace(microsecond=0):
            return None
        of_an_age = self.store.query(SyncedRow.created_at(self.scope, item.created_at))
        # This repo's issues count too, since an issue can leave and come back.
        others = [k for k in of_an_age if k.item.type == "Issue"]
        others.sort(key=lambda known: known.item.title != item.title)
        for known in others[:_TRANSFER_CANDIDATES]:
            if (today := self.github.now(known.item, self.repos)) and today.id == item.id:
                return known
        return None

    def _flush_if_full(self) -> None:
        if len(self.writer.waiting) >= BATCH or len(self.unsaved) > _PLACES_UNSAVED:
            self._flush()

    def _flush(self) -> None:
        self.writer.flush()
        for repo_id, why in self.writer.refused.items():
            self.outcome.troubles[self.stored[repo_id].place.name] = why
        while self.unsaved:
            repo_id, place = self.unsaved.popitem()
            if not self._is_held_up(repo_id):
                self._save(place)
        self._count()
        if self.on_progress:
            self.on_progress(self.outcome)

    def _save(self, place: RepoProgress) -> None:
        stored = self.stored.setdefault(place.id, SyncedRepo(scope=self.scope, place=place))
        stored.place = place
        if self.writer.apply:
            self.store.commit(stored)

    def _count(self) -> None:
        done = (repo for repo in self.repos.values() if repo.name not in self.outcome.troubles)
        self.outcome.repos = len({*self.repos, *self.outcome.troubles})
        self.outcome.synced = sum(map(self._is_read, done))

    def _is_read(self, repo: Repo) -> bool:
        read_at = stored.place.read_at if (stored := self.stored.get(repo.id)) else None
        return read_at is not None and read_at >= self.began_at

    def _is_held_up(self, repo_id: int) -> bool:
        return repo_id in self.writer.refused or repo_id in self.writer.unsettled

    @contextmanager
    def _recording_errors(self, repo: str) -> Iterator[None]:
        """Records an error against this repo, so that the other repos are still synced."""
        try:
            yield
        except (BadToken, TimeIsUp):
            raise
        except GitHubError as error:
            self.outcome.troubles[repo] = str(error)
