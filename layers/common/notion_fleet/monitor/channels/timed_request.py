"""One HTTP request with a limit on the whole of it.

httpx limits each read, so a server that trickles can hold it for ever, and nothing limits the
look-up of a name. So the request has a thread of its own, and we hang up when the time is over.
"""

import socket
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any

import httpx

_START_BYTES = 4096


def send_within(
    seconds: float, transport: httpx.BaseTransport, request: httpx.Request
) -> tuple[httpx.Response, str]:
    """Gives the start of a refusal's body too. Raises TimeoutError, or what the transport does."""
    answer, connection = Future[tuple[httpx.Response, str]](), _Connection()
    request.extensions = {"timeout": httpx.Timeout(seconds).as_dict(), "trace": connection.trace}

    def send() -> None:
        try:
            # A client would log the address.
            with closing(transport.handle_request(request)) as response:
                start = b"" if response.is_success else next(response.iter_raw(_START_BYTES), b"")
        except Exception as error:
            answer.set_exception(error)
        else:
            answer.set_result((response, start.decode(errors="replace")))

    threading.Thread(target=send, daemon=True).start()
    try:
        return answer.result(seconds)
    finally:
        connection.hang_up(is_waiting=not answer.done())


class _Connection:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._is_over = False

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event != "connection.connect_tcp.complete":
            return
        stream = info["return_value"]
        with self._lock:
            if self._is_over:  # It counts as not sent, so it must not arrive after all.
                stream.close()
                raise TimeoutError
            self._socket = stream.get_extra_info("socket").dup()  # TLS takes over the original.

    def hang_up(self, *, is_waiting: bool) -> None:
        with self._lock:
            self._is_over = True
        if self._socket:
            with self._socket, suppress(OSError):
                if is_waiting:
                    self._socket.shutdown(socket.SHUT_RDWR)
