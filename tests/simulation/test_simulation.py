import random

import pytest

from notion_fleet.extras.filing.rules.trips import Booking
from notion_fleet.monitor.runs.rules.problems import Incident
from notion_fleet.outbox import unknown_outcome
from notion_fleet.outbox.lease import Lease
from notion_fleet.outbox.records import DeliveryProgress
from tests.simulation.actors.filing import Filing
from tests.simulation.rounds import play_round
from tests.simulation.story import play_story
from tests.simulation.world import running_world

on_both_stores = pytest.mark.both_stores


@pytest.fixture(scope="module")
def world(request):
    state = random.getstate()
    with running_world(request.config.getoption("store")) as world:
        yield world
    random.setstate(state)


def finds(world, symptom, **more):
    """Stops at the first round that shows it."""
    rounds = (play_round(world, seed, **more) for seed in range(12))
    return any(symptom in problem for problems in rounds for problem in problems)


@on_both_stores
@pytest.mark.parametrize("seed", [0, 1])
def test_nothing_is_lost_or_doubled_and_no_cap_is_exceeded(world, seed):
    assert play_round(world, seed) == []
    assert world.tally["digests verified"] > 10
    assert world.tally["filings verified"] > 3


def test_it_fails_if_a_booking_forgets_its_trip(world, monkeypatch):
    monkeypatch.setattr(Booking, "trips_among", lambda *_: [])

    assert finds(world, "is filed")


def test_it_fails_if_a_change_back_is_taken_for_a_repeat(world, monkeypatch):
    judge = Booking.judge

    def any_known_version(booking, filed):
        known = (each for each in filed if each.content == booking.content_mark)
        return next(known, None) or judge(booking, filed)

    monkeypatch.setattr(Booking, "judge", any_known_version)

    # Among all the actors, too few bookings change and change back.
    assert finds(world, "ends in an old version", cast=lambda world: [Filing(world)])


def test_it_fails_if_the_lease_is_ignored(world, monkeypatch):
    begin = Lease.begin

    def begin_as_if_free(call, ticket):
        if ticket.leased_until and call.runtime.clock.now() < ticket.leased_until:
            ticket.leased_until = None
        return begin(call, ticket)

    monkeypatch.setattr(DeliveryProgress, "is_leased", lambda ticket, now: False)
    monkeypatch.setattr(Lease, "begin", begin_as_if_free)

    assert finds(world, "is on 2 pages")


@pytest.mark.parametrize(
    ("look", "symptom"), [("_find_page", "is on 2 pages"), ("_find_blocks", "is not whole")]
)
def test_it_fails_if_a_write_is_repeated_without_a_look(world, monkeypatch, look, symptom):
    monkeypatch.setattr(unknown_outcome, look, lambda *_: False)

    assert finds(world, symptom)


@on_both_stores
@pytest.mark.parametrize("seed", [0, 1, 2, 13])
def test_there_is_no_false_all_clear_and_no_false_alarm(world, seed):
    assert play_story(world, seed) == []
    assert min(world.tally["states with a problem"], world.tally["states with none"]) > 5


def test_it_fails_if_the_latest_digest_wins(world, monkeypatch):
    monkeypatch.setattr(
        Incident, "is_closed_by", lambda _, result, agent: result.outcome == "success"
    )

    assert any("a false all-clear" in p for seed in range(5) for p in play_story(world, seed))


def test_it_fails_if_a_problem_never_closes(world, monkeypatch):
    monkeypatch.setattr(Incident, "is_closed_by", lambda *_: False)

    assert any("a false alarm" in p for seed in range(5) for p in play_story(world, seed))
