"""The command's tree, and the one place where an expected error becomes a message."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer
from botocore.exceptions import BotoCoreError, ClientError

from notion_fleet.base.errors import FleetError
from notion_fleet.base.store.table import Conflict, StoreUnavailable
from notion_fleet_local.cli import (
    backups,
    calling,
    channels,
    keys,
    queues,
    serving,
    setting_up,
    trying,
    watching,
)
from notion_fleet_local.cli.output import print_json, say

_COULD_NOT_RUN = 2  # The status 1 is for a command that ran and has bad news.

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _commands in (trying.app, serving.app, setting_up.app, watching.app, backups.app):
    app.add_typer(_commands)
app.add_typer(keys.app, name="keys")
app.add_typer(channels.app, name="channels")
app.add_typer(queues.reviews, name="reviews")
app.add_typer(queues.deliveries, name="deliveries")
app.add_typer(calling.app, name="call")


@app.callback(invoke_without_command=True)
def _root(
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Watch a fleet of scheduled agents: AI agents in Notion or elsewhere, and cron jobs."""
    if show_version:
        say(version("notion-fleet"))
        raise typer.Exit


@app.command("run")
def _run() -> None:
    """Run a command, and report its start, exit status and output to a ping address."""
    raise AssertionError("main.py starts this command; it is here to be listed by --help")


def run_app() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Titles have emoji, whatever the locale.
    try:
        app(prog_name="notion-fleet")
    except (FleetError, BotoCoreError, ClientError, OSError, Conflict) as error:
        message = _explain(error)
        if "--json" in sys.argv:
            print_json({"success": False, "error": message})
        say(f"Error: {message}", "red", stderr=True)
        sys.exit(_COULD_NOT_RUN)


def _explain(error: Exception) -> str:
    match error:
        case StoreUnavailable() if isinstance(error.__cause__, BotoCoreError | ClientError):
            return _explain(error.__cause__)
        case BotoCoreError() | ClientError():
            return (
                f"{str(error).rstrip('.')}. Check your AWS credentials, --profile and --region, "
                "or pass --data for a fleet without AWS, or --url and --key for a sandbox."
            )
        case OSError(filename=str(name)):
            return f"{name}: {error.strerror}."
        case Conflict():
            return "Someone else changed it at the same moment. Run the command again."
    return str(error)
