import pytest

from notion_fleet_sandbox.consultancy import seed_consultancy
from notion_fleet_sandbox.rows import RowMaker


@pytest.fixture
def add(box):
    return RowMaker(box.sandbox)


@pytest.fixture
def consultancy(box):
    seed_consultancy(box.sandbox)
    box.clear_calls()
