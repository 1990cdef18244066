"""sync-github on 50 repos: the first sync, a quiet day, and a day with 20 changed items.

Time is simulated: Notion and GitHub take 300 ms a call, and Notion allows 180 a minute.
"""

import gc
import inspect
import sys
from collections.abc import Iterator
from datetime import timedelta

from bench.tables import Row, at_most, table
from notion_fleet.extras.github.api import GitHubApi
from notion_fleet.monitor.runs.long_runs import UnfinishedRun
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_sandbox.standin.calls import Call
from notion_fleet_sandbox.standin.rate_limit import RateLimit
from tests.extras.github.support import on_github, row_writes, shown, syncing_fleet
from tests.simulation.steady import steady_world
from tests.simulation.world import World
from tests.support import bodies

_REPOS, _SIZES, _CHANGED = 50, (500, 5000), 20
_LIVE_EVERY_SECONDS = 60
_SHARED = ("Invocation", "Store", "Clock", "Scheduler", "Database", "LongRun", GitHubApi.__name__)


def measure() -> Iterator[str]:
    firsts: list[Row] = []
    for size in _SIZES:
        with steady_world("sqlite") as world:
            meter = _Meter(world)
            _fill(world, size)
            firsts.append(_first_sync(world, meter, size))
            days = [_day(world, meter, 0), _day(world, meter, _CHANGED)]
    yield table(firsts)
    yield table(days)


class _Meter:
    """Tells the sync's own calls from its audit's, and weighs what it holds while it makes them."""

    def __init__(self, world: World) -> None:
        self.calls: list[Call] = []
        self.most_held = 0
        to_notion = world.network._to_notion

        def metered(request: object) -> object:
            answer, frames = to_notion(request), list(_frames_of_the_sync())
            if frames:
                self.calls.append(world.notion.calls[-1])
            if frames and len(self.calls) % 25 == 1:
                held = [value for frame in frames for value in frame.f_locals.values()]
                self.most_held = max(self.most_held, _bytes_of(held))
            return answer

        world.network._to_notion = metered


def _frames_of_the_sync() -> Iterator[object]:
    frame = inspect.currentframe()
    while frame := frame.f_back:
        if frame.f_code.co_filename.endswith(("github/sync.py", "github/row_writer.py")):
            yield frame


def _bytes_of(objects: list[object]) -> int:
    """With all that they refer to, short of code and of what the whole function shares."""
    sizes: dict[int, int] = {}
    while objects:
        it = objects.pop()
        is_shared = callable(it) or inspect.ismodule(it) or type(it).__name__ in _SHARED
        if id(it) not in sizes and not is_shared:
            sizes[id(it)] = sys.getsizeof(it)
            objects += gc.get_referents(it)
    return sum(sizes.values())


def _fill(world: World, size: int) -> None:
    github, now = world.sandbox.github, world.clock.now()
    repos = [github.add_repo(f"birchworks/repo-{n:02}") for n in range(_REPOS)]
    for n in range(size):
        at, state = now - timedelta(hours=size - n), "closed" if n % 10 else "open"
        github.add_issue(repos[n % _REPOS], f"Item {n}", at, is_pr=n % 3 == 0, state=state)
    apply_fleet(world.sandbox.operator, syncing_fleet())
    world.sandbox.forget_caches()
    world.notion.rate_limit = RateLimit()


def _first_sync(world: World, meter: _Meter, size: int) -> Row:
    began, live = world.clock.monotonic(), []
    world.post("sync-github", {"apply": True})
    while any(world.sandbox.operator.store(10).query(UnfinishedRun.all())):
        world.clock.sleep(_LIVE_EVERY_SECONDS)
        sent = world.clock.monotonic()
        digest = bodies.digest(world.fleet.agents[0], world.clock.now())
        live.append(
            (world.post("write-agent-digest", digest).status, world.clock.monotonic() - sent)
        )
    world.clock.run_until_idle()
    _require_in_step(world, world.job_replies[-1])
    return {
        "First sync of": f"{size:,} items",
        "Jobs": len(world.job_replies),
        "Minutes": f"{(world.clock.monotonic() - began) / 60:.0f}",
        "Notion calls a row (≤ 1.3)": at_most(
            1.3, (len(world.notion.calls) - len(live)) / (size + _REPOS)
        ),
        "Most held by the sync": f"{meter.most_held / 1000:,.0f} KB",
        "Live digests written at once": f"{sum(s == 200 for s, _ in live)} of {len(live)}",
        "Slowest of those": f"{max(took for _, took in live):.1f} s",
    }


def _day(world: World, meter: _Meter, changed: int) -> Row:
    """Half of the changes are new items, and each is in another repo."""
    github = world.sandbox.github
    world.clock.jump(24 * 3600)
    for number, repo in enumerate(github.repos[:changed]):
        if number % 2:
            github.add_issue(repo, "New")
        else:
            github.edit(repo.issues[1], title="Changed")
    for calls in (github.calls, meter.calls, world.job_replies):
        calls.clear()
    world.sandbox.functions.invoke("dispatch-jobs", {})
    world.clock.run_until_idle()
    _require_in_step(world, next(each for each in world.job_replies if "rows_created" in each))
    writes = len(row_writes(meter.calls))
    return {
        "Changed items": changed,
        "Notion writes": at_most(changed, writes, "{}"),
        "Other Notion calls (≤ 10)": at_most(10, len(meter.calls) - writes, "{}"),
        "GitHub calls a repo (≤ 2)": at_most(2, len(github.calls) / _REPOS),
    }


def _require_in_step(world: World, reply: dict[str, object]) -> None:
    is_in_step = shown(world.rows("github_items")) == on_github(world.sandbox.github)
    if reply["status_value"] != "complete" or not is_in_step:
        raise RuntimeError(f"The sync did not end complete: {reply['data_completeness_notice']}")
