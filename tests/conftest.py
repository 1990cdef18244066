import gc
import io
from functools import cache

import botocore.session
import pytest
import typer.main
from hypothesis import HealthCheck, settings

from notion_fleet.runtime import fleet_of
from notion_fleet_sandbox.sandbox import Sandbox
from notion_fleet_sandbox.sqlite_store import passing_table
from tests.support.box import KEY, Box
from tests.support.policies import violations

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # moto and botocore keep a great deal alive, which each collection visits


# The commands run hundreds of times in one process, and would build these anew each time.
botocore.session.create_loader = cache(botocore.session.create_loader)
typer.main.get_command = cache(typer.main.get_command)

_STORE_MARKERS = ("dynamodb", "both_stores")


def pytest_addoption(parser):
    parser.addoption(
        "--store",
        choices=["sqlite", "dynamodb"],
        default="sqlite",
        help="With dynamodb, only the tests that use a store run, and they run on moto.",
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("store") == "dynamodb":
        items[:] = [test for test in items if _uses_a_store(test)]


def _uses_a_store(test):
    return "box" in test.fixturenames or any(map(test.get_closest_marker, _STORE_MARKERS))


@pytest.fixture(scope="session")
def _on_dynamodb():
    logs = io.StringIO()
    with Sandbox(KEY, logs=logs) as sandbox:
        yield sandbox, logs


@pytest.fixture(scope="session")
def _on_sqlite():
    logs = io.StringIO()
    with passing_table() as table, Sandbox(KEY, logs=logs, database=table) as sandbox:
        yield sandbox, logs


@pytest.fixture
def box(request):
    """An empty sandbox at 08:05 on Wednesday 2027-01-13 in Chicago.

    Neither store enforces rights, so all that a test makes a function do is held against that
    function's policy.
    """
    is_marked = request.node.get_closest_marker("dynamodb")
    store = "dynamodb" if is_marked else request.config.getoption("store")
    box = Box(*request.getfixturevalue(f"_on_{store}"))
    yield box
    box.close()
    assert not violations(box.sandbox, box.all_aws_calls)


@pytest.fixture
def fleet():
    return fleet_of(None)
