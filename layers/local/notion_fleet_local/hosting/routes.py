"""An HTTP API's routes, matched as API Gateway matches them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

_PARAMETER = re.compile(r"\{(\w+)(\+?)\}")


@dataclass(frozen=True)
class Route:
    method: str  # ANY matches every method.
    path: str  # {name} stands for one segment, and {name+} for all that follow.
    function: str
    is_public: bool = False  # The authorizer is not asked, so the function checks a secret.

    def parameters(self, method: str, path: str) -> dict[str, str] | None:
        """Gives None if the request is not for this route."""
        found = self.method in (method, "ANY") and self._pattern.fullmatch(path)
        return {name: unquote(text) for name, text in found.groupdict().items()} if found else None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("/".join(map(_segment_pattern, self.path.split("/"))))


class RouteTable:
    def __init__(self, routes: Iterable[Route]) -> None:
        ordered = sorted(routes, key=_vagueness)
        self._patterns = [route for route in ordered if "{" in route.path]
        self._literals: dict[str, list[Route]] = {}
        for route in (route for route in ordered if "{" not in route.path):
            self._literals.setdefault(route.path, []).append(route)

    def find(self, method: str, path: str) -> tuple[Route, dict[str, str]] | None:
        """Gives the most specific route, with its parameters."""
        for route in (*self._literals.get(path, ()), *self._patterns):
            if (parameters := route.parameters(method, path)) is not None:
                return route, parameters
        return None


def _vagueness(route: Route) -> tuple[bool, list[int], bool]:
    segments = [each.count("{") + each.count("+}") for each in route.path.split("/")]
    return "+}" in route.path, segments, route.method == "ANY"


def _segment_pattern(segment: str) -> str:
    if parameter := _PARAMETER.fullmatch(segment):
        name, is_greedy = parameter.groups()
        return f"(?P<{name}>{'.+' if is_greedy else '[^/]+'})"
    return re.escape(segment)
