from dataclasses import replace

from pydantic import Field

from notion_fleet.base.clock import Deadline
from notion_fleet.base.errors import Forbidden, InvalidRequest, NotSetUp, Unavailable
from notion_fleet.base.store.table import Conflict
from notion_fleet.contract.worker import Output, RunRequest, worker
from notion_fleet.extras.audits.audit import Audit, Concluded
from notion_fleet.extras.audits.changes import waiting_edits
from notion_fleet.extras.audits.rules import github_sync
from notion_fleet.extras.audits.rules.report import Report
from notion_fleet.extras.github.item_audit import ItemAudit, ItemsReply
from notion_fleet.extras.github.rules import github_items
from notion_fleet.extras.github.rules.outcome import Outcome, Tally, with_sync
from notion_fleet.extras.github.settings import GitHubSettings
from notion_fleet.extras.github.sync import Sync
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.long_runs import LongRun
from notion_fleet.runtime import Invocation

_SHARE_OF_A_REQUEST, _SHARE_OF_A_JOB = 0.5, 0.9
_SECONDS_FOR_THE_AUDIT = 600  # A job with less time left hands the audit to the next job.
_GOES_ON = "The sync goes on by itself, and writes the digest at its end. Do not send it again."


class Request(RunRequest):
    confirm_gone: bool = Field(
        False, description="Operator only: the repos that the token no longer sees were deleted."
    )


class UnsyncedRepo(Output):
    repo: str
    reason: str


class Reply(ItemsReply):
    rows_created: int = Field(
        0, description="These four count what apply would do, if not applied."
    )
    rows_adopted: int = 0
    rows_updated: int = 0
    rows_gone: int = 0
    unsynced_repos: list[UnsyncedRepo] = Field([], description="The next run catches up on them.")


@worker()
def sync_github(request: Request, invocation: Invocation) -> Reply:
    """Copy GitHub's repos, issues and PRs into GitHub Items, then audit the items. Applied, it
    writes the digest with the true Sync Status.
    """
    agent = _agent(invocation, request.agent_name)
    if request.confirm_gone and invocation.caller:
        raise Forbidden("confirm_gone: only the operator may confirm that; leave it out.")
    invocation.notion.database("github_items")
    if not request.apply:
        tally = Tally()
        outcome = Sync(
            invocation,
            _deadline(invocation),
            invocation.now,
            tally,
            None,
            confirm_gone=request.confirm_gone,
        ).run()
        return _audited(Audit(invocation, agent, False, ()), outcome, tally, "")
    try:
        run = LongRun.begin_or_resume(invocation, agent, github_sync.SYNC_WORKER)
        if run is None and request.confirm_gone:
            raise Unavailable("A sync is running. Send confirm_gone again when it has ended.")
        return (
            _applied(invocation, agent, run, request.confirm_gone)
            if run
            else _going_on(invocation, Tally())
        )
    except Conflict:  # another job has taken over
        return _going_on(invocation, Tally())


def _agent(invocation: Invocation, name: str) -> Agent:
    """Until an agent has this worker, it can be tried as the agent that syncs another way."""
    fleet = invocation.fleet
    syncing = github_sync.syncing_agent(fleet)
    if syncing is None:
        raise NotSetUp('No agent does this. In fleet.toml, give one worker = "sync-github".')
    agent = invocation.acting_as(name or (invocation.caller or syncing).name)
    if agent.id != syncing.id:
        refusal = Forbidden if invocation.caller else InvalidRequest
        raise refusal(f"agent_name: sync-github runs for {syncing.name} only.")
    if not fleet.settings(GitHubSettings).owner:
        raise NotSetUp('There is nothing to sync. In fleet.toml, add [github] with owner = "…".')
    return agent


def _deadline(invocation: Invocation) -> Deadline:
    whole = invocation.notion.api.deadline
    share = _SHARE_OF_A_REQUEST if invocation.go_on_as_job else _SHARE_OF_A_JOB
    return whole.within(whole.remaining * share)


def _applied(invocation: Invocation, agent: Agent, run: LongRun, confirm_gone: bool) -> Reply:
    tally = Tally.model_validate(run.notes)

    def save(outcome: Outcome) -> None:
        run.save(
            outcome.synced + tally.total, outcome.progress(tally), tally.model_dump(mode="json")
        )

    outcome = Sync(
        invocation, _deadline(invocation), run.began_at, tally, save, confirm_gone=confirm_gone
    ).run()
    save(outcome)
    is_job = invocation.go_on_as_job is None
    if outcome.interruption and not run.is_stalled:
        run.continue_later(at_once=run.has_advanced or not is_job)
        return _going_on(invocation, tally)
    if is_job and run.has_advanced and invocation.deadline.remaining < _SECONDS_FOR_THE_AUDIT:
        run.continue_later(at_once=True)
        return _going_on(invocation, tally)

    run.hold_to_the_end()
    auditing = replace(invocation, go_on_as_job=None if is_job else run.continue_later)
    audit = Audit(auditing, agent, True, waiting_edits(invocation.store, agent))
    reply = _audited(audit, outcome, tally, run.id)
    if reply.applied:
        run.finish()
    return reply


def _audited(audit: Audit, outcome: Outcome, tally: Tally, run_id: str) -> Reply:
    evidence = audit.read(github_items.SOURCES, main="github_items")
    items = ItemAudit.of(audit, evidence, None, github_sync.Sync(outcome.failure, is_own=True))
    concluded = items.conclude(with_sync(items.report, outcome, tally, run_id, applied=audit.apply))
    unsynced = [UnsyncedRepo(repo=repo, reason=why) for repo, why in outcome.troubles.items()]
    own = items.reply_fields | _counts(tally)
    return Reply.of(audit.invocation, concluded, unsynced_repos=unsynced, **own)


def _going_on(invocation: Invocation, tally: Tally) -> Reply:
    invocation.warn(_GOES_ON)
    report = Report(scope="All GitHub items", summary=_GOES_ON, failure="partial")
    return Reply.of(invocation, Concluded(report, queued=True), **_counts(tally))


def _counts(tally: Tally) -> dict[str, int]:
    return {
        "rows_created": tally.counts.get("create_row", 0),
        "rows_adopted": tally.counts.get("adopt_row", 0),
        "rows_updated": tally.counts.get("update_row", 0),
        "rows_gone": tally.counts.get("mark_gone", 0),
    }
