"""`/ping/<secret>`, for tools that speak the Healthchecks ping protocol."""

from dataclasses import dataclass, field, replace
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.intake.pings.output import OUTPUT_BYTES, decoder, kept_end
from notion_fleet.intake.pings.recording import agent_of, key_of, record_ping
from notion_fleet.intake.pings.rules import Ping, TooManyPings, UnknownAddress, read_ping
from notion_fleet.runtime import Invocation, Runtime
from notion_fleet.transports.http import raw_body
from notion_fleet.transports.runner import Event, Runner

_SECONDS = 8  # Clients give up after about ten seconds, and send again.
_HEADERS = {
    "Content-Type": "text/plain; charset=utf-8",
    "Cache-Control": "no-store",
    "Access-Control-Allow-Origin": "*",
    "Ping-Body-Limit": str(OUTPUT_BYTES),
}
_FOR_A_PREFLIGHT = {"Access-Control-Allow-Headers": "Content-Type"}


@dataclass(frozen=True)
class PingFunction:
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        runner = Runner(self.runtime, context.aws_request_id, _SECONDS, facts={"caller": None})
        if event["requestContext"]["http"]["method"] == "OPTIONS":  # A browser's check is no run.
            return {"statusCode": 204, "headers": _HEADERS | _FOR_A_PREFLIGHT}
        try:
            query, headers = event.get("queryStringParameters") or {}, event.get("headers") or {}
            ping = read_ping(event["pathParameters"]["proxy"], query, headers)
            if body := raw_body(event):
                text = decoder(headers.get("content-type", ""))(body, True)
                ping = replace(ping, whole_output=text, output=kept_end(text, ping.secret))
            status, text = (201, "Created") if self._record(ping) else (200, "OK")
        except UnknownAddress:
            status, text = 404, "not found"
        except TooManyPings as error:
            status, text = 429, str(error)
        except Exception as error:
            status, text = runner.explain(error)
        # The history shows a ping that was taken. The path is the secret, so it is never logged.
        if status != 200:
            runner.report({"Failures": 1} if status >= 500 else {}, worker="ping", status=status)
        return {"statusCode": status, "headers": _HEADERS, "body": text}

    def _record(self, ping: Ping) -> bool:
        """Says whether the ping has made its agent."""
        invocation, is_created = self.runtime.begin(_SECONDS), False
        key = key_of(invocation, ping)
        agent = agent_of(invocation.fleet, key, ping)
        if agent is None:  # It may be newer than this container's copy of the fleet.
            invocation = self._with_the_newest_fleet()
            agent = agent_of(invocation.fleet, key, ping)
        if agent is None and ping.slug and ping.may_create:
            # It is imported here, so that other pings do not pay for the TOML editor.
            from notion_fleet.upkeep.fleet_changes.by_ping import create_agent

            is_created = create_agent(invocation, ping.slug)
            invocation = self._with_the_newest_fleet()
            agent = agent_of(invocation.fleet, key, ping)
        if agent is None:
            raise UnknownAddress
        record_ping(invocation, key, agent, ping)
        return is_created

    def _with_the_newest_fleet(self) -> Invocation:
        self.runtime.expire_fleet()
        return self.runtime.begin(_SECONDS)
