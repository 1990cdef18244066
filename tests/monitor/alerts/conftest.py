import pytest

from tests.support.pinging import Jobs
from tests.support.receivers import receiver

__all__ = ["receiver"]


@pytest.fixture
def jobs(box):
    return Jobs(box)
