"""The sandbox: its parts wired together, and its own routes."""

import json
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import IO, Any, Self

import httpx
from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics

from notion_fleet.base.platform import AwsPlatform
from notion_fleet.base.time_reading import read_time
from notion_fleet.fleet.keys import ApiKey
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName
from notion_fleet.notion.provision import database_json
from notion_fleet.runtime import SEND_ALERTS, Runtime, fleet_of
from notion_fleet_local.api_events import OPERATOR, http_event
from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_local.hosting.functions import Functions
from notion_fleet_local.hosting.gateway import Gateway
from notion_fleet_local.hosting.template import load_template
from notion_fleet_local.loopback import HttpResponse, LoopbackServer
from notion_fleet_sandbox.aws import REGION, LocalAws, forget_real_aws, local_clients
from notion_fleet_sandbox.clock import SandboxClock
from notion_fleet_sandbox.controls import WithControls
from notion_fleet_sandbox.lambda_api import lambda_api
from notion_fleet_sandbox.sqlite_store import AwsWithSqlite
from notion_fleet_sandbox.stack import StackDescription
from notion_fleet_sandbox.standin.github import GitHubStandIn
from notion_fleet_sandbox.standin.server import StandIn

_TICK = ("deliver-waiting", "check-health")
_STAND_IN_TOKEN = "ntn_sandbox"
_GITHUB_STAND_IN_TOKEN = "ghp_sandbox"


@dataclass(frozen=True)
class OtherNotion:
    """A server to use in place of the stand-in."""

    url: str
    token: str
    variables: Mapping[str, str]


@dataclass(frozen=True)
class OtherGitHub:
    url: str
    token: str


