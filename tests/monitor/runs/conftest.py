import pytest

from tests.support.jobs import Job


@pytest.fixture
def job(box):
    return Job(box)
