"""A built function in a process of its own, run by Lambda's runtime client as Lambda runs it."""

import json
import re
import subprocess
import tempfile
import time
import uuid
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

from notion_fleet_local.hosting.template import ROOT
from notion_fleet_local.loopback import DropConnection, HttpRequest, HttpResponse, LoopbackServer
from notion_fleet_sandbox.aws import REGION
from notion_fleet_sandbox.sandbox import Sandbox
from tests.built.build import FUNCTIONS, NATIVE

_PYTHON = ROOT / ".tools" / "runtime" / "bin" / "python"  # its venv holds only awslambdaric

# The variable that makes Python log each import, for `Container.imported`.
LOG_IMPORTS = {"PYTHONVERBOSE": "1"}


class FunctionFailed(Exception):
    """It raised, exited or timed out."""


@dataclass(frozen=True)
class _Posted:
    is_response: bool
    body: bytes


class Container:
    """The process starts with the first invocation, and ends with the `with` block."""

    def __init__(
        self,
        sandbox: Sandbox,
        function: str,
        *,
        code: Path | None = None,
        layer: Path = NATIVE.layer,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.function = function
        self._timeout = FUNCTIONS[function].timeout
        self._code = code or NATIVE.code(function)
        self._events: SimpleQueue[object] = SimpleQueue()
        self._posted: SimpleQueue[_Posted] = SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        self._runtime_api = LoopbackServer(self._serve)
        self._environment = {
            **sandbox.variables,
            "AWS_ACCESS_KEY_ID": function,  # by which the sandbox knows the caller
            "AWS_SECRET_ACCESS_KEY": "sandbox",
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": sandbox.aws_url,
            "AWS_LAMBDA_FUNCTION_NAME": f"{sandbox.stack_name}-{function}",
            "AWS_LAMBDA_RUNTIME_API": self._runtime_api.url.removeprefix("http://"),
            "HOME": str(self._code),  # which has no .aws
            "PYTHONDONTWRITEBYTECODE": "1",  # Lambda's folders are read-only
            "PYTHONPATH": str(layer),
            **(variables or {}),
        }

    def __enter__(self) -> Self:
        self._cleanup = ExitStack()
        self._output = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory())) / "output"
        self._cleanup.enter_context(self._runtime_api)
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._events.put(None)
        self._cleanup.close()

    def invoke(self, event: object) -> Any:
        self._events.put(event)
        self._process = self._process or self._start()
        ends = time.monotonic() + self._timeout
        while self._process.poll() is None and time.monotonic() < ends:
            with suppress(Empty):
                posted = self._posted.get(timeout=0.1)
                if posted.is_response:
                    return json.loads(posted.body)
                raise FunctionFailed(f"{posted.body.decode()}\n{self.output}")
        raise FunctionFailed(f"It gave no answer.\n{self.output}")

    @property
    def output(self) -> str:
        return self._output.read_text("utf-8", "replace")

    @property
    def imported(self) -> list[str]:
        return re.findall(r"^import '([\w.]+)' #", self.output, re.MULTILINE)

    @property
    def peak_megabytes(self) -> float:
        status = self._proc("status")
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    @property
    def cpu_seconds(self) -> float:
        return int(self._proc("schedstat").split()[0]) / 1e9

    def _proc(self, name: str) -> str:
        assert self._process
        return Path(f"/proc/{self._process.pid}/{name}").read_text()

    def _start(self) -> subprocess.Popen[bytes]:
        with self._output.open("wb") as output:
            return subprocess.Popen(
                [_PYTHON, "-m", "awslambdaric", "app.handler"],
                cwd=self._code,
                env=self._environment,
                stdout=output,
                stderr=output,
            )

    def _serve(self, request: HttpRequest) -> HttpResponse:
        """Lambda's Runtime API."""
        if not request.path.endswith("/invocation/next"):
            self._posted.put(_Posted(request.path.endswith("/response"), request.body))
            return HttpResponse(202)
        event = self._events.get()
        if event is None:
            raise DropConnection
        function = self._environment["AWS_LAMBDA_FUNCTION_NAME"]
        headers = {
            "Lambda-Runtime-Aws-Request-Id": str(uuid.uuid4()),
            "Lambda-Runtime-Deadline-Ms": str(int((time.time() + self._timeout) * 1000)),
            "Lambda-Runtime-Invoked-Function-Arn": f"arn:aws:lambda:{REGION}:0:function:{function}",
        }
        return HttpResponse.json(200, event, headers)
