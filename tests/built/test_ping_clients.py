"""Tools that speak the ping protocol, with nothing changed but the address.

The Python ones pin an older httpx, so they have a venv of their own.
"""

import subprocess

import pytest

from notion_fleet_local.hosting.template import ROOT
from notion_fleet_local.setup.keys import create_ping_key

pytestmark = pytest.mark.built

PYTHON = [ROOT / ".tools" / "clients" / "bin" / "python", "-c"]
HEALTHCHECKS_IO = """
import sys
from healthchecks_io import CheckTrap, Client

base, _, check = sys.argv[1].rpartition("/")
client = Client(ping_url=f"{base}/", api_url=base)
for divisor in (1, 0):
    with CheckTrap(client, check, suppress_exceptions=True):
        1 / divisor
"""
DECORATOR = """
import contextlib, sys
from healthchecks_decorator import healthcheck

job = healthcheck(url=sys.argv[1], send_start=True)(lambda divisor: 1 / divisor)
for divisor in (1, 0):
    with contextlib.suppress(ZeroDivisionError):
        job(divisor)
"""
CURL = ["sh", "-ec", 'for each in /start "" /start /fail; do curl -fsS -m 10 "$0$each"; done']


@pytest.mark.parametrize(
    "command",
    [[*PYTHON, HEALTHCHECKS_IO], [*PYTHON, DECORATOR], CURL],
    ids=["healthchecks-io", "healthchecks-decorator", "curl"],
)
def test_it_reports_start_success_and_failure(box, command):
    secret = create_ping_key(box.sandbox.operator, "Inbox Manager")[1]

    subprocess.run([*command, f"{box.sandbox.url}/ping/{secret}"], check=True, timeout=60)

    runs = box.ok("get-run-history", agent_name="Inbox Manager")["runs"]
    assert [(run["outcome"], run["duration_seconds"] is not None) for run in runs] == [
        ("failed", True),
        ("success", True),
    ]


BY_SLUG = """
import sys
from healthchecks_io import CheckTrap, Client

base, _, key = sys.argv[1].rpartition("/")
client = Client(ping_key=key, ping_url=f"{base}/", api_url=base)
with CheckTrap(client, slug="inbox-manager"):
    pass
client.exit_code_ping(3, slug="inbox-manager")
"""


def test_healthchecks_io_pings_by_slug(box):
    secret = create_ping_key(box.sandbox.operator, None)[1]

    subprocess.run([*PYTHON, BY_SLUG, f"{box.sandbox.url}/ping/{secret}"], check=True, timeout=60)

    runs = box.ok("get-run-history", agent_name="Inbox Manager")["runs"]
    assert [(run["outcome"], run["exit_status"]) for run in runs] == [
        ("failed", 3),
        ("success", None),
    ]
