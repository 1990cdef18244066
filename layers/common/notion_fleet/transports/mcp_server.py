"""Every worker as an MCP tool, over stateless Streamable HTTP."""

import json
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from mangum import Mangum
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings

from notion_fleet.base.errors import FleetError
from notion_fleet.base.text import closest, quoted
from notion_fleet.contract.catalog import WORKERS
from notion_fleet.contract.json_input import check_size, cleaned
from notion_fleet.contract.worker import Worker
from notion_fleet.fleet.model import Agent
from notion_fleet.runtime import Runtime
from notion_fleet.transports.http import NO_KEY, authorized, raw_body, response
from notion_fleet.transports.runner import Event, Result, Runner
from notion_fleet.transports.tools import input_schema, tools_for

# Some clients send only half of this, which the SDK would refuse.
_ACCEPT = "application/json, text/event-stream"
_ONLY_POST = Result(405, {"success": False, "error": "This server takes POST, and has no stream."})


@dataclass(frozen=True)
class McpFunction:
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        runner = authorized(self.runtime, event, context)
        if runner is None:
            return response(NO_KEY)
        if event["requestContext"]["http"]["method"] != "POST":
            refusal = response(_ONLY_POST)
            return {**refusal, "headers": {**refusal["headers"], "Allow": "POST"}}
        body, arguments = _arguments_apart(raw_body(event))
        # Built anew each time, since the SDK's session manager can be started only once.
        server: Server[Any] = Server(
            "notion-fleet",
            on_list_tools=partial(_list_tools, runner),
            on_call_tool=partial(_call_tool, runner, arguments),
        )
        application = server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            # That check is for private servers with no key. This one is public, and takes a key.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        sent = {"content-type": "application/json", **event["headers"]}
        headers = {**sent, "accept": _ACCEPT, "content-length": str(len(body))}
        handed_on = {**event, "headers": headers, "body": body, "isBase64Encoded": False}
        return Mangum(application)(handed_on, context)  # type: ignore[arg-type]


def _arguments_apart(body: bytes) -> tuple[bytes, object]:
    """Takes the arguments out, since the SDK refuses input that we accept, like half an emoji."""
    try:
        message = json.loads(body, strict=False)
        arguments = message["params"].pop("arguments")
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return body, None  # It is not a tool call, or it is one that the SDK will refuse.
    return json.dumps(message).encode(), arguments


async def _list_tools(runner: Runner, *_: object) -> types.ListToolsResult:
    try:
        caller = runner.runtime.begin(runner.seconds, runner.agent_id).caller
    except FleetError as error:
        raise MCPError(types.INVALID_REQUEST, str(error)) from None
    listed = [each for each in tools_for(caller) if each.read_only or not runner.is_read_only]
    return types.ListToolsResult(tools=[_tool(each, caller) for each in listed])


def _tool(worker: Worker, agent: Agent | None) -> types.Tool:
    return types.Tool(
        name=worker.name,
        description=worker.description,
        input_schema=input_schema(worker, agent),
        # False is the protocol's default, and a model pays for every character.
        annotations=types.ToolAnnotations(read_only_hint=True) if worker.read_only else None,
    )


async def _call_tool(
    runner: Runner, arguments: object, _: object, call: types.CallToolRequestParams
) -> types.CallToolResult:
    if worker := WORKERS.get(call.name):
        result = runner.run(worker, partial(_checked, arguments or {}))
    else:
        error = f"No tool is called {quoted(call.name)}. Try {closest(call.name, WORKERS)[0]}."
        result = Result(404, {"success": False, "error": error})
    text = json.dumps(result.body, ensure_ascii=False, separators=(",", ":"))
    # A queued write is no error, or the model would send it again.
    return types.CallToolResult(
        content=[types.TextContent(text=text)],
        structured_content=result.body,
        is_error=result.status >= 400,
    )


def _checked(sent: object, warnings: list[str]) -> object:
    arguments = cleaned(sent, warnings)
    check_size(len(json.dumps(arguments, ensure_ascii=False, separators=(",", ":")).encode()))
    return arguments
