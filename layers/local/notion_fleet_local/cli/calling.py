"""`notion-fleet call`: a subcommand for each worker."""

import json
import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from notion_fleet.contract.catalog import WORKERS
from notion_fleet.contract.worker import Worker
from notion_fleet.transports.http import raw_body
from notion_fleet_local.cli.options import AsJson, on_a_fleet
from notion_fleet_local.cli.output import print_json, say
from notion_fleet_local.cli.trying import passing_sandbox
from notion_fleet_local.reference import request_fields
from notion_fleet_local.target import Target

app = typer.Typer(
    help="Call a worker. With no --stack or --url it runs in a sandbox that ends with the call.",
    no_args_is_help=True,
)

BodyFile = Annotated[
    str | None,
    typer.Argument(help="JSON, or a file with a body or an event. - is standard input."),
]


def _add(worker: Worker) -> None:
    fields = [f"  {f.path}  {f.type}. {f.description}".rstrip() for f in request_fields(worker)]
    listed = "\n\n\b\n" + "\n".join(fields) if fields else ""

    @app.command(worker.name, help=worker.description + listed, short_help=worker.description)
    @on_a_fleet
    def call(target: Target, file: BodyFile = None, as_json: AsJson = True) -> None:
        body = _body(file)
        with ExitStack() as stack:
            if not target.is_named:
                say("Running in a passing sandbox; pass --stack for your fleet.", stderr=True)
                sandbox = stack.enter_context(passing_sandbox())
                target = Target(url=sandbox.url, key=sandbox.key)
            status, reply = target.post(worker.name, body)
        print_json(reply)
        raise typer.Exit(0 if status < 400 else 1)


def _body(file: str | None) -> bytes:
    if file is None or file.lstrip().startswith("{"):
        return os.fsencode(file or "{}")
    sent = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    with suppress(ValueError, RecursionError):  # The worker will say what is wrong with it.
        event = json.loads(sent)
        if isinstance(event, dict) and "requestContext" in event:
            return raw_body(event)
    return sent


for _worker in WORKERS.values():
    _add(_worker)
