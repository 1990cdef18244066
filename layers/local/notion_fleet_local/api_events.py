"""The event that API Gateway's HTTP API (payload 2.0) gives a function."""

import base64
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from notion_fleet_local.loopback import HttpRequest

OPERATOR = {"role": "operator", "agent_id": "", "key_id": "direct"}


def http_event(path: str, body: bytes, key: Mapping[str, str] | None) -> dict[str, Any]:
    """Builds the event for a POST of JSON to a worker."""
    headers = {"content-type": "application/json", "host": "localhost"}
    return request_event(HttpRequest("POST", path, {}, headers, body), key)


def request_event(
    request: HttpRequest,
    key: Mapping[str, str] | None = None,
    route_key: str | None = None,
    path_parameters: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """`key` is what the authorizer said of the caller."""
    headers = dict(request.headers)
    cookies = [each.strip() for each in headers.pop("cookie", "").split(";") if each.strip()]
    body, is_base64 = _encoded(request.body, headers.get("content-type", ""))
    unless_empty = {
        "cookies": cookies,
        "queryStringParameters": {name: ",".join(each) for name, each in request.query.items()},
        "pathParameters": path_parameters,
        "body": body,
    }
    return {
        "version": "2.0",
        "routeKey": route_key or f"{request.method} {request.path}",
        "rawPath": request.path,
        "rawQueryString": request.raw_query,
        "headers": headers,
        "requestContext": {
            "requestId": secrets.token_hex(8),
            "domainName": headers.get("host", "localhost"),
            "stage": "$default",
            "http": {"method": request.method, "path": request.path, "sourceIp": request.source_ip},
            **({"authorizer": {"lambda": dict(key)}} if key else {}),
        },
        **{name: value for name, value in unless_empty.items() if value},
        "isBase64Encoded": is_base64,
    }


def _encoded(body: bytes, content_type: str) -> tuple[str, bool]:
    """API Gateway encodes whatever it does not take for text, a form included."""
    if not body or content_type.startswith(("text/", "application/json")):
        with suppress(UnicodeDecodeError):
            return body.decode(), False
    return base64.b64encode(body).decode(), True