class Sandbox:
    """Serves inside a `with` block."""

    def __init__(
        self,
        key: str,
        port: int = 0,
        other_notion: OtherNotion | None = None,
        logs: IO[str] = sys.stderr,
        empty: bool = False,
        database: SqliteTable | None = None,
        other_github: OtherGitHub | None = None,
    ) -> None:
        """`database` takes the place of moto's DynamoDB."""
        forget_real_aws()
        self.key, self.other_notion, self.empty = key, other_notion, empty
        self.database = database
        # The name is unique, since the whole process shares moto's state.
        self.stack_name = f"sandbox-{uuid.uuid4().hex[:8]}"
        self.template = load_template()
        self.clock = SandboxClock()
        self.notion = StandIn(now=self.clock.now, token=_STAND_IN_TOKEN)
        self.github = GitHubStandIn(now=self.clock.now, token=_GITHUB_STAND_IN_TOKEN)
        self.aws = LocalAws()
        self.variables: dict[str, str] = {}
        self.databases: dict[DatabaseName, str] = {}

        self._log = Logger(service=f"{self.stack_name}-logs", stream=logs)
        self._transport = cache(httpx.HTTPTransport)
        self._aws_server = LoopbackServer(self.aws)
        self._notion_server = LoopbackServer(self.notion)
        self._github_server = LoopbackServer(self.github)
        self.github.url = self._github_server.url
        self.github_in_use = other_github or OtherGitHub(self.github.url, self.github.token)
        self.aws_url = self._aws_server.url
        self.notion_url = other_notion.url if other_notion else self._notion_server.url
        self._clients = local_clients(self.aws_url, caller="operator")
        # This has direct access, as the command line has to a stack.
        self.operator = self._runtime("operator")
        self.functions = Functions(self.stack_name, self.template.functions, self._runtime)
        # Alerts wait for `tick`, so that what is sent does not depend on the race of two threads.
        self.functions.held[SEND_ALERTS] = self.started_alerts = list[object]()
        gateway = Gateway(self.template.routes, self.functions.invoke)
        self._api_server = LoopbackServer(WithControls(gateway, self._controls()), port)
        self.url = self._api_server.url
        self.stack = StackDescription(self.stack_name, self.url, self.template)
        self.aws.other_services = {
            "lambda": partial(lambda_api, self.functions),
            "cloudformation": self.stack.cloudformation_api,
            "scheduler": self.stack.scheduler_api,
        }

    def __enter__(self) -> Self:
        self._servers = ExitStack()
        self._servers.enter_context(self._aws_server)
        self._servers.enter_context(self._notion_server)
        self._servers.enter_context(self._github_server)
        self._create_stack()
        self._fill()
        self._servers.enter_context(self._api_server)
        return self

    def __exit__(self, *_: object) -> None:
        self._servers.close()

    def call(self, worker: str, body: object) -> dict[str, Any]:
        """Gives a worker's reply to the operator, without going through HTTP."""
        event = http_event(f"/{worker}", json.dumps(body).encode(), OPERATOR)
        reply: dict[str, Any] = json.loads(self.functions.invoke(worker, event)["body"])
        return reply

    def tick(self) -> None:
        self.started_alerts.clear()  # The health check tells all that they would.
        for name in _TICK:
            self.functions.invoke(name, {})

    def run_due_jobs(self) -> None:
        self.functions.invoke("dispatch-jobs", {})
        self.functions.wait_for_started()

    def reset(self) -> None:
        if self.database:
            self.database.clear()
        else:
            self._clients("dynamodb").delete_table(TableName=self.stack_name)
        self.aws.published.clear()
        self.started_alerts.clear()
        self.notion.reset()
        self.github.reset()
        self._fill()

    @contextmanager
    def unlogged(self) -> Iterator[None]:
        level = self._log.log_level
        self._log.setLevel("ERROR")
        yield
        self._log.setLevel(level)

    def forget_caches(self) -> None:
        """Makes every function's next invocation like a cold start."""
        for runtime in (self.operator, *self.functions.runtimes.values()):
            runtime.forget()

    def _runtime(self, name: str) -> Runtime:
        clients = local_clients(self.aws_url, caller=name)
        platform = (
            AwsWithSqlite(self.variables, clients, database=self.database)
            if self.database
            else AwsPlatform(self.variables, clients)
        )
        return Runtime(platform, self._transport, self.clock, self._log, self._flush)

    def _flush(self, metrics: EphemeralMetrics) -> None:
        """Writes metrics to the log, since standard output belongs to the command."""
        self._log.info("Metrics", extra=metrics.serialize_metric_set())

    def _create_stack(self) -> None:
        token = self.other_notion.token if self.other_notion else _STAND_IN_TOKEN
        aws, name = self._clients, self.stack_name
        secret = aws("secretsmanager").create_secret(Name=name, SecretString=token or " ")
        github = aws("secretsmanager").create_secret(
            Name=f"{name}-github", SecretString=self.github_in_use.token
        )
        personal = " " if self.other_notion else self.notion.personal_token
        agents = aws("secretsmanager").create_secret(Name=f"{name}-agents", SecretString=personal)
        topic = aws("sns").create_topic(Name=name)["TopicArn"]
        aws("sns").subscribe(TopicArn=topic, Protocol="email", Endpoint="operator@example.com")
        references = {
            "AWS::StackName": name,
            "Table": name,
            "NotionTokenSecret": secret["ARN"],
            "GithubTokenSecret": github["ARN"],
            "NotionAgentsTokenSecret": agents["ARN"],
            "AlertTopic": topic,
        }
        self.variables.update(self.template.variables(references), NOTION_BASE_URL=self.notion_url)
        self.variables["API_URL"] = self.url
        # This overrides whatever fleet.toml says.
        self.variables["GITHUB_BASE_URL"] = self.github_in_use.url

    def _fill(self) -> None:
        if not self.database:
            self._create_table()
        key = ApiKey(
            hash=ApiKey.hash_of(self.key),
            agent_id=None,
            label="sandbox",
            created_at=self.clock.now(),
        )
        self.operator.store(seconds=10).commit(key)
        if self.other_notion:
            self.variables.update(self.other_notion.variables)
        elif not self.empty:
            self._create_databases()
        self.forget_caches()

    def _create_table(self) -> None:
        dynamodb, declared = self._clients("dynamodb"), self.template.properties("Table")

        def request(*names: str) -> dict[str, Any]:
            return {"TableName": self.stack_name, **{name: declared[name] for name in names}}

        dynamodb.create_table(**request("BillingMode", "AttributeDefinitions", "KeySchema"))
        dynamodb.update_time_to_live(**request("TimeToLiveSpecification"))
        dynamodb.update_continuous_backups(**request("PointInTimeRecoverySpecification"))

    def _create_databases(self) -> None:
        sources: dict[DatabaseName, str] = {}
        for layout in LAYOUTS.values():
            body = database_json(self.notion.root_page_id, layout, fleet_of(None), sources)
            database = self.notion.request("POST", "databases", body)
            sources[layout.name] = database["data_sources"][0]["id"]
            self.databases[layout.name] = self.variables[layout.variable] = database["id"]

    def _controls(self) -> dict[str, Callable[[bytes], HttpResponse]]:
        def doing(action: Callable[[], dict[str, Any] | None]) -> Callable[[bytes], HttpResponse]:
            return lambda _: HttpResponse.json(200, {"success": True, **(action() or {})})

        stack = {"stack_name": self.stack_name, "aws_url": self.aws_url, "region": REGION}
        stack |= {"database": str(self.database.path)} if self.database else {}
        return {
            "/_sandbox/clock": self._set_clock,
            "/_sandbox/tick": doing(self.tick),
            "/_sandbox/jobs": doing(self.run_due_jobs),
            "/_sandbox/reset": doing(self.reset),
            "/_sandbox/alerts": doing(lambda: {"alerts": self.aws.published}),
            "/_sandbox/stack": doing(lambda: {**stack, "now": self.clock.now().isoformat()}),
        }

    def _set_clock(self, body: bytes) -> HttpResponse:
        try:
            now = read_time(json.loads(body)["now"], self.operator.begin(10).fleet.tz).instant
        except (ValueError, LookupError, TypeError, AttributeError):
            now = None
        if now is None:
            error = 'Send {"now": "<ISO 8601>"}.'
            return HttpResponse.json(400, {"success": False, "error": error})
        self.clock.set(now)
        return HttpResponse.json(200, {"success": True, "now": now.isoformat()})
