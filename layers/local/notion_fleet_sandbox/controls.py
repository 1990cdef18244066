"""The routes that only the sandbox has, in front of the stack's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from notion_fleet_local.hosting.gateway import Gateway, gateway_says
from notion_fleet_local.loopback import HttpRequest, HttpResponse


@dataclass(frozen=True)
class WithControls:
    gateway: Gateway
    controls: Mapping[str, Callable[[bytes], HttpResponse]]  # These are by path.

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or request.path not in self.controls:
            return self.gateway(request)
        try:
            key = self.gateway.authorize(request)
            if isinstance(key, HttpResponse):
                return key
            if key["role"] != "operator":
                return gateway_says(403, "Forbidden")
            return self.controls[request.path](request.body)
        except Exception:  # The function has logged it.
            return gateway_says(500, "Internal Server Error")
