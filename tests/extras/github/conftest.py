import pytest

from tests.extras.github.support import FLEET_CHANGES, GITHUB


@pytest.fixture
def github(box):
    box.apply(replace=FLEET_CHANGES, append=GITHUB)
    return box.sandbox.github


@pytest.fixture
def site(github):
    return github.add_repo("birchworks/site")
