"""`notion-fleet run`, as a process of its own."""

import signal
import socket
import subprocess
import sys

import pytest

from notion_fleet_local.loopback import LoopbackServer
from notion_fleet_local.setup.keys import create_ping_key
from tests.support.receivers import Receiver
from tests.support.served import COMMAND


@pytest.fixture
def hook():
    receiver = Receiver()
    with LoopbackServer(receiver) as server:
        receiver.url = f"{server.url}/ping/s3cr3t"
        yield receiver


def run(address, script, **options):
    command = [COMMAND, "run", "--ping", address, "--", "sh", "-c", script]
    return subprocess.run(command, capture_output=True, timeout=60, **options)


def test_it_passes_input_output_and_status_through_and_the_fleet_has_one_timed_run(box):
    box.apply('[[agents]]\nname = "Backup"')
    address = f"{box.sandbox.url}/ping/{create_ping_key(box.sandbox.operator, 'Backup')[1]}"

    ran = run(address, "cat; echo The disk is full >&2; exit 3", input=b"\xff in\n")

    assert (ran.returncode, ran.stdout, ran.stderr) == (3, b"\xff in\n", b"The disk is full\n")
    (past,) = box.ok("get-run-history", agent_name="Backup")["runs"]
    assert (past["outcome"], past["duration_seconds"]) == ("failed", 0)
    assert "The disk is full" in past["output"]


def test_it_sends_one_rid_the_addresss_query_and_only_the_tail_and_tries_again(hook):
    hook.script = [200, 503]

    ran = run(f"{hook.url}/backup/?create=1", "seq 200000")

    start, end = hook.taken
    assert (start.path, end.path) == ("/ping/s3cr3t/backup/start", "/ping/s3cr3t/backup/0")
    assert (start.query, sorted(end.query)) == (end.query, ["create", "rid"])
    assert (end.body, ran.stdout.count(b"\n"), ran.stderr) == (ran.stdout[-10_000:], 200_000, b"")


def test_a_signal_reaches_the_job_is_reported_and_ends_the_command_the_same_way(hook):
    command = [COMMAND, "run", "--ping", hook.url, "--", "sh", "-c", "echo up; exec sleep 30"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()

    assert (process.returncode, hook.taken[-1].path) == (-signal.SIGTERM, "/ping/s3cr3t/143")


def test_the_job_runs_when_the_fleet_is_down_or_the_address_is_wrong():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"http://127.0.0.1:{closed.getsockname()[1]}/ping/s3cr3t", ""):
            ran = run(address, "echo done")

            assert (ran.returncode, ran.stdout) == (0, b"done\n")
            assert (b"not reported" in ran.stderr, b"s3cr3t" in ran.stderr) == (True, False)


def test_a_command_that_is_not_there_is_a_failed_run(hook):
    ran = subprocess.run(
        [COMMAND, "run", "--ping", hook.url, "--", "./absent"], capture_output=True
    )

    assert (ran.returncode, hook.taken[-1].path) == (127, "/ping/s3cr3t/127")


def test_it_imports_no_library():
    script = (
        "import sys; before = set(sys.modules)\n"
        "import notion_fleet_local.cli.main, notion_fleet_local.job_runner.command\n"
        "print({m.partition('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )

    assert subprocess.check_output([sys.executable, "-c", script]) == b"{'notion_fleet_local'}\n"
