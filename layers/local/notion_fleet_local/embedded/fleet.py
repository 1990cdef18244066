"""The template's functions, on a platform that needs no AWS."""

import os
import sys
from collections.abc import Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from aws_lambda_powertools import Logger

from notion_fleet.base.clock import Deadline
from notion_fleet.base.observability import failure_details
from notion_fleet.runtime import SEND_ALERTS, Runtime
from notion_fleet_local.embedded.alerting import AlertBatches, Deadlines
from notion_fleet_local.embedded.background import Background, Work
from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_local.embedded.uptime import Uptime
from notion_fleet_local.hosting.functions import Functions
from notion_fleet_local.hosting.template import load_template

_NAME = "notion-fleet"
_CLEANING = "cron(3 * * * ? *)"


def settings_in(environment: Mapping[str, str]) -> dict[str, str]:
    """Gives the variables that a stack takes as parameters, and Notion's address."""
    names = (*load_template().parameter_variables, "NOTION_BASE_URL")
    return {name: environment[name] for name in names if environment.get(name)}


def log_to_stderr(level: str | None = None) -> Logger:
    """Powertools sets a name up once, and each app.py takes the fleet's own for standard output."""
    return Logger(service=f"{_NAME}-embedded", level=level, stream=sys.stderr)


class EmbeddedFleet:
    """A Platform, with the runtime and the functions that stand on it."""

    fleet_cache: ClassVar[timedelta] = timedelta()  # Reading it costs next to nothing.
    alert_topic = None

    def __init__(self, database: SqliteTable, variables: Mapping[str, str], log: Logger) -> None:
        self.database, self.variables = database, variables
        # Metrics are for CloudWatch. The log has the same facts.
        self.runtime = Runtime(self, log=log, flush=lambda metrics: None)
        self.functions = Functions(_NAME, load_template().functions, lambda name: self.runtime)
        self._background = Background()
        self._alerts = AlertBatches(partial(self.functions.invoke, SEND_ALERTS))

    @property
    def write_fault(self) -> str | None:
        return self.database.write_fault

    def table(self, deadline: Deadline) -> SqliteTable:
        return self.database

    def secret(self, name: str) -> str:
        return os.environ.get(name, "")

    def how_to_set(self, secret_name: str) -> str:
        return f"set {secret_name}, for the server and for this command"

    def start(self, function: str, event: Mapping[str, Any]) -> None:
        self.database.when_durable(partial(self._start, function, event))

    def watch(self, mark: Path) -> None:
        """Watches the agents' deadlines and the server's own uptime, which `mark` records."""
        uptime, deadlines = (
            Uptime(self.runtime, self.database, mark),
            Deadlines(self.runtime, self.start),
        )
        self.database.on_written = deadlines.note
        self._logged(uptime.beat)  # The gap is recorded before any agent is judged.
        for work in (uptime.beat, deadlines.look):
            self._background.every(1, partial(self._logged, work))

    def start_schedules(self) -> None:
        self._background.on_schedule(_CLEANING, self._clean)
        for name, spec in self.functions.specs.items():
            if spec.schedule:
                work = partial(self.functions.invoke, name, {})
                self._background.on_schedule(spec.schedule, work)

    def finish(self, seconds: float) -> None:
        """Work that takes longer is cut off as by a crash, which the outbox is made for."""
        self._background.stop(seconds)

    def _start(self, function: str, event: Mapping[str, Any]) -> None:
        if function != SEND_ALERTS:
            self._background.with_retries(partial(self.functions.invoke, function, event))
        elif self._alerts.add(event["agent_ids"]):
            self._background.once(self._alerts.send)  # If it fails, the next check tells of them.

    def _clean(self) -> None:
        self._logged(lambda: self.database.clean(self.runtime.clock.now()))

    def _logged(self, work: Work) -> None:
        try:
            work()
        except Exception as error:
            self.runtime.log.error("Background work failed", extra=failure_details(error))
