"""Answering many small requests with one sync of the disk."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue

from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_local.loopback import Application, HttpRequest, HttpResponse

_LARGEST_GROUP = 32  # Other writers wait for the whole of a group.


class GroupCommit:
    """Runs requests in one thread and transaction, so they may use nothing but the table."""

    def __init__(
        self,
        database: SqliteTable,
        application: Application,
        explain: Callable[[Exception], HttpResponse],
    ) -> None:
        self._database, self._application, self._explain = database, application, explain
        self._waiting: SimpleQueue[tuple[HttpRequest, Future[HttpResponse]]] = SimpleQueue()
        threading.Thread(target=self._serve, name="group commit", daemon=True).start()

    def submit(self, request: HttpRequest) -> Future[HttpResponse]:
        """The response is held back until what the request wrote is on the disk."""
        response: Future[HttpResponse] = Future()
        response.set_running_or_notify_cancel()  # After this it cannot be cancelled.
        self._waiting.put((request, response))
        return response

    def _serve(self) -> None:
        while True:
            group = [self._waiting.get()]
            while len(group) < _LARGEST_GROUP and not self._waiting.empty():
                group.append(self._waiting.get())
            try:
                with self._database.transaction():
                    responses = [self._application(request) for request, _ in group]
            except Exception as error:
                responses = [self._explain(error)] * len(group)
            for (_, future), response in zip(group, responses, strict=True):
                future.set_result(response)
