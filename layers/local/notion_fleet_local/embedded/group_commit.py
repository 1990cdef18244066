"""Answering many small requests with one sync of the disk."""

import asyncio
from collections.abc import Callable, Sequence

from notion_fleet_local.embedded.sqlite import Occupied, SqliteTable
from notion_fleet_local.loopback import Application, HttpRequest, HttpResponse

_LARGEST_GROUP = 32  # Other writers, and the event loop, wait for the whole of a group.
_TURNS_TO_GATHER = 3  # A request that has arrived takes this many turns of the loop to get here.


class GroupCommit:
    """Runs requests in one transaction, so they may use nothing but the table.

    A group runs on the event loop, which is a quarter faster than sharing the GIL with a thread.
    Only a group that must wait for another writer goes to a thread.
    """

    def __init__(
        self,
        database: SqliteTable,
        application: Application,
        explain: Callable[[Exception], HttpResponse],
    ) -> None:
        self._database, self._application, self._explain = database, application, explain
        self._waiting: list[tuple[HttpRequest, asyncio.Future[HttpResponse]]] = []
        self._serving: asyncio.Task[None] | None = None

    def submit(self, request: HttpRequest) -> asyncio.Future[HttpResponse]:
        """The response is held back until what the request wrote is on the disk."""
        response = asyncio.Future[HttpResponse]()
        self._waiting.append((request, response))
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return response

    async def _serve(self) -> None:
        while self._waiting:
            for _ in range(_TURNS_TO_GATHER):
                await asyncio.sleep(0)
            group, self._waiting = self._waiting[:_LARGEST_GROUP], self._waiting[_LARGEST_GROUP:]
            requests = [request for request, _ in group]
            try:
                responses = self._commit(requests, may_wait=False)
            except Occupied:
                responses = await asyncio.to_thread(self._commit, requests, may_wait=True)
            for (_, future), response in zip(group, responses, strict=True):
                if not future.cancelled():
                    future.set_result(response)

    def _commit(self, requests: Sequence[HttpRequest], *, may_wait: bool) -> list[HttpResponse]:
        try:
            with self._database.transaction(may_wait=may_wait):
                return [self._application(request) for request in requests]
        except Occupied:
            raise
        except Exception as error:
            return [self._explain(error)] * len(requests)
