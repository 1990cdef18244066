from notion_fleet.base.text import counted, fingerprint
from notion_fleet.contract.panel import Done, OutOfDate, Panel, PanelContent, PanelRequest, Press
from notion_fleet.monitor.channels.records import UrgentLog
from notion_fleet.outbox.delivery import pages_of


def _gather(request: PanelRequest) -> PanelContent | None:
    store, fleet = request.invocation.store, request.invocation.fleet
    raised = [
        (log, items)
        for log in store.query(UrgentLog.all())
        if (items := log.undismissed) and request.agent_name in (None, fleet.name_of(log.agent_id))
    ]
    if not raised:
        return None
    raised.sort(key=lambda each: each[0].times, reverse=True)
    listed = raised[: request.limit]
    pages = pages_of(store, (items.delivery_id for _, items in listed))
    urls = {delivery_id: page.url for delivery_id, page in pages.items()}
    entries = [
        {
            "agent_id": log.agent_id,
            "agent_name": fleet.name_of(log.agent_id),
            "at": log.times[-1],
            "urgent": items,
            "url": items.url or urls.get(items.delivery_id or ""),
            "seen": _mark(log),
        }
        for log, items in listed
    ]
    count = sum(items.count for _, items in raised)
    alarm = f"{counted(count, 'urgent item needs', 'urgent items need')} you"
    return PanelContent({"entries": entries}, total=len(raised), needs_person=True, alarm=alarm)


def _dismiss(press: Press) -> Done:
    store = press.invocation.store

    def attempt() -> None:
        log = store.get(UrgentLog.at(press.form["agent_id"][:200] or "-"))
        if log and log.undismissed:
            if _mark(log) != press.form["seen"]:
                raise OutOfDate("More urgent items have come since, so nothing was dismissed.")
            log.undismissed = None
            store.commit(log)

    store.until_committed(attempt)
    return Done("Dismissed.")


def _mark(log: UrgentLog) -> str:
    return fingerprint(log.times, log.undismissed)


PANELS = [Panel("urgent", "Urgent", _gather, {"dismiss-urgent": _dismiss})]
