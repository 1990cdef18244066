"""An application of blocking handlers, served by uvicorn."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import parse_qs

import uvicorn
from uvicorn._types import ASGIReceiveCallable, ASGISendCallable, HTTPScope

from notion_fleet_local.embedded.connections import MOST_CONNECTIONS, Connection
from notion_fleet_local.embedded.output_tail import OutputTail
from notion_fleet_local.loopback import Application, HttpRequest, HttpResponse

Submit = Callable[[HttpRequest], Awaitable[HttpResponse]]
FailureWords = Callable[[HttpRequest], Collection[str]]  # It gives those of the pinged agent.

SECONDS_TO_FINISH = 30  # No request may take so long.

_LARGEST_BODY = 6 * 1024 * 1024  # This is Lambda's limit. The handlers have tighter ones.
_SECONDS_FOR_A_BODY = 30
_SLOWEST_BYTES_A_SECOND = 1000
_THREADS = 64  # With so many, requests that wait for Notion do not hold up the rest.


def on_threads(application: Application) -> Submit:
    threads = ThreadPoolExecutor(_THREADS)
    return lambda request: asyncio.wrap_future(threads.submit(application, request))


def http_server(
    submit: Submit, prefix: str = "", words: FailureWords = lambda request: ()
) -> uvicorn.Server:
    """`run([listener])` serves until SIGTERM or SIGINT, and then finishes the open requests.

    It also serves below `prefix`, the public address's path, which a proxy may not take off.
    """
    config = uvicorn.Config(
        _Asgi(submit, prefix, words),
        interface="asgi3",
        http=Connection,
        lifespan="off",
        ws="none",
        access_log=False,  # A path can hold a secret.
        log_level="warning",
        server_header=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_keep_alive=130,  # A proxy in front must be the one to hang up.
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener


@dataclass(frozen=True)
class _Asgi:
    submit: Submit
    prefix: str
    failure_words: FailureWords

    async def __call__(
        self, scope: HTTPScope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        response = await self._answer(scope, receive)
        headers = [
            *(each for each in response.headers.items() if each[0].lower() != "content-length"),
            *(("set-cookie", cookie) for cookie in response.cookies),
            ("content-length", str(len(response.body))),
        ]
        encoded = [(name.encode(), value.encode()) for name, value in headers]
        await send({"type": "http.response.start", "status": response.status, "headers": encoded})
        await send({"type": "http.response.body", "body": response.body})

    async def _answer(self, scope: HTTPScope, receive: ASGIReceiveCallable) -> HttpResponse:
        request = _request(scope, self.prefix)
        if request.headers.keys().isdisjoint(("content-length", "transfer-encoding")):
            return await self.submit(request)  # It has no body.
        if request.path.startswith("/ping/"):
            return await self.submit(await _with_tail(request, receive, self.failure_words))
        body = await _whole(receive)
        if isinstance(body, HttpResponse):
            return body
        return await self.submit(replace(request, body=body))


async def _whole(receive: ASGIReceiveCallable) -> bytes | HttpResponse:
    """Gives the body, or the response that refuses it."""
    body = bytearray()
    try:
        async with asyncio.timeout(_SECONDS_FOR_A_BODY):
            async for chunk in _chunks(receive):
                body += chunk
                if len(body) > _LARGEST_BODY:
                    return _refusal(413, "The body is over 6 MB. Send less.")
    except ConnectionError:
        return _refusal(400, "The body broke off.")
    except TimeoutError:
        return _refusal(408, f"The body did not arrive in {_SECONDS_FOR_A_BODY} seconds.")
    return bytes(body)


async def _with_tail(
    request: HttpRequest, receive: ASGIReceiveCallable, words: FailureWords
) -> HttpRequest:
    """A ping's news is in its path, so it counts however long, slow or broken its body is."""
    tail = OutputTail(request.headers.get("content-type", ""), partial(words, request))
    now = asyncio.get_running_loop().time
    try:
        async with asyncio.timeout(_SECONDS_FOR_A_BODY) as limit:
            async for chunk in _chunks(receive):
                tail.add(chunk)
                # A long body earns its time, and a trickle cannot keep a connection for ever.
                earned = (limit.when() or 0) + len(chunk) / _SLOWEST_BYTES_A_SECOND
                limit.reschedule(min(earned, now() + _SECONDS_FOR_A_BODY))
    except (ConnectionError, TimeoutError, UnicodeError):
        tail.cut_off()
    headers = {**request.headers, "content-type": "text/plain; charset=utf-8"}
    return replace(request, headers=headers, body=tail.as_utf8())


async def _chunks(receive: ASGIReceiveCallable) -> AsyncIterator[bytes]:
    while True:
        message: Any = await receive()
        if message["type"] == "http.disconnect":
            raise ConnectionError
        yield message["body"]
        if not message["more_body"]:
            return


def _request(scope: HTTPScope, prefix: str) -> HttpRequest:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        separator = "; " if name == "cookie" else ","
        headers[name] = headers[name] + separator + value if name in headers else value
    # uvicorn takes the scheme and the client from a proxy's headers, if it trusts that proxy.
    headers["x-forwarded-proto"] = scope["scheme"]
    path, query = scope["raw_path"].decode("latin-1"), scope["query_string"].decode("latin-1")
    is_below = f"{path}/".startswith(f"{prefix}/")
    return HttpRequest(
        scope["method"],
        (path.removeprefix(prefix) or "/") if is_below else path,
        parse_qs(query, keep_blank_values=True),
        headers,
        b"",
        query,
        scope["client"][0] if scope["client"] else "",
    )


def _refusal(status: int, error: str) -> HttpResponse:
    return HttpResponse.json(status, {"success": False, "error": error})
