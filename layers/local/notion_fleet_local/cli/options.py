"""The options that every command on a fleet takes."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from notion_fleet.base.errors import InvalidRequest
from notion_fleet_local.target import DEFAULT_STACK, Target

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
FleetFile = Annotated[Path, typer.Option("--file", "-f", help="The fleet's file.", dir_okay=False)]
FLEET_FILE = Path("fleet.toml")


def _where(name: str, text: str) -> inspect.Parameter:
    annotation = Annotated[str | None, typer.Option(f"--{name}", help=text)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


_TARGET_OPTIONS = (
    _where("stack", f"The stack's name; else NOTION_FLEET_STACK, else {DEFAULT_STACK}."),
    _where("profile", "The AWS profile."),
    _where("region", "The AWS region; else AWS_REGION, samconfig.toml's, or the profile's."),
    _where("data", "The folder of `serve`, in place of a stack; else NOTION_FLEET_DATA."),
    _where("url", "A sandbox or an API, in place of a stack; else NOTION_FLEET_URL."),
    _where("key", "The key for --url; else NOTION_FLEET_KEY."),
)


def _target(
    stack: str | None,
    profile: str | None,
    region: str | None,
    data: str | None,
    url: str | None,
    key: str | None,
) -> Target:
    """A flag beats the environment, so that a sandbox's variables never divert a --stack."""
    if data == "":  # This comes from a variable that is not set, and never means "use AWS".
        raise InvalidRequest("--data: is empty.")
    names_aws = stack or profile or region
    if url and names_aws:
        raise InvalidRequest("Pass --url, or --stack, --profile and --region, but not both.")
    if data and (url or names_aws):
        raise InvalidRequest("Pass --data without --url, --stack, --profile or --region.")
    if not (names_aws or data or url):
        data, url = (os.environ.get(f"NOTION_FLEET_{name}") or None for name in ("DATA", "URL"))
        if data and url:
            raise InvalidRequest("NOTION_FLEET_DATA and NOTION_FLEET_URL are both set. Unset one.")
    stack = stack or os.environ.get("NOTION_FLEET_STACK")
    key = key or os.environ.get("NOTION_FLEET_KEY")
    return Target(stack, profile, region, url, key, Path(data).expanduser() if data else None)


def on_a_fleet(command: Callable[..., None]) -> Callable[..., None]:
    """Replaces a command's first parameter, a Target, by the options that make one."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        command(_target(*(arguments.pop(option.name) for option in _TARGET_OPTIONS)), **arguments)

    _, *own = inspect.signature(command).parameters.values()
    parameters = [*own, *_TARGET_OPTIONS]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
