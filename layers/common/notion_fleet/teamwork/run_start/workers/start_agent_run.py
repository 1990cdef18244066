from pydantic import Field

from notion_fleet import wiring
from notion_fleet.base.text import clip
from notion_fleet.contract.fields import OwnName
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, Output, worker
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.digests.metrics_field import Version
from notion_fleet.monitor.runs.rules.observing import with_version
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.reviews.answers import give_answers
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.following import note_seen
from notion_fleet.teamwork.handoffs.records import StoredHandoff
from notion_fleet.teamwork.handoffs.reply import AcceptedHandoff
from notion_fleet.teamwork.upstream.checking import check_upstream
from notion_fleet.teamwork.upstream.reply import Upstream
from notion_fleet.teamwork.upstream.rules import notice

_NOTICE_KEPT = 4000
_PARTS = wiring.parts("run_start")


class Request(Input):
    agent_name: OwnName = ""
    version: Version | None = Field(None, description="Of your instructions.")


class ReviewAnswer(Output):
    id: str
    description: str | None = Field(description="What you raised. Null if it is personal.")
    answer: str
    answered_at: Instant


class Reply(*(part.Fields for part in _PARTS), Answer):  # type: ignore[misc]
    agent_name: str
    proceed: bool = Field(description="False if you are suspended: stop, and write no digest.")
    started_at: Instant
    upstream: list[Upstream] = Field(description="The agents that you depend on.")
    degraded: bool
    data_completeness_notice: str = Field(description="If degraded, put it in your digest.")
    handoffs: list[AcceptedHandoff] = Field(description="Those for you since your last run.")
    answers: list[ReviewAnswer] = Field(description="The operator's, to your needs_review items.")


@worker()
def start_agent_run(request: Request, invocation: Invocation) -> Reply:
    """Call this first in every run. If proceed is false, stop. It says whether your upstream data
    can be trusted, and lists handoffs, answers and replies due.
    """
    agent = invocation.acting_as(request.agent_name)
    summary, run = invocation.store.until_committed(
        lambda: _start(invocation, agent, request.version)
    )
    if not (proceed := run is not None):
        invocation.warn(f"{agent.name} is suspended. Stop here, and write no digest.")
    verdicts = {
        up.name: check_upstream(invocation, up, by_cycle=True)
        for up in invocation.fleet.upstream_of(agent)
    }
    doubts = [verdict.doubt for verdict in verdicts.values()]
    if run and any(doubts):
        text = clip(notice(doubts), _NOTICE_KEPT)
        invocation.store.until_committed(lambda: _keep_notice(invocation, agent, run.id, text))
    since = summary.handoffs_seen_until
    handoffs = [
        h for h in invocation.store.query(StoredHandoff.since(since)) if h.hop.target == agent.id
    ]
    if proceed:
        note_seen(invocation, handoffs)
    return Reply(
        agent_name=agent.name,
        proceed=proceed,
        started_at=invocation.now,
        upstream=[
            Upstream.of(name, verdict, invocation.fleet) for name, verdict in verdicts.items()
        ],
        degraded=any(doubts),
        data_completeness_notice=notice(doubts),
        handoffs=AcceptedHandoff.list_of(invocation, handoffs),
        answers=_answers(invocation, agent, summary) if proceed else [],
        **{name: value for part in _PARTS for name, value in part.fields(invocation, agent)},
    )


def _start(
    invocation: Invocation, agent: Agent, version: str | None
) -> tuple[AgentRunSummary, Run | None]:
    """A suspended agent has no run, so nothing can time out, not even its wrapper's start."""
    log, now, run = RunLog.read(invocation, agent), invocation.now, None
    if not log.tracker.is_suspended(log.summary, now):
        started = log.start("agent", now)
        run = log.replace(started, started.but(briefed_at=now, notice=None, version=version))
        summary = with_version(log.agent, log.summary, version, run.began_at)
        log.summary = summary.but(calls_start=True)
    else:
        wrapper = log.run_of_start("agent", now)
        if wrapper and set(wrapper.starts) == {"ping"}:
            log.replace(wrapper, None)
        log.summary = log.summary.but(refused_at=now)
    log.commit()
    return log.summary, run


def _answers(invocation: Invocation, agent: Agent, summary: AgentRunSummary) -> list[ReviewAnswer]:
    store, seen_until = invocation.store, summary.handoffs_seen_until
    given = store.until_committed(lambda: give_answers(store, agent.id, invocation.now, seen_until))
    return [
        ReviewAnswer(
            id=each.item_id,
            description=(
                each.description
                if invocation.may_read(agent.id, each.raised_at, each.written_in)
                else None
            ),
            answer=each.answer,
            answered_at=each.answered_at,
        )
        for each in given
    ]


def _keep_notice(invocation: Invocation, agent: Agent, run_id: str, text: str) -> None:
    """Keeps the notice for the digest, in case the agent leaves it out."""
    log = RunLog.read(invocation, agent)
    for run in (log.whole(each) for each in log.summary.open_runs if each.id == run_id):
        log.replace(run, run.but(notice=text))
        log.commit()
