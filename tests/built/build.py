"""What `sam build` made, and the events to run it with."""

import json
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet.fleet.keys import PingKey
from notion_fleet_local.hosting.template import ROOT, load_template
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_sandbox.sandbox import Sandbox

FUNCTIONS = load_template().functions
EVENT_KEY = "sandbox"  # the one in events/authorizer.json


@dataclass(frozen=True)
class Build:
    architecture: str

    @property
    def template(self) -> Path:
        return ROOT / ".aws-sam" / self.architecture / "build" / "template.yaml"

    @property
    def layer(self) -> Path:
        return self.template.parent / "CommonLayer" / "python"

    def code(self, function: str) -> Path:
        return self.template.parent / FUNCTIONS[function].logical_id


NATIVE = Build("arm64" if platform.machine() in ("aarch64", "arm64") else "x86_64")


def prepare(sandbox: Sandbox, function: str) -> None:
    """What its event needs that the default fleet lacks."""
    if function == "sync-github":
        apply_fleet(sandbox.operator, f'{default_fleet_text()}\n[github]\nowner = "birchworks"')
        sandbox.github.add_repo("birchworks/site")
    elif function == "healthz":
        sandbox.functions.invoke("check-health", {})
    elif function == "ping":
        secret = event_of(function)["rawPath"].split("/")[2]
        invocation = sandbox.operator.begin(seconds=10)
        agent_id, now = invocation.fleet.agents[0].id, invocation.now
        key = PingKey(hash=PingKey.hash_of(secret), agent_id=agent_id, label="", created_at=now)
        invocation.store.commit(key)


def event_of(function: str) -> dict[str, Any]:
    return json.loads((ROOT / "events" / f"{function}.json").read_text("utf-8"))
