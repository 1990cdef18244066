"""Between HTTP and the API: reading a call off a request, and answering with an outcome."""

from contextlib import suppress
from uuid import uuid4

from notion_fleet_local.loopback import DropConnection, HttpRequest, HttpResponse
from notion_fleet_sandbox.standin.calls import Call
from notion_fleet_sandbox.standin.context import Version
from notion_fleet_sandbox.standin.errors import Refusal
from notion_fleet_sandbox.standin.faults import Outcome
from notion_fleet_sandbox.standin.fields import Field, decode_body

API_PREFIX = "/v1/"

_EDGE_PAGE = "<!DOCTYPE html><html><title>Cloudflare</title><h1>Attention required</h1></html>"


def read_call(request: HttpRequest) -> Call:
    body = None
    with suppress(Refusal):  # It is refused later, after the token has been checked.
        body = decode_body(request.body)
    query = {key.removesuffix("[]"): values for key, values in request.query.items()}
    return Call(request.method, request.path.removeprefix(API_PREFIX), body, query)


def read_token(request: HttpRequest, *valid: str) -> str:
    for token in valid:
        if request.headers.get("authorization") == f"Bearer {token}":
            return token
    raise Refusal(401, "unauthorized", "API token is invalid.")


def read_version(request: HttpRequest) -> Version:
    if "notion-version" not in request.headers:
        raise Refusal(400, "missing_version", "Notion-Version header should be defined.")
    header = Field(request.headers["notion-version"], "headers.Notion-Version")
    return Version(header.choice(list(Version)))


def respond(outcome: Outcome) -> HttpResponse:
    if outcome.status == 0:
        raise DropConnection
    if outcome.body is None:
        return HttpResponse.html(outcome.status, _EDGE_PAGE, {"CF-Ray": uuid4().hex[:16]})
    body = outcome.body | {"request_id": str(uuid4())}
    return HttpResponse.json(outcome.status, body, outcome.headers)
