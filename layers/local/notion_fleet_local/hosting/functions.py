"""The template's functions, loaded from their own app.py and invoked as Lambda would."""

import runpy
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from notion_fleet.runtime import Runtime
from notion_fleet_local.hosting.template import FunctionSpec


@dataclass(frozen=True)
class _Context:
    function_name: str
    ends: float
    aws_request_id: str = field(default_factory=lambda: secrets.token_hex(16))

    def get_remaining_time_in_millis(self) -> int:
        return int((self.ends - time.monotonic()) * 1000)


class Functions:
    def __init__(
        self, stack_name: str, specs: Mapping[str, FunctionSpec], runtime: Callable[[str], Runtime]
    ) -> None:
        self.stack_name = stack_name
        self.specs = specs
        self.runtimes = {name: runtime(name) for name in specs}
        self._handlers: dict[str, Callable[[Any, Any], Any]] = {}
        self._loading = threading.Lock()
        self._started: list[threading.Thread] = []
        self.held: dict[str, list[object]] = {}  # A start of one of these only lists its event.

    def invoke(self, name: str, event: object) -> Any:
        spec = self.specs[name]
        handler = self._handlers.get(name) or self.load(name)
        context = _Context(f"{self.stack_name}-{name}", time.monotonic() + spec.timeout)
        return handler(event, context)

    def start(self, name: str, event: object) -> None:
        """Invokes the function asynchronously."""
        if name in self.held:
            self.held[name].append(event)
            return
        thread = threading.Thread(target=self._invoke_unheard, args=(name, event), daemon=True)
        thread.start()
        self._started.append(thread)

    def wait_for_started(self) -> None:
        """Returns when every asynchronous invocation has ended."""
        while self._started:
            self._started.pop().join()

    def _invoke_unheard(self, name: str, event: object) -> None:
        with suppress(Exception):  # The function has logged it, and nobody waits for an answer.
            self.invoke(name, event)

    def load(self, name: str) -> Callable[[Any, Any], Any]:
        with self._loading:
            if name not in self._handlers:
                deployed = runpy.run_path(str(self.specs[name].folder / "app.py"))["handler"]
                self._handlers[name] = replace(deployed, runtime=self.runtimes[name])
            return self._handlers[name]
