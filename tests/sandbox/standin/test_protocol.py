from datetime import timedelta

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from notion_fleet_sandbox.standin.server import Refusal


def test_a_revoked_token_is_unauthorized(api, standin, refused):
    assert api.users.me()["type"] == "bot"
    standin.token = "another"
    with refused("API token is invalid", 401):
        api.users.me()


def test_a_known_version_is_mandatory(api, refused):
    api.client.headers["Notion-Version"] = "2022-06-28"
    with refused("Notion-Version"):
        api.users.me()
    del api.client.headers["Notion-Version"]
    assert api.client.get("users/me").json()["code"] == "missing_version"


def test_an_unknown_route_is_a_400(api, table, refused):
    with refused("Invalid request URL"):
        api.request(f"databases/{table.database_id}/query", "POST")


@pytest.mark.parametrize("body", [b"{", b'{"page_size": NaN}', b"\xff"])
def test_a_body_must_be_json(api, body):
    assert api.client.post("pages", content=body).json()["code"] == "invalid_json"


def test_an_oversized_body_is_a_413(table, refused):
    block = {"paragraph": {"rich_text": [{"text": {"content": "x" * 2000}}] * 100}}
    with refused(status=413):
        table.add(children=[block] * 3)


def test_archived_is_gone_from_2026_03_11(api, table, refused):
    page = table.add()
    assert page["archived"] is False
    api.client.headers["Notion-Version"] = "2026-03-11"
    assert "archived" not in api.pages.retrieve(page["id"])
    with refused("body.archived should be not present"):
        api.request(f"pages/{page['id']}", "PATCH", body={"archived": True})


def test_calls_are_recorded_with_their_outcome(table, standin, refused):
    standin.calls.clear()
    table.query(page_size=5)
    with refused():
        table.query(page_size=101)
    good, bad = standin.calls
    assert (good.method, good.path) == ("POST", f"data_sources/{table.id}/query")
    assert (good.body, good.status, good.message) == ({"page_size": 5}, 200, "")
    assert (bad.status, bad.injected) == (400, False)
    assert "page_size" in bad.message


def test_requests_in_process_are_checked_but_neither_recorded_nor_faulted(table, standin):
    standin.calls.clear()
    standin.inject(Fault.DROPPED, times=None)
    standin.query_lag = timedelta(hours=1)
    standin.request("POST", "pages", {"parent": {"data_source_id": table.id}})
    assert len(standin.request("POST", f"data_sources/{table.id}/query")["results"]) == 1
    with pytest.raises(Refusal, match="parent"):
        standin.request("POST", "pages", {})
    assert standin.calls == []


def test_a_person_can_write_in_the_past(table, standin, time):
    table.add()
    body = {"parent": {"data_source_id": table.id}}
    standin.request("POST", "pages", body, by_person=True, at=time.now - timedelta(days=1))
    oldest = standin.rows(table.database_id)[0]
    assert oldest["created_time"] == "2026-03-01T09:08:00.000Z"
    assert oldest["created_by"]["id"] == standin.person_id


def test_a_reset_forgets_everything(api, table, standin):
    root = standin.root_page_id
    standin.inject(Fault.DROPPED)
    standin.token, standin.short_pages = "another", True
    standin.reset()
    assert (standin.calls, standin.short_pages) == ([], False)
    assert api.blocks.children.list(root)["results"] == []
