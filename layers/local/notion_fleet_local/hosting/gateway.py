"""API Gateway's part: match a route, ask the authorizer, invoke the function."""

import base64
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from notion_fleet_local.api_events import request_event
from notion_fleet_local.hosting.routes import Route, RouteTable
from notion_fleet_local.loopback import HttpRequest, HttpResponse

Key = Mapping[str, str]  # This is what the authorizer says of a caller.


class Gateway:
    def __init__(self, routes: Iterable[Route], invoke: Callable[[str, object], Any]) -> None:
        self._routes = RouteTable(routes)
        self._invoke = invoke

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            return self.route(request)
        except Exception:  # The function has logged it.
            return gateway_says(500, "Internal Server Error")

    def route(self, request: HttpRequest) -> HttpResponse:
        """Raises what a function raises."""
        found = self._routes.find(request.method, request.path)
        return self._answer(*found, request) if found else gateway_says(404, "Not Found")

    def authorize(self, request: HttpRequest) -> Key | HttpResponse:
        """Gives who is calling, or the response that refuses them."""
        if not request.headers.get("authorization"):
            return gateway_says(401, "Unauthorized")
        verdict = self._invoke("authorizer", request_event(replace(request, body=b"")))
        return verdict["context"] if verdict["isAuthorized"] else gateway_says(403, "Forbidden")

    def _answer(
        self, route: Route, parameters: Mapping[str, str], request: HttpRequest
    ) -> HttpResponse:
        key = None if route.is_public else self.authorize(request)
        if isinstance(key, HttpResponse):
            return key
        event = request_event(request, key, f"{route.method} {route.path}", parameters)
        answer = self._invoke(route.function, event)
        body = answer.get("body", "")
        return HttpResponse(
            answer["statusCode"],
            base64.b64decode(body) if answer.get("isBase64Encoded") else body.encode(),
            answer.get("headers", {}),
            answer.get("cookies", ()),
        )


def gateway_says(status: int, message: str) -> HttpResponse:
    return HttpResponse.json(status, {"message": message})
