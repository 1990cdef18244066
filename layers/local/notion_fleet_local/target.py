"""The fleet that a command acts on: a deployed stack, a folder, or whatever answers at a URL."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
from botocore.exceptions import ClientError

from notion_fleet.base.aws import AwsClients, aws_clients
from notion_fleet.base.clock import Clock
from notion_fleet.base.errors import FleetError, NotSetUp, Unauthorized, Unavailable
from notion_fleet.base.platform import AwsPlatform, Platform
from notion_fleet.runtime import Runtime
from notion_fleet_local.api_events import OPERATOR, http_event
from notion_fleet_local.embedded.deployment import Embedded
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_local.region import default_region
from notion_fleet_local.setup.keys import temporary_key

Json = dict[str, Any]

DEFAULT_STACK = "notion-fleet"

_SECONDS = 35
_KEY_LIFE = timedelta(minutes=5)
_FROM_AFAR = (10, _SECONDS)


@dataclass(frozen=True)
class Stack:
    """A stack on AWS. It is reached with the operator's AWS credentials, so it takes no key."""

    name: str
    aws: AwsClients
    clock: Clock
    platform: Callable[[Mapping[str, str], AwsClients], Platform] = AwsPlatform

    @cached_property
    def description(self) -> Json:
        client = self.aws("cloudformation")
        try:
            return dict(client.describe_stacks(StackName=self.name)["Stacks"][0])
        except ClientError as error:
            if error.response["Error"].get("Code") != "ValidationError":
                raise
            raise NotSetUp(
                f"There is no stack called {self.name} in {client.meta.region_name}. "
                "Deploy one with `make deploy`, or pass --stack, --region or --profile."
            ) from None

    @property
    def url(self) -> str:
        outputs = {o["OutputKey"]: o["OutputValue"] for o in self.description.get("Outputs", [])}
        return str(outputs.get("ApiUrl", ""))

    @cached_property
    def runtime(self) -> Runtime:
        """Opens the fleet in this process, with the settings that the deployed functions have."""
        function = self.aws("lambda").get_function_configuration(
            FunctionName=self._function("check-health")
        )
        variables = function["Environment"]["Variables"]
        return Runtime(self.platform(variables, self.aws), clock=self.clock)

    def post(self, worker: str, body: bytes) -> tuple[int, Json]:
        event = http_event(f"/{worker}", body, OPERATOR)
        answer = self.aws("lambda").invoke(
            FunctionName=self._function(worker), Payload=json.dumps(event)
        )
        if "FunctionError" in answer:
            raise Unavailable(f"{worker} crashed or timed out. The stack's FunctionLogs say why.")
        response = json.load(answer["Payload"])
        return response["statusCode"], json.loads(response["body"])

    def _function(self, name: str) -> str:
        return f"{self.description['StackName']}-{name}"


@dataclass(frozen=True)
class Target:
    stack_name: str | None = None
    profile: str | None = None
    region: str | None = None
    url: str | None = None
    key: str | None = None
    data: Path | None = None

    @property
    def is_named(self) -> bool:
        return bool(self.stack_name or self.url or self.data or self.profile or self.region)

    def post(self, worker: str, body: bytes) -> tuple[int, Json]:
        if self.url:
            return self._over_http(worker, body)
        if isinstance(self.stack, Embedded) and (url := self.stack.running_at):
            # The server has the secrets, which this shell may lack.
            with temporary_key(self.stack.runtime, "command", _KEY_LIFE) as key:
                return Target(url=url, key=key).post(worker, body)
        return self.stack.post(worker, body)

    def ask(self, worker: str, **body: object) -> Json:
        """Gives the worker's reply. A refusal is raised."""
        status, reply = self.post(worker, json.dumps(body).encode())
        if status >= 400:
            raise FleetError(reply.get("error") or f"{worker} answered {status}: {reply}")
        return reply

    @cached_property
    def stack(self) -> Stack | Embedded:
        if self.data:
            return Embedded(DataFolder(self.data))
        import boto3  # This is imported here, so that `serve` does not pay for its memory.

        if self.url is None:
            name = self.stack_name or DEFAULT_STACK
            region = self.region or default_region(name)
            session = boto3.Session(profile_name=self.profile, region_name=region)
            return Stack(name, aws_clients(session, _FROM_AFAR), Clock())
        status, sandbox = self._over_http("_sandbox/stack", b"")
        if status != 200:
            raise NotSetUp("This command takes AWS credentials. Pass --stack or --data, not --url.")
        from notion_fleet_sandbox.reaching import clients_of, clock_of, platform_of

        name, clients = sandbox["stack_name"], clients_of(sandbox, _FROM_AFAR)
        return Stack(name, clients, clock_of(sandbox), platform_of(sandbox))

    def _over_http(self, route: str, body: bytes) -> tuple[int, Json]:
        key = (self.key or "").strip()
        if not (self.url and key and key.isascii() and key.isprintable()):
            raise Unauthorized("--url takes a key: pass --key, or set NOTION_FLEET_KEY.")
        try:
            response = self._http.post(
                f"{self.url.rstrip('/')}/{route}",
                content=body,
                headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
            )
            reply = response.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise Unavailable(f"No notion-fleet answers at {self.url} ({error}).") from None
        if response.status_code in (401, 403) and "error" not in reply:
            raise Unauthorized("The key was refused. It is wrong, revoked, or not an operator's.")
        return response.status_code, reply

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(timeout=_SECONDS)
