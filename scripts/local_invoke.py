"""Runs `sam local invoke` for one function, against a sandbox's AWS and Notion."""

import argparse
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from notion_fleet_local.hosting.template import ROOT, load_template
from notion_fleet_sandbox.aws import REGION
from notion_fleet_sandbox.sandbox import Sandbox
from scripts.relay import Relay

_KEY = "sandbox"  # the one in events/authorizer.json


def local_invoke(built_template: Path, name: str) -> int:
    with Sandbox(_KEY) as sandbox, ExitStack() as relays:
        variables = {
            **sandbox.variables,
            "AWS_ENDPOINT_URL": _seen_from_containers(sandbox.aws_url, relays),
            "NOTION_BASE_URL": _seen_from_containers(sandbox.notion_url, relays),
        }
        command = [
            *("sam", "local", "invoke", sandbox.template.functions[name].logical_id),
            *("--template", str(_copy_with(variables, built_template))),
            *("--event", str(ROOT / "events" / f"{name}.json")),
            *("--region", REGION),
        ]
        # SAM hands its own credentials to the function.
        credentials = {"AWS_ACCESS_KEY_ID": name, "AWS_SECRET_ACCESS_KEY": "sandbox"}
        return subprocess.call(command, env={**os.environ, **credentials})


def _copy_with(variables: dict[str, str], template: Path) -> Path:
    """`--env-vars` only overrides what a template declares, and ours declares no endpoints."""
    document = yaml.safe_load(template.read_text("utf-8"))
    document["Globals"]["Function"]["Environment"]["Variables"] = variables
    copy = template.with_name("local-invoke.yaml")  # beside it, since its paths are relative
    copy.write_text(yaml.safe_dump(document, sort_keys=False), "utf-8")
    return copy


def _seen_from_containers(url: str, relays: ExitStack) -> str:
    if sys.platform != "linux" or "Desktop" in _docker("info", "--format", "{{.OperatingSystem}}"):
        return url.replace("127.0.0.1", "host.docker.internal")
    # SAM keeps its containers on the bridge, even with `--docker-network host`.
    gateway = "{{(index .IPAM.Config 0).Gateway}}"
    address = _docker("network", "inspect", "bridge", "--format", gateway)
    return relays.enter_context(Relay(address, url)).url


def _docker(*arguments: str) -> str:
    return subprocess.check_output(["docker", *arguments], text=True).strip()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("built_template", type=Path)
    parser.add_argument("worker", choices=sorted(load_template().functions))
    arguments = parser.parse_args()
    sys.exit(local_invoke(arguments.built_template, arguments.worker))
