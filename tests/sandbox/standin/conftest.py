"""A stand-in with one database, reached through the real client."""

import logging
from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx
import pytest
from notion_client import Client
from notion_client.errors import HTTPResponseError

from notion_fleet_local.loopback import LoopbackServer
from notion_fleet_sandbox.standin.server import StandIn

START = datetime(2026, 3, 2, 9, 8, 7, 654000, tzinfo=UTC)
SCHEMA = {
    "Name": {"title": {}},
    "Notes": {"rich_text": {}},
    "Kind": {"select": {"options": [{"name": "Low"}, {"name": "High"}]}},
    "Tags": {"multi_select": {}},
    "State": {"status": {}},
    "Count": {"number": {}},
    "Seen": {"checkbox": {}},
    "Due": {"date": {}},
    "Link": {"url": {}},
}


class Table:
    """A database and its one data source."""

    def __init__(self, client, parent_id, title, schema):
        self.client = client
        database = client.databases.create(
            parent={"type": "page_id", "page_id": parent_id},
            title=[{"text": {"content": title}}],
            initial_data_source={"properties": schema},
        )
        self.database_id = database["id"]
        self.id = database["data_sources"][0]["id"]

    def add(self, name="Row", properties=None, **body):
        title = {"Name": {"title": [{"text": {"content": name}}]}}
        return self.client.pages.create(
            parent={"data_source_id": self.id}, properties=title | (properties or {}), **body
        )

    def query(self, **body):
        return self.client.data_sources.query(self.id, **body)

    def names(self, **body):
        rows = self.query(**body)["results"]
        return [row["properties"]["Name"]["title"][0]["plain_text"] for row in rows]

    def schema(self):
        return self.client.data_sources.retrieve(self.id)["properties"]

    def alter(self, **properties):
        return self.client.data_sources.update(self.id, properties=properties)["properties"]


@pytest.fixture(scope="module")
def running():
    clock = SimpleNamespace(now=START)
    standin = StandIn(now=lambda: clock.now, token="secret")
    with LoopbackServer(standin) as server, httpx.Client(trust_env=False) as http:
        yield SimpleNamespace(clock=clock, standin=standin, url=server.url, http=http)


@pytest.fixture
def standin(running):
    running.clock.now = START
    running.standin.reset()
    return running.standin


@pytest.fixture
def time(running, standin):
    return running.clock


@pytest.fixture
def api(running, standin):
    return Client(
        client=running.http,
        auth="secret",
        base_url=running.url,
        retry=False,
        logger=logging.getLogger(__name__),
    )


@pytest.fixture
def new_table(api, standin):
    return lambda title, schema: Table(api, standin.root_page_id, title, schema)


@pytest.fixture
def table(new_table):
    return new_table("Things", SCHEMA)


@pytest.fixture
def refused():
    @contextmanager
    def expect(message=None, status=400):
        with pytest.raises(HTTPResponseError, match=message) as caught:
            yield caught
        assert caught.value.status == status

    return expect
