"""The template, and whether every worker has all its pieces."""

import json
import re
import runpy
from fnmatch import fnmatchcase

import pytest

from notion_fleet import wiring
from notion_fleet.contract.catalog import WORKERS
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet_local import reference
from notion_fleet_local.hosting.routes import Route
from notion_fleet_local.hosting.template import ROOT, load_template
from notion_fleet_local.setup.aws_checks import SCHEDULES
from notion_fleet_sandbox.aws import AwsCall
from scripts.write_template import template_text
from tests.support import policies
from tests.support.policies import is_granted, needs, partitions_of, statements_of, violations

TEMPLATE = load_template()
PUBLIC = {route.function for route in TEMPLATE.routes if route.is_public}
READ_BY_KEY = ["dynamodb:GetItem", "dynamodb:BatchGetItem"]
CHANGED_BY = {"KEYS": {"dashboard"}, "PING-KEYS": {"dashboard"}, "FLEET": {"dashboard", "ping"}}


def _tests_of(capability):
    return (ROOT / "tests" / capability.replace(".", "/")).rglob("*.py")


@pytest.mark.parametrize("name", WORKERS)
def test_a_worker_has_its_function_route_event_and_tests(name):
    spec = TEMPLATE.functions[name]
    tests = [t for each in wiring.CAPABILITIES for t in _tests_of(each)]

    assert spec.routes == (Route("POST", f"/{name}", name),)
    assert runpy.run_path(str(spec.folder / "app.py"))["handler"].worker is WORKERS[name]
    assert (
        json.loads((ROOT / "events" / f"{name}.json").read_text("utf-8"))["rawPath"] == f"/{name}"
    )
    assert any(spec.folder.name in t.name or name in t.read_text("utf-8") for t in tests)


def test_there_is_no_function_without_its_purpose():
    scheduled = {name for name, spec in TEMPLATE.functions.items() if spec.schedule}

    assert set(TEMPLATE.functions) == {
        *WORKERS,
        *SCHEDULES,
        *PUBLIC,
        "authorizer",
        "mcp",
        "send-alerts",
        "metrics",
        "traces",
    }
    assert scheduled == set(SCHEDULES)
    assert len(list((ROOT / "functions").glob("*/app.py"))) == len(TEMPLATE.functions)


def test_the_reference_is_current():
    assert (ROOT / "docs" / "workers.md").read_text("utf-8") == reference.markdown(), "make docs"


def test_no_worker_opts_out_of_the_authorizer():
    assert TEMPLATE.properties("Api")["Auth"]["DefaultAuthorizer"] == "BearerKey"
    assert not PUBLIC & {*WORKERS, "mcp", "metrics", "traces"}
    for spec in TEMPLATE.functions.values():
        for event in TEMPLATE.properties(spec.logical_id).get("Events", {}).values():
            assert "Auth" not in event["Properties"] or spec.name in PUBLIC
            assert event["Type"] != "HttpApi" or event["Properties"]["ApiId"] == {"Ref": "Api"}


def test_every_database_has_its_variable():
    declared = TEMPLATE.document["Globals"]["Function"]["Environment"]["Variables"]

    assert {layout.variable for layout in LAYOUTS.values()} <= set(declared)


def test_the_functions_are_as_their_files_declare():
    assert (ROOT / "template.yaml").read_text("utf-8") == template_text(), "make template"


@pytest.mark.parametrize("name", TEMPLATE.functions)
def test_rights_are_narrow_and_each_action_has_one_statement(name):
    statements = statements_of(TEMPLATE, name)
    actions = [action for statement in statements for action in statement["Action"]]

    assert len(actions) == len(set(actions))
    for statement in statements:
        assert "*" not in json.dumps([statement["Action"], statement["Resource"]])
        if statement["Action"][0].startswith("dynamodb:"):
            patterns = partitions_of(statement)
            reached = {p for p in CHANGED_BY if any(fnmatchcase(p, q) for q in patterns)}
            assert "KEYS" not in reached or name in {"authorizer", "dashboard"}
            if statement["Action"] != READ_BY_KEY:
                assert all(name in CHANGED_BY[partition] for partition in reached)
                assert not reached or statement["Action"] != ["dynamodb:DeleteItem"]


def test_keys_that_two_statements_allow_singly_are_refused_together(box, monkeypatch):
    def put(partition):
        condition = {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [partition]}}
        return {"Action": "dynamodb:PutItem", "Resource": {"Ref": "Table"}, "Condition": condition}

    monkeypatch.setattr(policies, "statements_of", lambda *_: [put("AGENTS"), put("OUTBOX")])

    def may(action, *partitions):
        return is_granted(box.sandbox, "any", action, box.sandbox.stack_name, partitions)

    assert may("dynamodb:PutItem", "AGENTS")
    assert not may("dynamodb:PutItem", "AGENTS", "OUTBOX")
    assert not may("dynamodb:Put", "AGENTS")


def test_the_dispatcher_may_start_every_worker_that_does_a_run(box):
    for name in (name for name, worker in WORKERS.items() if worker.does_a_run):
        function = f"{box.sandbox.stack_name}-{name}"

        assert is_granted(box.sandbox, "dispatch-jobs", "lambda:InvokeFunction", function)


@pytest.mark.dynamodb
def test_the_policy_check_sees_real_calls_and_can_fail(box):
    box.digest()
    calls = [call for call in box.aws_calls if call.caller == "write-agent-digest"]
    as_a_reader = [AwsCall("read-snapshot", c.service, c.operation, c.parameters) for c in calls]

    assert ("dynamodb:PutItem", box.sandbox.stack_name, "SUMMARIES") in [
        (action, table, key) for c in calls for action, table, keys in needs(c) for key in keys
    ]
    assert violations(box.sandbox, calls) == []
    refused = violations(box.sandbox, as_a_reader)
    assert any(
        re.match("read-snapshot may not dynamodb:PutItem on .*SUMMARIES", e) for e in refused
    )
