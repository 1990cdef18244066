"""The GitHub stand-in's replies, and our calls, against the schemas that GitHub publishes."""

import json
import re
from functools import cache

import graphql
import httpx
import pytest
from jsonschema import Draft4Validator, ValidationError

from notion_fleet.extras.github.client import BRANCHES
from notion_fleet_local.hosting.template import ROOT
from notion_fleet_sandbox.github import seed_github
from notion_fleet_sandbox.standin import github_json
from notion_fleet_sandbox.standin.github import Fault
from tests.extras.github.support import FLEET_CHANGES, sync

pytestmark = pytest.mark.built

PACKAGES = ROOT / ".tools" / "github" / "node_modules" / "@octokit"


@cache
def openapi():
    def with_nulls(schema):  # OpenAPI 3.0 has a word of its own for them
        return {"anyOf": [schema, {"type": "null"}]} if schema.get("nullable") is True else schema

    text = (PACKAGES / "openapi" / "generated" / "api.github.com.json").read_text("utf-8")
    return json.loads(text, object_hook=with_nulls)


@cache
def graphql_schema():
    answer = json.loads((PACKAGES / "graphql-schema" / "schema.json").read_text("utf-8"))
    return graphql.build_client_schema(answer.get("data", answer), assume_valid=True)


def resolved(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return openapi()["components"][kind][name]


def validate(value, schema):
    Draft4Validator({**schema, "components": openapi()["components"]}).validate(value)


def check_rest(request, response):
    """Gives the operation's path and the status."""
    path = re.sub(r"^/repositories/\d+", "/repos/owner/name", request.path)
    fitting = (p for p in openapi()["paths"] if re.fullmatch(re.sub(r"{.+?}", "[^/]+", p), path))
    template = min(fitting, key=lambda each: each.count("{"))
    operation = openapi()["paths"][template]["get"]
    parameters = {p["name"]: p["schema"] for p in map(resolved, operation.get("parameters", ()))}
    for name, (value,) in request.query.items():
        validate(
            value if parameters[name]["type"] == "string" else json.loads(value), parameters[name]
        )
    # Any call can be refused, though few operations say so.
    usual = {"$ref": "#/components/responses/not_found"} if response.status >= 300 else None
    described = resolved(operation["responses"].get(str(response.status), usual))
    validate(json.loads(response.body), described["content"]["application/json"]["schema"])
    return template, response.status


def check_graphql(request, response):
    """The real schema, run over the reply, must give that reply."""
    sent, answer = json.loads(request.body), json.loads(response.body)
    result = graphql.graphql_sync(
        graphql_schema(),
        sent["query"],
        answer["data"],
        variable_values=sent["variables"],
        type_resolver=lambda *_: "Commit",
    )
    assert (result.errors, result.data) == (None, answer["data"])
    return "/graphql", "errors" if "errors" in answer else 200


@pytest.fixture
def traffic(box, monkeypatch):
    exchanges, server = [], box.sandbox._github_server

    def recorded(request):
        exchanges.append((request, box.sandbox.github(request)))
        return exchanges[-1][1]

    monkeypatch.setattr(server, "application", recorded)
    return exchanges


def test_every_call_and_reply_fits_githubs_schemas(box, traffic):
    github = box.sandbox.github
    seed_github(github, box.clock.now())
    site, billing, handbook = github.repos
    billing.alerts, handbook.alerts, handbook.hides_branches = ["low"] * 101, None, True
    github.add_repo("sam/diary")
    github.add_repo("kim/blog").private = False
    for owner in ("sam", "kim", "birchworks"):
        box.apply(replace=FLEET_CHANGES, append=f'[github]\nowner = "{owner}"')
        sync(box)
    box.ok("audit-github-items")
    github.transfer(site.issues[1], billing)
    github.delete(site.issues[3])
    github.repos.remove(handbook)
    github.faults.append(Fault("/issues", 502, times=1))
    sync(box)
    github.rename(site, "birchworks/www")
    token = {"Authorization": f"Bearer {github.token}"}
    httpx.get(f"{github.url}/repos/birchworks/site", headers=token, follow_redirects=True)
    github.token = "another"
    sync(box)

    checked = {(check_graphql if r.method == "POST" else check_rest)(r, a) for r, a in traffic}

    repo = "/repos/{owner}/{repo}"
    assert checked >= {
        *((path, 200) for path in ("/user", "/user/repos", "/users/{username}/repos")),
        *(("/orgs/{org}/repos", status) for status in (200, 401, 404)),
        *((repo, status) for status in (200, 301, 404)),
        *((f"{repo}/issues", status) for status in (200, 502)),
        *((f"{repo}/issues/{{issue_number}}", status) for status in (200, 301, 410)),
        *((f"{repo}/dependabot/alerts", status) for status in (200, 403)),
        (f"{repo}/branches", 200),
        *(("/graphql", outcome) for outcome in (200, "errors")),
    }


def test_the_checks_can_fail(box, traffic, monkeypatch):
    monkeypatch.setattr(github_json, "_REPO_LINKS", "archive")
    box.connect_github()
    box.ok("sync-github")

    with pytest.raises(ValidationError, match="required"):
        check_rest(*traffic[0])
    assert graphql.validate(graphql_schema(), graphql.parse(BRANCHES)) == []
    assert graphql.validate(graphql_schema(), graphql.parse(BRANCHES.replace("committed", "made")))
