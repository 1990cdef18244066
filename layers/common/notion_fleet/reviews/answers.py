"""Carrying the operator's answers to the agents that asked."""

from datetime import datetime
from itertools import islice

from notion_fleet.base.store.table import Store
from notion_fleet.base.text import clip
from notion_fleet.reviews.records import ResolvedItem, StoredAnswer
from notion_fleet.reviews.rules.items import Question

ANSWER_LENGTH = 10_000
_AT_ONCE = 45  # These and as many deletions fit one transaction.


def answer_to(
    question: Question, text: str, now: datetime, resolved: ResolvedItem | None
) -> StoredAnswer:
    """Also notes the answer on `resolved`, which the caller commits with it."""
    answer = clip(text, ANSWER_LENGTH)
    if resolved:
        resolved.answer, resolved.answered_at = answer, now
    return StoredAnswer(**question.model_dump(), answer=answer, answered_at=now)


def give_answers(
    store: Store, agent_id: str, now: datetime, dealt_with_until: datetime | None
) -> list[StoredAnswer]:
    """Gives the answers for a run that starts now. If it fails or hangs, the next gets them.

    `dealt_with_until` is the start of the agent's last good run. May raise Conflict.
    """
    stored = list(islice(store.query(StoredAnswer.of(agent_id)), 2 * _AT_ONCE))
    done = [a for a in stored if a.given_at and dealt_with_until and a.given_at <= dealt_with_until]
    waiting = [each for each in stored if each not in done][:_AT_ONCE]
    new = [each for each in waiting if each.given_at is None]
    for each in new:
        each.given_at = now
    store.commit(*new, delete=done)
    return waiting
