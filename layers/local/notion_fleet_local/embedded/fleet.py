"""The template's functions, on a platform that needs no AWS."""

import os
import sys
from collections.abc import Mapping
from datetime import timedelta
from functools import partial
from typing import ClassVar

from aws_lambda_powertools import Logger

from notion_fleet.base.clock import Deadline
from notion_fleet.base.observability import failure_details
from notion_fleet.base.store.table import StoreUnavailable
from notion_fleet.runtime import Runtime
from notion_fleet_local.embedded.background import Background
from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_local.hosting.functions import Functions
from notion_fleet_local.hosting.template import load_template

_NAME = "notion-fleet"
_CLEANING = "cron(3 * * * ? *)"


def settings_in(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that a stack takes as parameters, and where Notion is."""
    names = (*load_template().parameter_variables, "NOTION_BASE_URL")
    return {name: environment[name] for name in names if environment.get(name)}


def log_to_stderr(level: str | None = None) -> Logger:
    """Powertools sets a name up once, and each app.py takes the fleet's own for standard output."""
    return Logger(service=f"{_NAME}-embedded", level=level, stream=sys.stderr)


class EmbeddedFleet:
    """A Platform, with the runtime and the functions that stand on it."""

    fleet_cache: ClassVar[timedelta] = timedelta()  # reading it costs next to nothing
    alert_topic = None

    def __init__(self, database: SqliteTable, variables: Mapping[str, str], log: Logger) -> None:
        self.database, self.variables = database, variables
        # Metrics are for CloudWatch. The log has the same facts.
        self.runtime = Runtime(self, log=log, flush=lambda metrics: None)
        self.functions = Functions(_NAME, load_template().functions, lambda name: self.runtime)
        self._background = Background()

    def table(self, deadline: Deadline) -> SqliteTable:
        return self.database

    def secret(self, name: str) -> str:
        return os.environ.get(name, "")

    def how_to_set(self, secret_name: str) -> str:
        return f"set {secret_name}, for the server and for this command"

    def start(self, function: str, event: Mapping[str, object]) -> None:
        self._background.with_retries(partial(self.functions.invoke, function, event))

    def start_schedules(self) -> None:
        self._background.on_schedule(_CLEANING, self._clean)
        for name, spec in self.functions.specs.items():
            if spec.schedule:
                work = partial(self.functions.invoke, name, {})
                self._background.on_schedule(spec.schedule, work)

    def finish(self, seconds: float) -> None:
        """Work that takes longer is cut off as by a crash, which the outbox is made for."""
        self._background.stop(seconds)

    def _clean(self) -> None:
        try:
            self.database.clean(self.runtime.clock.now())
        except StoreUnavailable as error:
            self.runtime.log.error("Cleaning failed", extra=failure_details(error))
