from datetime import datetime

from pydantic import Field

from notion_fleet.base.text import fingerprint
from notion_fleet.base.times import show_short, start_of
from notion_fleet.contract.worker import Queueable, RunRequest, worker
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.titles import digest_title
from notion_fleet.intake.digests.rules.digest import mention, run_time_line
from notion_fleet.intake.digests.writing import is_workers_alone
from notion_fleet.monitor.runs.own_work import agent_doing
from notion_fleet.monitor.runs.rules.reports import Report, Work
from notion_fleet.monitor.runs.rules.status import status_line
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.notion.content import heading, paragraph
from notion_fleet.outbox.delivery import Delivery, deliver, live_delivery
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.outbox.rules import Addition, NewPage
from notion_fleet.runtime import Invocation
from notion_fleet.views.briefing.for_channels import for_channels
from notion_fleet.views.briefing.gathering import coverage_so_far, gather
from notion_fleet.views.briefing.records import LastBriefing
from notion_fleet.views.briefing.rules import Briefing, briefing_blocks
from notion_fleet.views.briefing.weekly import write_weekly_report

NAME = "compose-morning-briefing"


class Request(RunRequest):
    apply: bool = Field(True, description="False gives the lines and writes nothing.")


class Reply(Queueable):
    page_url: str | None = None
    page_id: str | None = None
    title: str
    already_written: bool = Field(False, description="Today's page was there, and is unchanged.")
    lines: list[str] = Field([], description="The text that this call composed.")


@worker(started_by_handoffs=False)  # A handoff would have the day's one briefing written too early.
def compose_morning_briefing(request: Request, invocation: Invocation) -> Reply:
    """Write today's briefing: every run since the last one, worst first, then the review items. It
    counts as your digest. Asked again, it gives the same page.
    """
    author = agent_doing(invocation, NAME, request.agent_name)
    if not request.apply:
        before = coverage_so_far(invocation, invocation.store.get(LastBriefing.at()))
        page = _page(invocation, author, gather(invocation, author, before)[0], None)
        return Reply(title=page.title, lines=[block.text for block in page.blocks])

    title, accepted = invocation.store.until_committed(lambda: _accept(invocation, author))
    write = accepted.write if isinstance(accepted, Delivery) else None
    outcome = deliver(invocation, accepted)
    written = outcome.page
    return Reply(
        queued=outcome.queued,
        page_url=written.url if written else None,
        page_id=written.id if written else None,
        title=title,
        already_written=write is None,
        lines=[block.text for block in write.blocks] if isinstance(write, NewPage) else [],
    )


def _accept(invocation: Invocation, author: Agent) -> tuple[str, Delivery | DeliveryRecord]:
    store, today = invocation.store, invocation.today
    last = store.get(LastBriefing.at())
    todays = live_delivery(store, last.delivery_id) if last and last.day == today else None
    is_written = last and todays and not _is_due_again(invocation, author, last.coverage.until)
    if last and todays and is_written and not last.is_partial:
        return last.title, todays
    write_weekly_report(invocation, author, last.day if last else None)
    before = coverage_so_far(invocation, last)
    briefing, coverage = gather(invocation, author, before)
    if last and todays and is_written and briefing.is_partial:
        # A partial briefing cannot improve on the one that is written.
        return last.title, todays
    page = _page(invocation, author, briefing, todays)
    delivery = Delivery.new(invocation, fingerprint(NAME, invocation.now), page, author)
    report = Report(
        id=delivery.record.id,
        delivery_id=delivery.record.id,
        source="worker",
        at=delivery.record.accepted_at,
        run_time=invocation.now,
        title=page.title,
        status_type="report",
        status=briefing.status,
        work=Work(digest_type=author.digest_types[0]),
        used_no_model=is_workers_alone(invocation, author),
    )
    log = RunLog.read(invocation, author)
    log.report(report)
    log.commit(
        *delivery.records,
        *for_channels(invocation, author, page, report.id),
        LastBriefing(
            day=today,
            title=page.title,
            delivery_id=report.id,
            is_partial=briefing.is_partial,
            coverage=coverage,
            coverage_before=before,
            revision=last and last.revision,
        ),
    )
    return page.title, delivery


def _is_due_again(invocation: Invocation, author: Agent, written_at: datetime) -> bool:
    """A briefing asked for at dawn must not stand in for the one at nine."""
    schedule = invocation.fleet.schedule_of(author)
    owed = schedule.owed_after(written_at)
    return owed is not None and schedule.opens(owed) <= invocation.now


def _page(
    invocation: Invocation, author: Agent, briefing: Briefing, todays: DeliveryRecord | None
) -> NewPage:
    fleet, today = invocation.fleet, invocation.today
    body = list(briefing_blocks(briefing, fleet))
    status = paragraph(status_line("report", briefing.status))
    update = todays and Addition(
        delivery_id=todays.id,
        since=start_of(today, fleet.tz),
        blocks=(
            heading(f"Update, {show_short(invocation.now, fleet.tz)}"),
            status,
            *body,
            *mention(fleet),
        ),
    )
    header = (status, run_time_line(invocation.now, fleet))
    return NewPage(
        database=author.database,
        title=digest_title(author.emoji, author.digest_types[0], today, is_error=False),
        cells={"doc_type": author.digest_types[0]},
        blocks=(*header, *body, *mention(fleet)),
        rather_add=update,
    )
