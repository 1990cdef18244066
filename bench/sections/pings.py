"""Pings a second on `notion-fleet serve`, beside a bare handler and the last release."""

import io
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench.jobs import peak_megabytes, ping_until
from bench.tables import at_most, table
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet_local.embedded.fleet import EmbeddedFleet, log_to_stderr
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_local.hosting.template import ROOT
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_ping_key
from notion_fleet_sandbox.sandbox import Sandbox
from tests.support.runs import a_run
from tests.support.served import Served, notion_variables

_ROUNDS, _SECONDS = 30, 0.5  # Short turns, since the speed of a shared machine drifts.
_RELEASE = "46f040e"
_AGENTS = [f"job {number}" for number in range(20)]
_FLEET = "[pings]\nper_minute = 100000\n" + "".join(
    f'[[agents]]\nname = "{name}"\nschedule = "0 * * * *"\n' for name in _AGENTS
)


def measure() -> Iterator[str]:
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        variables = notion_variables(stack.enter_context(Sandbox("bench", logs=io.StringIO())))
        bare = [sys.executable, "-m", "bench.floor.server", root / "floor.db"]
        floor = stack.enter_context(subprocess.Popen(bare, stdout=subprocess.PIPE))
        stack.callback(floor.kill)
        targets = {"Bare handler": (floor.pid, int(floor.stdout.readline()), ["/ping"] * 20)}
        for name, days in (("serve, new", 0), ("serve, a year of hourly runs", 365)):
            paths = _prepare(root / str(days), days)
            served = stack.enter_context(Served(root / str(days), variables))
            targets[name] = served.process.pid, int(served.url.rpartition(":")[2]), paths
        source, paths = _prepare_release(root / "release")
        served = stack.enter_context(Served(root / "release" / "data", variables | source))
        targets["serve of 0.1.0, new"] = (
            served.process.pid,
            int(served.url.rpartition(":")[2]),
            paths,
        )
        rounds = [[_rate(*each[1:]) for each in targets.values()] for _ in range(_ROUNDS)]
        rates = [statistics.median(each) for each in zip(*rounds, strict=True)]
        yield table(
            [
                {
                    "Server": name,
                    "Pings a second": f"{rate:,.0f}",
                    "Bare handler's, to it (≤ 2)": at_most(2, rates[0] / rate),
                    "To 0.1.0's": f"{rate / rates[-1]:.2f}",
                    "Peak memory (< 120 MB)": at_most(120, peak_megabytes(pid), "{:.0f} MB"),
                }
                for (name, (pid, *_)), rate in zip(targets.items(), rates, strict=True)
            ]
        )


def _prepare(folder: Path, days: int) -> list[str]:
    """Gives each agent's ping path."""
    now = datetime.now(UTC)
    with closing(DataFolder(folder).open_table()) as database:
        runtime = EmbeddedFleet(database, {}, log_to_stderr()).runtime
        apply_fleet(runtime, _FLEET)
        times = [now - timedelta(hours=back + 1) for back in range(24 * days)]
        database.load(_past_run(name, at).to_item("1") for name in _AGENTS for at in times)
        return [f"/ping/{create_ping_key(runtime, name)[1]}" for name in _AGENTS]


def _prepare_release(folder: Path) -> tuple[dict[str, str], list[str]]:
    """Gives the variable that makes a command run the release's code, and its ping paths."""
    archive = f"--output={folder}.tar"
    subprocess.run(["git", "archive", archive, _RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(f"{folder}.tar", folder)
    source = {"PYTHONPATH": f"{folder}/layers/common{os.pathsep}{folder}/layers/local"}
    program = "from bench.sections import pings as p; print(*p._prepare(p.Path('data'), 0))"
    paths = subprocess.check_output([sys.executable, "-c", program], cwd=folder, env=source)
    return source, paths.decode().split()


def _past_run(agent_id: str, at: datetime) -> StoredRun:
    return StoredRun(run=a_run(agent_id, at, "past", source="ping", title="Ping"))


def _rate(port: int, paths: Sequence[str]) -> float:
    ends = time.monotonic() + _SECONDS
    return ping_until(lambda: time.monotonic() > ends, port, paths) / _SECONDS
