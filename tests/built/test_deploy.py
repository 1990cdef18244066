"""The life of a stack, with the real `sam` and `notion-fleet` commands against ministack."""

import json
from datetime import UTC, datetime
from functools import partial

import pytest

from notion_fleet_local.hosting.template import ROOT
from notion_fleet_local.loopback import LoopbackServer
from notion_fleet_sandbox.standin.faults import Fault
from notion_fleet_sandbox.standin.server import StandIn
from tests.built.build import NATIVE
from tests.built.deployed import DeployedStack
from tests.built.ministack import REGION, running_account
from tests.support import bodies
from tests.support.pages import title_of

pytestmark = pytest.mark.deploy

RELEASE = ROOT / ".aws-sam" / "46f040e"  # The Makefile checks it out and builds it.
TOKEN, EMAIL = "ntn_deploy_test", "operator@example.com"
AGENT = "Inbox Manager"
# What a user types for `make deploy`, which is Enter wherever docs/deploy.md asks for no more.
FIRST_ANSWERS = f"\n{REGION}\n{TOKEN}\nnone\nnone\n{EMAIL}" + "\n" * 100
LATER_ANSWERS = f"\n\n{TOKEN}\nghp_deploy_test\nnone" + "\n" * 100


@pytest.fixture(scope="module")
def notion():
    return StandIn(now=lambda: datetime.now(UTC), token=TOKEN)


@pytest.fixture(scope="module")
def account(notion, tmp_path_factory):
    folder = tmp_path_factory.mktemp("account")
    with LoopbackServer(notion) as server, running_account(folder, server.url) as account:
        yield account


def test_a_stack_is_deployed_upgraded_deleted_and_replaced_and_loses_nothing(
    account, notion, fleet
):
    """One test, since each step needs the one before and a deploy takes a while."""
    stack = DeployedStack(account, "notion-fleet")
    command = account.notion_fleet
    released = partial(command, checkout=RELEASE, AWS_DEFAULT_REGION=REGION)

    def digest(summary):
        return bodies.digest(fleet.find(AGENT), datetime.now(UTC)) | {"summary": summary}

    def digests_in_notion():
        return sum("Email Triage" in title_of(row) for row in notion.rows(docs))

    # The last release, set up by its own command.
    stack.deploy(RELEASE / "build", "--guided", "--stack-name", stack.name, typed=FIRST_ANSWERS)
    databases = released("init", "--page", notion.root_page_id)["databases"]
    docs = next(each["id"] for each in databases if each["database"] == "docs")
    released("apply")
    key = released("keys", "create", AGENT)["key"]
    early, waiting = digest("Before the upgrade"), digest("Caught by the upgrade")
    written = stack.post("write-agent-digest", early, key)
    assert written.status_code == 200, written.text
    notion.inject(Fault.RATE_LIMITED, times=100)
    assert stack.post("write-agent-digest", waiting, key).status_code == 202
    table = stack.physical_id("Table")

    # The upgrade. From here on, only samconfig.toml names the region.
    stack.deploy(NATIVE.template.parent, "--guided", typed=LATER_ANSWERS)
    notion.heal()
    assert stack.physical_id("Table") == table
    secrets = account.client("secretsmanager").list_secrets()["SecretList"]
    assert sorted("GitHub" in each["Description"] for each in secrets) == [False, True]
    assert command("apply")["changes"] == []
    resent = stack.post("write-agent-digest", early, key)
    assert resent.json()["page_id"] == written.json()["page_id"]
    stack.invoke("deliver-waiting")
    assert command("deliveries", "list")["deliveries"] == []
    assert stack.post("write-agent-digest", digest("After"), key).status_code == 200
    assert digests_in_notion() == 3

    made = command("keys", "create", AGENT)
    command("keys", "revoke", made["id"])
    assert stack.post("write-agent-digest", early, made["key"]).status_code == 403
    stack.invoke("check-health")
    assert problems(command("doctor", "--write")) == {}

    deny(stack, "CheckAccessRole", "dynamodb:DeleteItem")
    assert "IAM denies dynamodb:DeleteItem" in problems(command("doctor", code=1))["API"]

    # The table outlives its stack, and a new one takes it over.
    stack.delete()
    assert account.client("lambda").list_functions()["Functions"] == []
    heir = DeployedStack(account, "heir")
    parameters = (f"NotionToken={TOKEN}", f"AlertEmail={EMAIL}", f"ExistingTableName={table}")
    heir.deploy(
        NATIVE.template.parent, "--stack-name", heir.name, "--parameter-overrides", *parameters
    )
    assert heir.post("write-agent-digest", digest("In a new stack"), key).status_code == 200
    history = command("history", AGENT, "--stack", heir.name, AWS_REGION=REGION)
    assert len(history["runs"]) == digests_in_notion() == 4
    heir.delete()
    assert account.client("dynamodb").list_tables()["TableNames"] == [table]


def problems(doctor):
    return {each["check"]: each["detail"] for each in doctor["checks"] if each["level"] != "ok"}


def deny(stack, role, action):
    statement = {"Effect": "Deny", "Action": action, "Resource": "*"}
    stack.account.client("iam").put_role_policy(
        RoleName=stack.physical_id(role),
        PolicyName="denial",
        PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
    )
