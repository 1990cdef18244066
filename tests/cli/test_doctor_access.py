"""`doctor` goes the ways that agents and functions go."""

from datetime import timedelta

import pytest

from notion_fleet_local.loopback import HttpResponse
from notion_fleet_local.setup.keys import list_keys, temporary_key
from notion_fleet_sandbox.standin.capabilities import Capability
from notion_fleet_sandbox.standin.faults import Fault


@pytest.fixture
def doctor(box, cli):
    def run(*options):
        checks = cli("doctor", "--json", "--no-alert", *options).json["checks"]
        return {each["check"]: each for each in checks}

    return run


def notion_writes(box):
    return [
        (call.method, call.path.removeprefix("/v1/").split("/")[0])
        for call in box.notion.calls
        if call.method != "GET" and not call.path.endswith("/query")
    ]


@pytest.mark.dynamodb
def test_it_calls_through_the_api_queries_each_database_and_leaves_nothing(box, doctor):
    keys = list_keys(box.sandbox.operator)

    checks = doctor()

    assert checks["API"]["level"] == "ok"
    assert "TransactWriteItems" in box.table_calls("check-access")
    queried = {call.path for call in box.notion.calls if call.path.endswith("/query")}
    assert len(queried) == len(box.sandbox.databases)
    assert (list_keys(box.sandbox.operator), notion_writes(box)) == (keys, [])


@pytest.mark.dynamodb
@pytest.mark.parametrize("operation", ["GetItem", "TransactWriteItems", "GetSecretValue"])
def test_it_names_what_a_functions_role_is_denied(box, doctor, operation):
    box.fail_aws({"__type": "AccessDeniedException"}, when=lambda c: c.operation == operation)

    api = doctor()["API"]

    assert (api["level"], f"IAM denies {operation}" in api["detail"]) == ("failure", True)
    assert [key.label for key in list_keys(box.sandbox.operator)] == ["sandbox"]


@pytest.mark.dynamodb
def test_it_notices_an_authorizer_that_crashes(box, doctor):
    def deny_doctors_key(call, forward):
        sent = call.parameters.get("Key", {}).get("sk", {}).get("S")
        if call.caller == "authorizer" and sent != own.hash:
            return HttpResponse.json(400, {"__type": "AccessDeniedException"})
        return forward()

    (own,) = list_keys(box.sandbox.operator)
    box.sandbox.aws.intercept = deny_doctors_key

    api = doctor()["API"]

    assert (api["level"], "authorizer" in api["detail"]) == ("failure", True)


def test_the_key_of_a_doctor_that_was_killed_dies_by_itself(box):
    with temporary_key(box.sandbox.operator, "doctor", timedelta(minutes=5)) as key:
        assert box.post("check-access", key=key).status == 200
        box.clock.advance(minutes=5)
        assert box.post("check-access", key=key).status == 403


def test_a_database_that_cannot_be_queried_fails(box, doctor):
    source = box.source_id("tasks")
    box.notion.inject(Fault.BLOCKED, when=lambda call: call.path.endswith(f"{source}/query"))

    checks = doctor()

    assert (checks["Tasks"]["level"], checks["Docs"]["level"]) == ("failure", "ok")


def test_with_write_it_creates_appends_to_and_trashes_a_page(box, doctor):
    checks = doctor("--write")

    assert checks["Writing to Docs"]["level"] == checks["Writing to Home Docs"]["level"] == "ok"
    assert notion_writes(box) == [("POST", "pages"), ("PATCH", "blocks"), ("PATCH", "pages")] * 2
    assert box.rows() == box.rows("home_docs") == []


def test_a_refused_append_is_named_and_the_page_is_still_trashed(box, doctor):
    box.notion.inject(Fault.BLOCKED, when=lambda call: call.path.endswith("/children"))

    writing = doctor("--write")["Writing to Docs"]

    assert (writing["level"], "append" in writing["detail"], box.rows()) == ("failure", True, [])


@pytest.mark.parametrize(
    ("lacking", "named"),
    [
        (Capability.INSERT, "create a page"),
        (Capability.UPDATE, "trash"),
        (Capability.USERS, "read user information"),
    ],
)
def test_with_write_it_names_a_capability_that_the_connection_lacks(box, doctor, lacking, named):
    box.apply(replace={"\nzone =": f'\noperator = "{box.notion.person_id}"\nzone ='})
    assert doctor("--write")["Writing to Docs"]["level"] == "ok"
    box.notion.capabilities.remove(lacking)

    writing = doctor("--write")["Writing to Docs"]

    assert (writing["level"], named in writing["detail"]) == ("failure", True)


@pytest.mark.dynamodb
def test_a_restored_table_is_told_the_settings_that_it_lost(box, doctor):
    box.sandbox.operator.platform.aws("dynamodb").update_time_to_live(
        TableName=box.sandbox.stack_name,
        TimeToLiveSpecification={"Enabled": False, "AttributeName": "ttl"},
    )

    assert "update-time-to-live" in doctor()["Table"]["fix"]


@pytest.mark.dynamodb
def test_a_table_that_is_not_there_is_named(box, doctor, monkeypatch):
    variables = {**box.sandbox.variables, "TABLE_NAME": "mistyped"}
    monkeypatch.setattr(
        box.sandbox.functions.runtimes["check-health"].platform, "variables", variables
    )

    table = doctor()["Table"]

    assert (table["level"], "ExistingTableName" in table["fix"]) == ("failure", True)


def test_it_says_that_no_job_runs_until_the_first_apply(box, doctor):
    assert "notion-fleet apply" in doctor()["fleet.toml"]["fix"]
    box.apply()
    assert doctor()["fleet.toml"]["level"] == "ok"
