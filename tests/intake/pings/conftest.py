import pytest

from notion_fleet_local.setup.keys import create_ping_key

FLEET = """
[[agents]]
name = "Backup"
schedule = ["0 9 * * *"]

[[agents]]
name = "Diary"
database = "home_docs"
"""


@pytest.fixture
def address_of(box):
    box.apply(append=FLEET)
    return lambda name: f"{box.sandbox.url}/ping/{create_ping_key(box.sandbox.operator, name)[1]}"


@pytest.fixture
def address(address_of):
    return address_of("Backup")


@pytest.fixture
def runs(box):
    """Oldest first."""
    return lambda name="Backup", **more: box.ok("get-run-history", agent_name=name, **more)["runs"][
        ::-1
    ]
