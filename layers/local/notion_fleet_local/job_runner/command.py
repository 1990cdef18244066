"""Running a job between two pings."""

import argparse
import os
import signal
from collections.abc import Sequence

from notion_fleet_local.job_runner.child import run_child
from notion_fleet_local.job_runner.reporting import Reporter


def run_job(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="notion-fleet run",
        usage="%(prog)s --ping ADDRESS -- COMMAND [ARGUMENT ...]",
        description="Run a command, and report its start, exit status and the end of its output. "
        "The command runs whether or not notion-fleet answers.",
    )
    parser.add_argument(
        "--ping",
        metavar="ADDRESS",
        default=os.environ.get("NOTION_FLEET_PING", ""),
        help="the job's ping address; else NOTION_FLEET_PING",
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parsed = parser.parse_args(arguments)
    command = parsed.command[1:] if parsed.command[:1] == ["--"] else parsed.command
    if not command:
        parser.error("name the command, after --")

    reporter = Reporter(parsed.ping)
    reporter.start()
    code, tail = run_child(command)
    status = 128 - code if code < 0 else code  # A shell counts a signal in this way.
    reporter.finish(status, tail)
    if code < 0:  # The caller should see the same signal.
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    return status
