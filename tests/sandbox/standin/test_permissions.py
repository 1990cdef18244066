"""Capabilities, and the standing rate limit."""

from datetime import timedelta

import pytest
from notion_client.errors import HTTPResponseError

from notion_fleet_sandbox.standin.capabilities import Capability
from notion_fleet_sandbox.standin.rate_limit import RateLimit

TEXT = [{"text": {"content": "Hello"}}]


@pytest.mark.parametrize("missing", Capability)
def test_each_capability_bars_its_own_calls_and_no_others(api, table, standin, missing):
    page = table.add()["id"]
    mention = [{"paragraph": {"rich_text": [{"mention": {"user": {"id": standin.person_id}}}]}}]
    calls = [
        ({Capability.READ}, table.query),
        ({Capability.READ}, lambda: api.blocks.children.list(page)),
        ({Capability.INSERT}, table.add),
        ({Capability.INSERT}, lambda: api.blocks.children.append(page, children=[{"divider": {}}])),
        ({Capability.INSERT, Capability.USERS}, lambda: table.add(children=mention)),
        ({Capability.UPDATE}, lambda: api.pages.update(page, in_trash=False)),
        ({Capability.USERS}, lambda: api.users.retrieve(standin.person_id)),
        ({Capability.READ_COMMENTS}, lambda: api.comments.list(block_id=page)),
        (
            {Capability.INSERT_COMMENTS},
            lambda: api.comments.create(parent={"page_id": page}, rich_text=TEXT),
        ),
        (set(), api.users.me),
    ]
    standin.capabilities = set(Capability) - {missing}

    assert [status(call) for _, call in calls] == [403 if missing in n else 200 for n, _ in calls]


def test_a_connection_that_cannot_read_is_told_only_the_id_of_what_it_made(table, standin):
    standin.capabilities.remove(Capability.READ)
    assert table.add().keys() == {"object", "id", "request_id"}


def test_a_spent_budget_is_refused_until_its_minute_is_over(api, standin, time, refused):
    standin.rate_limit = RateLimit(per_minute=3)
    assert [status(api.users.me) for _ in range(4)] == [200, 200, 200, 429]
    time.now += timedelta(seconds=45)
    with refused(status=429) as caught:
        api.users.me()
    assert caught.value.headers["Retry-After"] == "15"
    time.now += timedelta(seconds=15)
    assert status(api.users.me) == 200


def test_a_crowded_workspace_refuses_a_share_of_all_calls(api, standin):
    standin.rate_limit = RateLimit(crowded=0.3)
    assert [status(api.users.me) for _ in range(100)].count(429) == 30


def status(call):
    try:
        call()
    except HTTPResponseError as error:
        return error.status
    return 200
