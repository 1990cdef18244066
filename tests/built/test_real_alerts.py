"""A failure of real borgmatic, told by `serve` to a real ntfy server and a real SMTP server."""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from notion_fleet_local.hosting.template import ROOT
from tests.embedded.conftest import cli, folder, offline, variables
from tests.support.mail_server import free_port, mail_server
from tests.support.served import Served

__all__ = ["cli", "folder", "offline", "variables"]

pytestmark = pytest.mark.built

TOOLS = ROOT / ".tools"


def eventually(read):
    for _ in range(200):
        with suppress(httpx.TransportError):
            if found := read():
                return found
        time.sleep(0.1)
    pytest.fail("Nothing came in twenty seconds.")


@pytest.fixture
def ntfy(tmp_path):
    """A client of the server."""
    address, config = f"127.0.0.1:{free_port()}", tmp_path / "ntfy.yml"
    config.write_text(f"listen-http: {address}\n")
    command = [TOOLS / "ntfy" / "bin" / "ntfy", "serve", "--config", config]
    with (
        subprocess.Popen(command, env={}) as server,
        httpx.Client(base_url=f"http://{address}", trust_env=False) as client,
    ):
        try:
            eventually(lambda: client.get("/v1/health").is_success)
            yield client
        finally:
            server.kill()


def fail_a_backup(home, ping_url):
    """At this verbosity, borgmatic sends the ping address in its output."""
    config = {
        "source_directories": [str(home)],
        "repositories": [{"path": str(home / "no-repository")}],
        "healthchecks": {"ping_url": ping_url, "send_logs": True},
        "monitoring_verbosity": 2,
    }
    (file := home / "borgmatic.yaml").write_text(json.dumps(config))
    command = [TOOLS / "clients" / "bin" / "borgmatic", "--config", file, "-v", "2", "create"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def test_the_cause_reaches_ntfy_and_mail_and_the_ping_address_does_not(
    ntfy, folder, variables, cli, tmp_path
):
    with mail_server() as mailbox, Served(folder, variables):
        Path("fleet.toml").write_text('[[agents]]\nname = "Backup"')
        assert cli("apply").code == 0
        assert cli("channels", "add", "ntfy", str(ntfy.base_url.join("/backups"))).code == 0
        assert cli("channels", "add", "apprise", mailbox.url).code == 0
        ping_url = cli("keys", "create", "Backup", "--ping").out.strip()
        backup = fail_a_backup(tmp_path, ping_url)
        pushed = eventually(lambda: ntfy.get("/backups/json?poll=1").text)
        mail = eventually(lambda: mailbox.mails)[0]

    secret = ping_url.rpartition("/")[2]
    assert (backup.returncode, secret in backup.stdout + backup.stderr) == (1, True)
    push = json.loads(pushed.splitlines()[0])
    for subject, text in ((push["title"], push["message"]), (mail["Subject"], mail.get_content())):
        assert "Backup" in subject
        assert "no-repository does not exist" in text
        assert secret not in subject + text
    assert secret not in cli("history", "Backup", "--json").out
