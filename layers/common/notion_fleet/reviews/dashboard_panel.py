from notion_fleet.base.text import counted
from notion_fleet.contract.panel import (
    BadField,
    Done,
    OutOfDate,
    Panel,
    PanelContent,
    PanelRequest,
    Press,
)
from notion_fleet.reviews.answers import ANSWER_LENGTH
from notion_fleet.reviews.workers import list_review_items, reopen_review_item, resolve_review_item


def _gather(request: PanelRequest) -> PanelContent | None:
    reply = request.ask(
        list_review_items.list_review_items,
        list_review_items.Request(
            agent_name=request.agent_name, limit=request.limit, urgent_first=True
        ),
    )
    if not reply.total:
        return None
    urgent = counted(reply.urgent_total, "urgent review needs", "urgent reviews need")
    return PanelContent(
        {"items": reply.items},
        total=reply.total,
        needs_person=True,
        alarm=f"{urgent} you" if reply.urgent_total else None,
    )


def _resolve(press: Press) -> Done:
    item_id, answer = press.form["id"], press.form["answer"].strip()
    if len(answer) > ANSWER_LENGTH:
        raise BadField("answer", f"The answer can have up to {ANSWER_LENGTH:,} characters.")
    reply = press.ask(
        resolve_review_item.resolve_review_item,
        resolve_review_item.Request(id=item_id, answer=answer or None),
    )
    if reply.resolved_at is None:
        unsent = " Your answer was not sent." if answer else ""
        raise OutOfDate(f"That item was resolved already.{unsent}")
    return Done(
        "Resolved. The agent gets your answer at its next start." if answer else "Resolved.",
        undo={"do": "reopen-review", "id": item_id, "resolved_at": reply.resolved_at.isoformat()},
    )


def _reopen(press: Press) -> Done:
    request = reopen_review_item.Request(id=press.form["id"], resolved_at=press.form["resolved_at"])
    reply = press.ask(reopen_review_item.reopen_review_item, request)
    if not reply.reopened:
        raise OutOfDate("That item has been reopened since this page was drawn.")
    return Done(" ".join(["Reopened.", *reply.warnings]))


OPEN_REVIEWS = Panel(
    "reviews", "Open reviews", _gather, {"resolve-review": _resolve, "reopen-review": _reopen}
)
PANELS = [OPEN_REVIEWS]
