"""Inputs as models really send them give the same result as the clean form."""

import json

import pytest

from tests.support import bodies
from tests.support.pages import cell

RUN = {"run_time_chicago": "2027-01-13T08:00:00"}
OPTIONAL = ("client_relation_ids", "project_relation_ids", "digest_type_override")
LISTS = ("flagged_items", "needs_review", "escalations")


def assert_same_digest(box, sent, clean=None, agent="GitHub Insyncerator"):
    """Only the same digest is answered with the same page."""
    expected = box.digest(agent, **RUN | (clean or {}))
    assert expected.status == 200
    assert box.digest(agent, **RUN | sent) == expected


def test_null_for_an_optional_field_is_absent(box):
    assert_same_digest(box, dict.fromkeys(OPTIONAL))
    assert box.check(max_age_hours=None, require_current_cycle=None) == box.check()
    assert box.handoff(task_priority=None, item_key=None, client_relation_ids=None)["task_created"]
    assert cell(box.rows("tasks")[0], "Priority") == "🟡 Medium"


def test_null_for_a_list_is_empty(box):
    actions = dict.fromkeys(["created_tasks", "updated_tasks", "auto_closed_by_pr"])
    assert_same_digest(box, {**dict.fromkeys(LISTS), "actions_taken": actions})


def test_an_empty_optional_string_is_absent(box):
    flag = {"description": "Late", "no_task_reason": "Known"}
    sent = {"digest_type_override": "", "flagged_items": [flag | {"task_link": ""}]}
    assert_same_digest(box, sent, {"flagged_items": [flag]})
    box.handoff()
    assert box.handoff(item_key="", task_priority="")["duplicate_prevented"]


@pytest.mark.parametrize("field", sorted(bodies.handoff("").keys() - {"source_digest_url"}))
def test_a_required_field_that_is_missing_is_a_400(box, field):
    body = bodies.handoff("Why")
    del body[field]

    reply = box.post("create-handoff-marker", body)

    assert (reply.status, reply["error"]) == (400, f"{field}: is required; add it.")


def test_an_unknown_key_is_a_warning(box):
    reply = box.digest(sumary="x")

    assert reply.status == 200
    assert reply["warnings"] == ['The unknown key "sumary" was ignored. Did you mean summary?']


def test_an_empty_list_as_a_json_string_is_empty(box):
    assert_same_digest(box, dict.fromkeys(LISTS, "[]"))


def test_a_list_or_object_as_a_json_string_is_its_value(box):
    clean = {"flagged_items": bodies.flagged("Late"), "actions_taken": bodies.created("Fix")}
    assert_same_digest(box, {key: json.dumps(value) for key, value in clean.items()}, clean)


def test_false_as_a_string_is_false(box):
    reply = box.handoff(create_task="false")

    assert (reply.status, reply["task_created"], box.rows("tasks")) == (200, False, [])


def test_a_number_as_a_string_is_the_number(box):
    box.digest()
    box.clock.advance(hours=25)

    assert [box.check(max_age_hours=hours)["is_stale"] for hours in ("24", "26")] == [True, False]


@pytest.mark.parametrize(
    ("field", "sent", "clean"),
    [
        ("status_value", "Complete", "complete"),
        ("status_value", "full report", "full_report"),
        ("status_value", "⚠️ Partial", "partial"),
        ("status_type", "Report", "report"),
        ("target_database", "Home Docs", "home_docs"),
    ],
)
def test_an_enum_is_read_in_any_spelling(box, field, sent, clean):
    assert_same_digest(box, {field: sent}, {field: clean}, agent="Personal Ops Manager")


def test_a_priority_needs_no_emoji(box):
    box.handoff(task_priority="high")

    assert cell(box.rows("tasks")[0], "Priority") == "🔴 High"


@pytest.mark.parametrize(
    "name", ["vep weekly REPORTER", " VEP  Weekly Reporter\n", "Client Weekly Reporter"]
)
def test_an_agent_is_named_in_any_case_with_stray_spaces_or_by_an_alias(box, name):
    agent = "VEP Weekly Reporter"
    assert_same_digest(box, {"agent_name": name}, agent=agent)
    assert box.check(name) == box.check(agent)
    box.handoff(target_agent=agent)
    assert box.handoff(target_agent=name)["duplicate_prevented"]


def test_a_page_is_named_by_its_id_with_or_without_dashes_or_by_its_url(box):
    page = box.type_page("Acme", database="clients")
    undashed = page["id"].replace("-", "")
    over_a_database = f"https://www.notion.so/acme/{'1' * 32}?v={'2' * 32}&p={undashed}"

    for sent in (undashed, undashed.upper(), page["url"], over_a_database):
        clean = {"client_relation_ids": [page["id"]]}
        assert_same_digest(box, {"client_relation_ids": [sent]}, clean)
    assert cell(box.rows()[0], "Client") == [page["id"]]


@pytest.mark.parametrize(
    "page_id",
    [
        "2a1b3c4d-0000-8000-9000-0123456789ab",
        "2a1b3c4d-0000-f000-0000-0123456789ab",
        "12345678901234567890e12345678901",  # JSON would read it as a number, and too large
    ],
)
def test_an_id_of_any_uuid_version_reaches_notion_even_outside_a_list(box, page_id):
    box.digest(client_relation_ids=page_id)

    sent = next(call.body for call in box.notion.calls if call.path == "pages")
    assert sent["properties"]["Client"] == {"relation": [{"id": page_id.replace("-", "")}]}


def test_a_run_time_may_be_spelled_as_the_page_shows_it(box):
    assert_same_digest(box, {"run_time_chicago": "2027-01-13 08:00 (America/Chicago)"})
