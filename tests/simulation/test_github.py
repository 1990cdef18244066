import random

import pytest

from notion_fleet.extras.github import row_writer
from tests.simulation.actors.github import play_github_round
from tests.simulation.world import running_world


@pytest.fixture(scope="module")
def world():
    state = random.getstate()
    with running_world("sqlite") as world:
        yield world
    random.setstate(state)


@pytest.mark.parametrize("seed", range(4))
def test_no_row_is_lost_doubled_or_left_behind(world, seed):
    assert play_github_round(world, seed) == []
    assert world.tally["GitHub rows verified"] > 15


def test_it_fails_if_an_unanswered_row_is_not_looked_for(world, monkeypatch):
    monkeypatch.setattr(row_writer.RowWriter, "_rows_at", lambda *_: {})

    assert any("two rows" in p for seed in range(12) for p in play_github_round(world, seed))
