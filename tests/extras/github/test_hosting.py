"""Where the address and the token come from: under `serve`, in the sandbox, and for `doctor`."""

import os
import subprocess

import httpx

from tests.cli.conftest import offline
from tests.embedded.conftest import cli, folder, variables
from tests.extras.github.support import FLEET_CHANGES, GITHUB, on_github, shown, syncing_fleet
from tests.support.box import KEY
from tests.support.served import COMMAND, Served

__all__ = ["cli", "folder", "offline", "variables"]


def test_serve_syncs_with_the_token_of_its_environment(box, cli, folder, variables, tmp_path):
    github = box.sandbox.github
    github.add_issue(github.add_repo("birchworks/site"), "Footer")
    file = tmp_path / "syncing.toml"
    text = syncing_fleet().replace("run_on_schedule = true", "")
    file.write_text(f'{text}api_url = "{github.url}"', "utf-8")
    assert cli("apply", "--file", file).code == 0
    key = cli("keys", "create", "GitHub Insyncerator", "--json").json["key"]

    with Served(folder, variables | {"GITHUB_TOKEN": github.token}) as server:
        reply = server.post("sync-github", key, {"apply": True}).json()

    assert reply["status_value"] == "complete"
    assert shown(box.rows("github_items")) == on_github(github)


def test_the_sandbox_asks_its_own_stand_in_whatever_fleet_toml_says(box, site):
    box.apply(replace=FLEET_CHANGES, append=f'{GITHUB}api_url = "{box.sandbox.notion_url}"')

    assert box.ok("sync-github")["rows_created"] == 1


def test_the_sandbox_uses_another_github_when_told(box, site, offline, tmp_path):
    github, file = box.sandbox.github, tmp_path / "syncing.toml"
    file.write_text(syncing_fleet(), "utf-8")
    command = [COMMAND, "sandbox", "--port", "0", "--key", "k", "--github-url", github.url]
    environment = {**os.environ, "GITHUB_TOKEN": github.token}

    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as sandbox:
        try:
            url = sandbox.stdout.readline().split()[-1]
            assert offline("apply", "--file", file, "--url", url, "--key", "k").code == 0
            reply = httpx.post(f"{url}/sync-github", headers={"Authorization": "Bearer k"}).json()
        finally:
            sandbox.terminate()

    assert [each["description"] for each in reply["changes"]] == ["Add birchworks/site"]


def test_doctor_says_whether_the_token_works(box, github, site, offline):
    def check():
        checks = offline("doctor", "--json", "--url", box.sandbox.url, "--key", KEY).json["checks"]
        return next(each["detail"] for each in checks if each["check"] == "GitHub")

    github.add_repo("birchworks/open").private = False
    assert "2 included repos of birchworks, 1 of them private" in check()
    github.sees_private = False
    assert "1 included repo of birchworks, and no private one" in check()
    github.token = "another"
    assert "401" in check()
