"""Outgoing HTTPS through the proxy that the environment names."""

from functools import cached_property
from urllib.request import getproxies_environment, proxy_bypass

import httpx


class EnvironmentTransport(httpx.BaseTransport):
    """Honours `HTTPS_PROXY` and `NO_PROXY`. httpx does so only in a client, which logs each URL."""

    def __init__(self) -> None:
        self._direct = httpx.HTTPTransport()
        self._proxy = getproxies_environment().get("https")

    @cached_property
    def _proxied(self) -> httpx.HTTPTransport:
        assert self._proxy
        return httpx.HTTPTransport(
            proxy=self._proxy if "://" in self._proxy else f"http://{self._proxy}"
        )

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        is_proxied = self._proxy and url.scheme == "https" and not proxy_bypass(url.netloc.decode())
        return (self._proxied if is_proxied else self._direct).handle_request(request)
