"""Backlogs against Notion's standing rate limit, in simulated time."""

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from notion_fleet_sandbox.standin.rate_limit import RateLimit
from tests.simulation.steady import drain, landed, queue_pages, steady_world
from tests.support import bodies
from tests.support.pages import is_create

pytestmark = pytest.mark.both_stores


@pytest.fixture(scope="module")
def _world(request):
    with steady_world(request.config.getoption("store")) as world:
        yield world


@pytest.fixture
def world(_world):
    _world.begin(seed=0)
    return _world


def test_one_run_drains_a_backlog_in_order_though_many_calls_are_limited(world):
    agents = world.fleet.agents[:4]
    queue_pages(world, agents, 40)
    world.notion.rate_limit = RateLimit(crowded=0.4)

    assert drain(world) < 60

    for agent in agents:
        assert landed(world, agent) == sorted(set(landed(world, agent)))
        assert len(landed(world, agent)) == 10


def test_a_run_waits_out_a_spent_minute_without_calling_and_goes_on(world):
    queue_pages(world, world.fleet.agents[:2], 8)
    world.notion.rate_limit = RateLimit(per_minute=6)

    assert 60 < drain(world) < 130
    assert [call.status for call in world.notion.calls].count(429) <= 2


def test_a_run_ends_when_notion_lets_nothing_through(world):
    queue_pages(world, world.fleet.agents[:3], 3)
    world.notion.inject(Fault.RATE_LIMITED, None)

    world.deliver_waiting()

    assert len(world.notion.calls) == 10


def test_jobs_together_leave_a_third_of_the_rate_to_requests(world):
    def job():
        runtime = world.sandbox.functions.runtimes["archive-old-digests"]
        api = runtime.begin(300).in_background().notion.api
        while world.clock.monotonic() < 70:
            api.call("GET", "users/me")

    def request():
        body = bodies.digest(world.fleet.agents[1], world.clock.now())
        replies.append((world.post("write-agent-digest", body).status, world.clock.monotonic()))

    replies = []
    world.notion.rate_limit = RateLimit()
    world.at_once([job, job])
    world.clock.spawn(request, after=55)
    world.clock.run_until_idle()

    ((status, answered_at),) = replies
    assert (status, answered_at < 57) == (200, True)
    assert 429 not in {call.status for call in world.notion.calls}


def test_a_long_queue_does_not_hold_up_a_digest_that_came_later(world):
    syncing, other = world.fleet.agents[:2]
    queue_pages(world, [syncing], 12, "github_items")
    queue_pages(world, [other], 2)

    drain(world)

    titles = [str(call.body["properties"]) for call in world.notion.calls if is_create(call)]
    assert sum(other.id in title for title in titles[:4]) == 2
