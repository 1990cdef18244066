"""An embedded fleet as commands reach it, whether its server runs or not."""

import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from notion_fleet.base.clock import Clock
from notion_fleet.runtime import Runtime
from notion_fleet_local.api_events import OPERATOR, http_event
from notion_fleet_local.embedded.fleet import EmbeddedFleet, log_to_stderr, settings_in
from notion_fleet_local.embedded.folder import DataFolder

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8780

_SECONDS_FOR_JOBS = 300
_STOPPED = "The server is not running, so agents cannot report and no alerts are sent."


@dataclass(frozen=True)
class Embedded:
    folder: DataFolder
    clock: Clock = field(default_factory=Clock)

    @property
    def name(self) -> str:
        return str(self.folder.path)

    @property
    def url(self) -> str:
        """Gives the address that agents call."""
        start = self.folder.last_start()
        return start.variables["API_URL"] if start else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"

    @property
    def running_at(self) -> str | None:
        start = self.folder.last_start()
        return start.url if start and self.folder.is_served() else None

    @property
    def runtime(self) -> Runtime:
        return self.fleet.runtime

    @cached_property
    def fleet(self) -> EmbeddedFleet:
        """Opens the fleet in this process, with the settings that the server last had."""
        start = self.folder.last_start()
        variables = {**settings_in(os.environ), **(start.variables if start else {})}
        return EmbeddedFleet(self.folder.open_table(), variables, log_to_stderr("ERROR"))

    def post(self, worker: str, body: bytes) -> tuple[int, dict[str, Any]]:
        """Runs the worker in this process, for want of a server."""
        response = self.fleet.functions.invoke(worker, http_event(f"/{worker}", body, OPERATOR))
        self.fleet.finish(_SECONDS_FOR_JOBS)
        status, reply = response["statusCode"], json.loads(response["body"])
        # The worker would not know until the health check was overdue.
        if worker == "get-fleet-status" and status == 200 and not self.running_at:
            reply |= {"healthy": False, "problems": [_STOPPED, *reply["problems"]]}
        return status, reply
