"""Commands that need no AWS account: the sandbox, the demo and the OpenAPI file."""

import io
import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from notion_fleet.base.errors import InvalidRequest, NotSetUp
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet_local.cli.options import AsJson
from notion_fleet_local.cli.output import print_json, say
from notion_fleet_local.openapi import openapi_document

if TYPE_CHECKING:
    from notion_fleet_sandbox.sandbox import Sandbox

app = typer.Typer()

_TICK_SECONDS = 300


@app.command()
def sandbox(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1.")] = 8787,
    key: Annotated[str | None, typer.Option(help="The operator's key; else a random one.")] = None,
    notion_url: Annotated[
        str | None,
        typer.Option(help="Use this Notion, with NOTION_TOKEN and the *_DATABASE_ID variables."),
    ] = None,
    github_url: Annotated[
        str | None, typer.Option(help="Use this GitHub API, with GITHUB_TOKEN.")
    ] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Start with a month of runs and a sample workspace.")
    ] = False,
    empty: Annotated[bool, typer.Option("--empty", help="Start with no databases.")] = False,
    store: Annotated[
        Literal["dynamodb", "sqlite"], typer.Option(help="The stack's table, or that of `serve`.")
    ] = "dynamodb",
) -> None:
    """Serve every route on loopback, with moto for AWS and stand-ins for Notion and GitHub."""
    _require_the_extra()
    from notion_fleet_sandbox.consultancy import seed_consultancy
    from notion_fleet_sandbox.github import seed_github
    from notion_fleet_sandbox.history import seed_month
    from notion_fleet_sandbox.sandbox import OtherGitHub, OtherNotion, Sandbox
    from notion_fleet_sandbox.sqlite_store import passing_table

    if sum(map(bool, (notion_url, history, empty))) > 1:
        raise InvalidRequest("Pass only one of --notion-url, --history and --empty.")
    other = None
    if notion_url:
        if not os.environ.get("NOTION_TOKEN", "").strip():
            raise NotSetUp("--notion-url takes a token: set NOTION_TOKEN.")
        variables = {each.variable: os.environ.get(each.variable, "") for each in LAYOUTS.values()}
        base_url = notion_url.rstrip("/").removesuffix("/v1")
        other = OtherNotion(base_url, os.environ["NOTION_TOKEN"], variables)
    github = None
    if github_url:
        if not os.environ.get("GITHUB_TOKEN", "").strip():
            raise NotSetUp("--github-url takes a token: set GITHUB_TOKEN.")
        github = OtherGitHub(github_url.rstrip("/"), os.environ["GITHUB_TOKEN"])

    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    key = key or secrets.token_urlsafe(12)
    with (
        passing_table() if store == "sqlite" else nullcontext() as database,
        Sandbox(key, port, other, empty=empty, database=database, other_github=github) as running,
    ):
        seed_github(running.github, running.clock.now())
        if history:
            say("Playing a month of runs…")
            with running.unlogged():
                seed_month(running)
                seed_consultancy(running)
        _announce(running)
        # A history would look stalled after a quarter of an hour. Otherwise nothing runs unasked.
        while not stopped.wait(_TICK_SECONDS):
            if history:
                running.tick()


@app.command()
def demo() -> None:
    """Play a few days of the fleet through the real handlers."""
    with passing_sandbox() as running:
        from notion_fleet_sandbox.demo import Demo

        Demo(running).play()


@app.command()
def openapi(
    server: Annotated[str | None, typer.Option(help="The API's URL, for the file.")] = None,
    as_json: AsJson = True,
) -> None:
    """Print the API as OpenAPI 3.1."""
    print_json(openapi_document(server))


@contextmanager
def passing_sandbox() -> Iterator["Sandbox"]:
    _require_the_extra()
    from notion_fleet_sandbox.sandbox import Sandbox
    from notion_fleet_sandbox.sqlite_store import passing_table

    key = secrets.token_urlsafe(12)
    with passing_table() as table, Sandbox(key, logs=io.StringIO(), database=table) as running:
        yield running


def _require_the_extra() -> None:
    if not all(map(find_spec, ("moto", "flask"))):
        raise NotSetUp('This takes the sandbox extra. In the checkout: pip install ".[sandbox]"')


def _announce(running: "Sandbox") -> None:
    say(f"API:    {running.url}")
    say(f"Notion: {running.notion_url}")
    say(f"GitHub: {running.github_in_use.url}")
    if running.empty:
        say(f"Page:   {running.notion.root_page_id}")
    say(f"The dashboard is at {running.url}/dashboard. Sign in with {running.key}")
    say("For the other commands:")
    say(f"  export NOTION_FLEET_URL={running.url} NOTION_FLEET_KEY={running.key}")
