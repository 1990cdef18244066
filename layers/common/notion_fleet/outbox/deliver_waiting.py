"""Delivers what is waiting in the outbox.

What one agent writes to one database is a queue, oldest first. The queues take turns, so that
thousands of rows in one do not hold up a digest in another.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from notion_fleet.notion.errors import NotionError, OutOfTime
from notion_fleet.outbox.delivery import ahead_of, resume
from notion_fleet.outbox.keeping import does_without
from notion_fleet.outbox.late_pages import trash_late_copies
from notion_fleet.outbox.records import DeliveryProgress
from notion_fleet.runtime import Invocation

Queue = deque[DeliveryProgress]

_SECONDS_FOR_ONE_MORE = 15
_SECONDS_A_TURN_OF_EDITS = 20  # One delivery can hold a thousand edits.
# A single sender cannot use Notion's full rate when calls are slow, so a backlog gets more.
_MOST_SENDERS, _DELIVERIES_A_SENDER = 4, 20


def run(invocation: Invocation) -> None:
    invocation, clock = invocation.in_background(), invocation.clock
    due = [p for p in invocation.store.query(DeliveryProgress.all()) if p.is_due(clock.now())]
    due = [each for each in due if not does_without(invocation, each.database)]
    queues = _queues(due)
    senders = min(_MOST_SENDERS, len(queues), 1 + len(due) // _DELIVERIES_A_SENDER)
    if senders > 1:
        with suppress(NotionError):  # Each delivery will report the error itself.
            # The token is fetched now, since boto3 cannot make its client in several threads at
            # once.
            invocation.notion.api.token()
    clock.side_by_side(partial(_send, invocation, queues), senders)
    trash_late_copies(invocation)


def _queues(waiting: Iterable[DeliveryProgress]) -> deque[Queue]:
    """Puts the longest untried queue first, and those that need a person last."""
    queues: dict[object, Queue] = defaultdict(deque)
    for progress in sorted(waiting, key=lambda each: each.accepted_at):
        queues[progress.agent_id, progress.database].append(progress)
    return deque(
        sorted(
            queues.values(),
            key=lambda queue: (
                queue[0].needs_person,
                queue[0].last_attempt_at or queue[0].accepted_at,
            ),
        )
    )


def _send(invocation: Invocation, queues: deque[Queue]) -> None:
    while invocation.deadline.remaining > _SECONDS_FOR_ONE_MORE:
        try:
            queue = queues.popleft()
        except IndexError:
            return
        progress = queue.popleft()
        done_before = progress.done
        error = _attempt(invocation, progress)
        if isinstance(error, OutOfTime) and (error.retry_after or progress.done > done_before):
            if not invocation.deadline.sooner_by(_SECONDS_FOR_ONE_MORE).wait(error.retry_after):
                return
            queue.appendleft(progress)
        elif error and error.retry_after and not error.needs_person:
            return  # Notion lets nothing through, so the other deliveries would fail too.
        if queue:
            queues.append(queue)


def _attempt(invocation: Invocation, progress: DeliveryProgress) -> NotionError | None:
    if ahead_of(invocation.store, progress):
        return None
    if progress.is_edits:
        invocation = invocation.with_notion_for(_SECONDS_A_TURN_OF_EDITS)
    delivery = resume(invocation, progress)
    return delivery.attempt().error if delivery else None
