import pytest

from tests.support.notion_agents import Scout


@pytest.fixture
def scout(box):
    scout = Scout(box)
    box.tick()
    return scout
