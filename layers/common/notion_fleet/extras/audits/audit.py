"""What becomes of an audit's report: its snapshot and, if applied, its changes and its digest."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from notion_fleet.base.errors import Forbidden
from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import fingerprint
from notion_fleet.base.times import day_of
from notion_fleet.extras.audits.changes import (
    make_changes,
    not_yet_queued,
    waiting_edits,
    without_unwritable,
)
from notion_fleet.extras.audits.reading import gather, with_share
from notion_fleet.extras.audits.records import LastAudit
from notion_fleet.extras.audits.rules.digest import audit_digest
from notion_fleet.extras.audits.rules.evidence import Evidence, Source
from notion_fleet.extras.audits.rules.report import Referral, Report, SnapshotDraft
from notion_fleet.extras.audits.rules.work import no_better_than_its_run, work_of
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.digests.writing import Written, write_digest
from notion_fleet.monitor.runs.own_work import agent_doing
from notion_fleet.monitor.runs.rules import reports
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.notion.content import PageRef
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.outbox.rules import Edit
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.hand_off import hand_off
from notion_fleet.teamwork.handoffs.rules.wording import Handoff
from notion_fleet.teamwork.snapshots.publishing import publish_snapshot

_SHARE_FOR_CHANGES = 0.7  # the rest is for the digest
_MOST_SECONDS_FOR_CHANGES = 30  # so that a job's digest does not wait for thousands
_HANDED_OVER = (
    "There is more to read than a request has time for, so the audit goes on as a job, which "
    "makes the changes and writes the digest within minutes. Do not send it again."
)


@dataclass(frozen=True)
class Concluded:
    report: Report
    applied: bool = False
    digest_page: PageRef | None = None
    queued: bool = False


@dataclass
class Audit:
    """One run of an audit. Begin it, read, and conclude it with the report."""

    invocation: Invocation
    agent: Agent
    apply: bool
    # They are read before the rows are, so that no queued edit can be missed.
    waiting: Sequence[Edit]
    needs_a_job: bool = False  # Time ran out, so this run must publish nothing.

    @classmethod
    def begin(cls, invocation: Invocation, worker: str, agent_name: str, *, apply: bool) -> Self:
        agent = agent_doing(invocation, worker, agent_name)
        return cls(
            invocation, agent, apply, waiting_edits(invocation.store, agent) if apply else ()
        )

    def read(self, sources: Sequence[Source], main: DatabaseName, share: float = 1) -> Evidence:
        """If time runs out, an audit that is to be applied goes on as a job, which has more."""
        reader = with_share(self.invocation, 0 if self.needs_a_job else share)
        evidence = gather(reader, sources, main)
        if self.apply and self.invocation.go_on_as_job and evidence.ran_out_of_time:
            self.needs_a_job = True
        return evidence

    def conclude(self, report: Report) -> Concluded:
        # The job starts only here, so that a request that turns out to be wrong starts none.
        go_on = self.invocation.go_on_as_job
        if self.needs_a_job and go_on and go_on():
            self.invocation.warn(_HANDED_OVER)
            return Concluded(replace(report, summary=_HANDED_OVER, failure="partial"), queued=True)
        report = without_unwritable(self.invocation, report)
        if report.snapshot and (refusal := publish(self.invocation, self.agent, report.snapshot)):
            doubts = [*report.doubts, refusal]
            report = replace(report, doubts=doubts, failure=report.failure or "partial")
        return self._apply(report) if self.apply else Concluded(report)

    def _apply(self, report: Report) -> Concluded:
        invocation, agent = self.invocation, self.agent
        log, now = RunLog.read(invocation, agent), invocation.clock.now()
        coming = reports.Report(id="", source="worker", at=now, run_time=report.data_time or now)
        run = log.run_of_report(coming)
        summary, owed = log.summary, log.tracker.slot_owed(log.summary, now)
        work, report = (
            work_of(report, agent, summary, run, owed),
            no_better_than_its_run(report, run),
        )
        would_be = (run or log.tracker.new_run(summary, "", now)).with_report(
            coming.but(work=work, status=report.status)
        )
        results = would_be.results()
        closes = any(e.is_closed_by(r, agent) for e in summary.open_incidents for r in results)
        is_started = run and run.starts and not run.has_ended and work.role != "part"
        is_awaited = bool(is_started or closes or (owed and work.is_scheduled))
        new = replace(report, changes=not_yet_queued(report.changes, self.waiting))
        record = self._record_of(new, is_awaited=is_awaited)

        changer = with_share(invocation, _SHARE_FOR_CHANGES).with_notion_for(
            _MOST_SECONDS_FOR_CHANGES
        )
        are_made = make_changes(changer, agent, new.changes, record.identity)
        changes_wait = not are_made or len(new.changes) < len(report.changes)
        if changes_wait:
            invocation.warn(
                "The changes are saved, and Notion gets the rest of them in the background."
            )

        digest = audit_digest(
            new, agent, invocation.fleet, invocation.now, changes_wait=changes_wait
        )
        digest = replace(digest, digest_type=work.digest_type, doc_type=work.digest_type)
        written = write_digest(invocation, digest, record.identity, work)
        if written.outcome.queued:
            invocation.warn(
                f"{written.outcome.cause} The digest is saved, and Notion gets it later."
            )
        if report.referral:
            self._refer(report.referral, written)
        # This is saved last, so that a run that is cut off and retried gets the same identity.
        with suppress(Conflict):  # Another call has recorded the same run.
            invocation.store.commit(record)
        page = written.outcome.page
        return Concluded(report, True, page, queued=changes_wait or page is None)

    def _record_of(self, report: Report, *, is_awaited: bool) -> LastAudit:
        """A repeat of the last audit keeps its identity, and so writes no second digest.

        Any other audit chains a new identity from the last one. With the outcome alone as identity,
        an audit that fails, succeeds and fails again would leave the success as its latest digest.
        """
        client_id = report.client.page.id if report.client else None
        last = self.invocation.store.get(LastAudit.at(client_id, self.agent.id))
        outcome = self._outcome_of(report)
        made_id = report.made.id if report.made else None
        has_made = made_id and made_id != (last and last.made_id)
        is_eventful = report.changes or has_made or report.referral or is_awaited
        if last and last.outcome == outcome and not is_eventful:
            return last
        return LastAudit(
            agent_id=self.agent.id,
            client_id=client_id,
            outcome=outcome,
            made_id=made_id,
            identity=fingerprint(outcome, last and last.identity),
            revision=last and last.revision,
        )

    def _outcome_of(self, report: Report) -> str:
        fleet, now = self.invocation.fleet, self.invocation.now
        # The slot counts, since a run at dawn must not stand in for the one that is due at nine.
        when = day_of(now, fleet.tz), fleet.schedule_of(self.agent).owed_after(now)
        found = report.findings, report.skipped, report.summary, report.details
        # A doubt's words can hold an age, so only their number is compared.
        return fingerprint(when, report.scope, report.status, len(report.doubts), found)

    def _refer(self, referral: Referral, digest: Written) -> None:
        page = digest.outcome.page
        handoff = Handoff(
            source=self.agent,
            target=referral.to,
            reason=referral.reason,
            source_url=page.url if page else digest.title,
            create_task=True,
            clients=referral.clients,
        )
        if why := hand_off(self.invocation, handoff).capped_because:
            self.invocation.warn(
                f"Not passed on to {referral.to.name}: {why}. It needs manual review."
            )


def publish(invocation: Invocation, agent: Agent, draft: SnapshotDraft) -> str | None:
    """Says why, as a clause, if the snapshot was refused."""
    try:
        outcome = publish_snapshot(invocation, agent, draft.name, draft.status, draft.data)
    except Forbidden:
        invocation.warn(
            f"The {draft.name} snapshot belongs to another agent, so it was left as it is."
        )
        return f"the {draft.name} snapshot belongs to another agent, so it was not published"
    if outcome.queued:
        invocation.warn(f"{outcome.cause} Readers have the snapshot; Notion gets its page later.")
    return None
