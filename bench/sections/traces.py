"""Spans a second and peak memory on `notion-fleet serve`, by the size of a trace."""

import io
import statistics
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from bench.jobs import peak_megabytes
from bench.tables import table
from notion_fleet_local.embedded.fleet import EmbeddedFleet, log_to_stderr
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_key
from notion_fleet_sandbox.sandbox import Sandbox
from tests.support.served import Served
from tests.support.traces import body_of, chat, export, span, tool

_ROUNDS, _SECONDS = 3, 2
_AGENTS = [f"agent {number}" for number in range(4)]  # Each has a client of its own.
_USUAL_TURNS = 10  # A turn is a call to a model and one to a tool.
_PROMPT = {"gen_ai.input.messages": "word " * 1600}  # pydantic-ai sends about this much a call.
_PLACEHOLDER = int("a5" * 16, 16)


def measure() -> Iterator[str]:
    with Sandbox("bench", logs=io.StringIO()) as sandbox:
        variables = {"NOTION_BASE_URL": sandbox.notion_url}
        yield table([_row(turns, variables) for turns in (_USUAL_TURNS, 10 * _USUAL_TURNS)])


def _row(turns: int, variables: Mapping[str, str]) -> dict[str, object]:
    now, own = datetime.now(UTC), {"trace": _PLACEHOLDER}
    spans = [chat(2 * n + 2, now, said=_PROMPT, **own) for n in range(turns)]
    spans += [*(tool(2 * n + 3, now, **own) for n in range(turns)), span(1, now, **own)]
    body, ids = body_of(spans), count(1)
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root) / "data"
        with closing(DataFolder(folder).open_table()) as database:
            runtime = EmbeddedFleet(database, {}, log_to_stderr()).runtime
            apply_fleet(runtime, "".join(f'[[agents]]\nname = "{name}"\n' for name in _AGENTS))
            keys = [create_key(runtime, name)[1] for name in _AGENTS]

        def send(key: str) -> None:
            new = body.replace(_PLACEHOLDER.to_bytes(16), next(ids).to_bytes(16))
            response = export(served.http, key, new)
            assert (response.status_code, response.content) == (200, b""), response.content

        def client(key: str) -> float:
            began, sent = time.monotonic(), 0
            while time.monotonic() < began + _SECONDS:
                send(key)
                sent += 1
            return sent / (time.monotonic() - began)

        with Served(folder, variables) as served, ThreadPoolExecutor(len(keys)) as pool:
            send(keys[0])  # The first request loads the decoder and the prices.
            rate = statistics.median(sum(pool.map(client, keys)) for _ in range(_ROUNDS))
            return {
                "Spans a trace": len(spans),
                "Size": f"{len(body) // 1000:,} KB",
                "Traces a second": f"{rate:,.0f}",
                "Spans a second": f"{rate * len(spans):,.0f}",
                "Peak memory": f"{peak_megabytes(served.process.pid):.0f} MB",
            }
