"""Credentials and regions, as people really have them set up."""

import hashlib
import json
from pathlib import Path

import pytest

from notion_fleet_local.target import Target

GUIDED = """version = 0.1
[default.deploy.parameters]
stack_name = "notion-fleet"
[default.global.parameters]
region = "eu-west-1"
"""
OLDER_SAM = 'version = 0.1\n[default.deploy.parameters]\nregion = "eu-north-1"\n'
TWO_STACKS = GUIDED + '[test.deploy.parameters]\nstack_name = "trial"\nregion = "ca-central-1"\n'


@pytest.fixture
def profile(box, offline, monkeypatch):
    """The default profile. Whatever is asked of AWS goes to the sandbox."""
    monkeypatch.setenv("AWS_CONFIG_FILE", "config")
    monkeypatch.setenv("AWS_ENDPOINT_URL", box.sandbox.aws_url)
    path = Path("config")
    path.write_text("[default]\nregion = us-west-2\naws_access_key_id = operator\n")
    path.write_text(path.read_text() + "aws_secret_access_key = sandbox\n")
    return path


@pytest.mark.parametrize(
    ("named", "variables", "saved", "region"),
    [
        ({}, {}, None, "us-west-2"),
        ({}, {"AWS_REGION": "ap-south-1"}, None, "ap-south-1"),
        ({}, {"AWS_REGION": "ap-south-1", "AWS_DEFAULT_REGION": "sa-east-1"}, None, "ap-south-1"),
        ({}, {"AWS_REGION": "", "AWS_DEFAULT_REGION": "sa-east-1"}, GUIDED, "sa-east-1"),
        ({}, {}, GUIDED, "eu-west-1"),
        ({}, {}, "\ufeff" + OLDER_SAM, "eu-north-1"),
        ({"stack_name": "trial"}, {}, TWO_STACKS, "ca-central-1"),
        ({"stack_name": "another"}, {}, GUIDED, "us-west-2"),
        ({"region": "us-east-2"}, {"AWS_REGION": "ap-south-1"}, "not toml", "us-east-2"),
    ],
)
def test_the_region_is_the_flags_the_environments_sams_or_the_profiles(
    profile, monkeypatch, named, variables, saved, region
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    if saved:
        Path("samconfig.toml").write_text(saved, "utf-8")

    assert Target(**named).stack.aws("cloudformation").meta.region_name == region


def test_a_broken_samconfig_is_named(profile, offline):
    Path("samconfig.toml").write_text("[default")

    ran = offline("keys", "list")

    assert (ran.code, "samconfig.toml is not TOML" in ran.err) == (2, True)


@pytest.mark.dynamodb
def test_a_profile_of_aws_login_works(box, profile, offline, monkeypatch):
    session = "arn:aws:iam::123456789012:user/operator"
    profile.write_text(f"[default]\nregion = us-east-1\nlogin_session = {session}\n")
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", ".")
    credentials = {
        "accessKeyId": "logged-in",
        "secretAccessKey": "sandbox",
        "sessionToken": "sandbox",
        "accountId": "123456789012",
        "expiresAt": "2999-01-01T00:00:00Z",
    }
    cached = {"accessToken": credentials, "refreshToken": "-", "dpopKey": "-", "clientId": "-"}
    Path(f"{hashlib.sha256(session.encode()).hexdigest()}.json").write_text(json.dumps(cached))

    ran = offline("keys", "list", "--stack", box.sandbox.stack_name)

    assert (ran.code, {call.caller for call in box.aws_calls}) == (0, {"logged-in"})
