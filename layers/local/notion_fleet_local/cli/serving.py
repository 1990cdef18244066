"""The command that runs a fleet without AWS."""

import os
import re
import shlex
import shutil
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from notion_fleet.base.errors import InvalidRequest, NotSetUp
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.runtime import Runtime
from notion_fleet_local.cli import first_start
from notion_fleet_local.cli.output import say
from notion_fleet_local.dashboard import sign_in_path
from notion_fleet_local.embedded.deployment import DEFAULT_HOST, DEFAULT_PORT
from notion_fleet_local.embedded.fleet import EmbeddedFleet, log_to_stderr, settings_in
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_local.hosting.template import load_template

app = typer.Typer()

_SECONDS = 30
_NOT_APPLIED = (
    "No fleet.toml has been applied to this folder, so it has the default agents and starts no "
    "jobs. For your own, run `notion-fleet init --agent <name>` and `notion-fleet apply`."
)


@app.command()
def serve(
    data: Annotated[
        Path,
        typer.Option(
            envvar="NOTION_FLEET_DATA", file_okay=False, help="The folder that holds the fleet."
        ),
    ],
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=0, max=65535)] = DEFAULT_PORT,
    notion_url: Annotated[
        str | None, typer.Option(help="In place of Notion's own; else NOTION_BASE_URL.")
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(help="Where agents reach it, if a proxy is in front.")
    ] = None,
    guided: Annotated[
        bool, typer.Option("--guided", help="First ask for what is missing, and set it up.")
    ] = False,
    link: Annotated[
        bool, typer.Option("--link", help="Print a link that signs you in. An empty fleet does.")
    ] = False,
) -> None:
    """Run the whole fleet in this process, with no AWS. A Notion token goes in NOTION_TOKEN."""
    from notion_fleet_local.embedded import server  # No other command needs uvicorn.

    if not host.strip():  # An empty host would mean every interface.
        raise InvalidRequest("--host: is empty.")
    folder, variables = DataFolder(data), settings_in(os.environ)
    if notion_url is not None:
        variables["NOTION_BASE_URL"] = _address("--notion-url", notion_url).removesuffix("/v1")
    public_url = public_url and _address("--public-url", public_url)
    if public_url and _is_one_of_our_routes(urlsplit(public_url).path):
        raise InvalidRequest("--public-url: its path is one of notion-fleet's own. Choose another.")
    if guided:
        with folder.held(), closing(folder.open_table()) as table:
            first_start.set_up(EmbeddedFleet(table, variables, log_to_stderr()).runtime)
    with closing(folder.open_table()) as table:
        runtime = EmbeddedFleet(table, variables, log_to_stderr()).runtime
        _check_the_fleet(runtime)
        is_empty = not runtime.begin(_SECONDS).fleet.agents
        sign_in = sign_in_path(runtime) if link or is_empty else None
    announce = partial(_announce, data, public_url, sign_in)
    server.serve(folder, (host, port), variables, public_url, announce)


def _address(option: str, url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+(/[\w.~%/-]*)?", url):
        raise InvalidRequest(f"{option}: is no address. It starts with http:// or https://.")
    return url.rstrip("/")


def _is_one_of_our_routes(path: str) -> bool:
    return bool(path) and any(f"{r.path}/".startswith(f"{path}/") for r in load_template().routes)


def _check_the_fleet(runtime: Runtime) -> None:
    first_start.begin_empty_if_new(runtime)
    if first_start.lacks_its_token(runtime) and sys.stdin.isatty():
        first_start.ask_for_the_token(runtime)
    if first_start.lacks_its_token(runtime):
        raise NotSetUp(
            "This fleet writes to Notion. "
            "Set NOTION_TOKEN to your integration's secret, and nothing else."
        )
    if runtime.store(_SECONDS).get(AppliedFleet.at()) is None:
        say(_NOT_APPLIED, "yellow", stderr=True)


def _announce(data: Path, public_url: str | None, sign_in: str | None, url: str) -> None:
    say(f"API:    {url}")
    say(f"MCP:    {url}/mcp")
    say(f"The dashboard is at {public_url or url}/dashboard")
    if sign_in:
        say("This link signs you in. It works once, for 15 minutes:")
        # The link is not wrapped, so that it can be opened.
        print(f"  {public_url or url}{sign_in}", flush=True)
    say("For the other commands:")
    if not shutil.which("notion-fleet"):  # This is the case after `make serve`.
        say(f'  export PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"')
    say(f"  export NOTION_FLEET_DATA={shlex.quote(str(data.resolve()))}")
