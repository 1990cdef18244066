from notion_fleet.base.text import counted
from notion_fleet.contract.panel import Done, Panel, PanelContent, PanelRequest, Press
from notion_fleet.extras.mail.records import OpenDeadline
from notion_fleet.extras.mail.reply_deadlines import close, open_deadlines
from notion_fleet.extras.mail.workers.get_routing_stats import Request, get_routing_stats


def _routing(request: PanelRequest) -> PanelContent | None:
    if request.agent_name:
        return None
    stats = request.ask(get_routing_stats, Request(days=30))
    return PanelContent(dict(stats)) if stats.emails else None


def _overdue(request: PanelRequest) -> PanelContent | None:
    fleet, now = request.invocation.fleet, request.invocation.now
    deadlines = (each.deadline for each in open_deadlines(request.invocation.store, now))
    named = ((each, fleet.name_of(each.agent_id)) for each in deadlines if each.due_at < now)
    overdue = [(each, name) for each, name in named if request.agent_name in (None, name)]
    if not overdue:
        return None
    return PanelContent(
        {"overdue": overdue[: request.limit]},
        total=len(overdue),
        needs_person=True,
        alarm=f"{counted(len(overdue), 'reply is', 'replies are')} overdue",
    )


def _dismiss(press: Press) -> Done:
    store = press.invocation.store

    def attempt() -> None:
        if record := store.get(OpenDeadline.at(press.form["id"][:100] or "-")):
            close(store, record, None, press.invocation.now)

    store.until_committed(attempt)
    return Done("Dismissed. That reply is no longer due.")


PANELS = [
    Panel(
        "replies", "Overdue replies", _overdue, {"dismiss-reply": _dismiss}, "overdue_replies.html"
    ),
    Panel("routing", "Mail decided by rule", _routing),
]
