"""Closing idle connections, which uvicorn would let take up every place for good."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 512
SECONDS_FOR_A_REQUEST = 10.0  # A new connection has this long to send its headers.


class Connection(H11Protocol):
    _idle_since = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        if len(self.connections) + 1 >= MOST_CONNECTIONS:
            idle = (c for c in self.connections if isinstance(c, Connection) and c._is_idle)
            if longest := min(idle, key=lambda each: each._idle_since, default=None):
                longest._close_if_idle()
        super().connection_made(transport)
        self._idle_since = self.loop.time()
        self._first_request = self.loop.call_later(SECONDS_FOR_A_REQUEST, self._close_if_idle)

    def on_response_complete(self) -> None:
        self._first_request.cancel()  # From here on, uvicorn's keep-alive timer applies.
        self._idle_since = self.loop.time()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._first_request.cancel()
        super().connection_lost(exc)

    @property
    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _close_if_idle(self) -> None:
        if self._is_idle:
            self.connections.discard(
                self
            )  # Its place is free at once, not at the loop's next turn.
            self.transport.close()
