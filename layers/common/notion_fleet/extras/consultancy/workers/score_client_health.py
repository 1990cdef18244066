from dataclasses import replace

from pydantic import Field

from notion_fleet.base.errors import Forbidden
from notion_fleet.contract.worker import Output, RunRequest, worker
from notion_fleet.extras.audits.audit import Audit, publish
from notion_fleet.extras.audits.reading import with_share
from notion_fleet.extras.audits.reply import AuditReply
from notion_fleet.extras.audits.rules.report import name_of
from notion_fleet.extras.audits.sync_status import observed_sync
from notion_fleet.extras.consultancy.rules import client_health, docs, health_dimensions, time_log
from notion_fleet.extras.consultancy.rules.client_health import Scorecard
from notion_fleet.extras.consultancy.rules.health_dimensions import DimensionName
from notion_fleet.extras.consultancy.rules.health_ratings import Level
from notion_fleet.fleet.model import Agent
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.snapshots.publishing import read_snapshot
from notion_fleet.teamwork.snapshots.rules import SnapshotVerdict

_SHARE_FOR_A_REFRESH = 0.4


class Request(RunRequest):
    refresh_snapshots: bool | None = Field(
        None, description="Publish hours and docs anew first. Default: in an agent's run."
    )


class Dimension(Output):
    rating: Level
    reason: str


class ClientHealth(Output):
    client: str
    page_url: str
    grade: str | None = Field(description="The one it had, if too little is available to grade.")
    previous_grade: str | None
    score: int | None = Field(description="0 to 100. Null if it was not graded.")
    reason: str
    dimensions: dict[DimensionName, Dimension]


class Reply(AuditReply):
    clients: list[ClientHealth] = Field(description="The active clients, worst first.")


@worker()
def score_client_health(request: Request, invocation: Invocation) -> Reply:
    """Grade each active client on tasks, reply times, hours, docs, GitHub and what it sees of your
    work, with reasons. Applied, it writes Health Grade.
    """
    audit = Audit.begin(invocation, "score-client-health", request.agent_name, apply=request.apply)
    # A scheduled request names its agent too.
    is_agents_run = bool(invocation.caller or request.agent_name)
    if is_agents_run if request.refresh_snapshots is None else request.refresh_snapshots:
        _refresh_snapshots(invocation, audit)
    evidence = audit.read(health_dimensions.SOURCES, main="clients")
    snapshots = {
        name: _read_as(invocation, audit.agent, name) for name in health_dimensions.SNAPSHOTS
    }
    dimensions = health_dimensions.dimensions(
        evidence, snapshots, observed_sync(invocation, evidence)
    )
    report, cards = client_health.audit(evidence, dimensions)
    return Reply.of(invocation, audit.conclude(report), clients=list(map(_shown, cards)))


def _refresh_snapshots(invocation: Invocation, audit: Audit) -> None:
    """Publishes each snapshot in its owner's name. It writes no digest for that agent."""
    for name, sources, draft in (
        (time_log.WORKER_NAME, time_log.SNAPSHOT_SOURCES, time_log.snapshot),
        (docs.WORKER_NAME, docs.SOURCES, docs.snapshot),
    ):
        owners = [agent for agent in invocation.fleet.agents_with(name) if not agent.is_personal]
        if owners:
            evidence = audit.read(sources, main="clients", share=_SHARE_FOR_A_REFRESH)
            if not audit.needs_a_job:
                publish(with_share(invocation, _SHARE_FOR_A_REFRESH), owners[0], draft(evidence))


def _read_as(invocation: Invocation, agent: Agent, name: str) -> SnapshotVerdict:
    """Reads with the agent's rights even for the operator, since the data goes into its digest."""
    try:
        return read_snapshot(replace(invocation, caller=agent), name)
    except Forbidden:
        return SnapshotVerdict("not_found", f"the {name} snapshot is a personal agent's")


def _shown(card: Scorecard) -> ClientHealth:
    previous = card.client.text("health_grade") or None
    return ClientHealth(
        client=name_of(card.client),
        page_url=card.client.page.url,
        grade=card.grade or previous,
        previous_grade=previous,
        score=card.score,
        reason=card.reason,
        dimensions={
            name: Dimension(rating=each.level, reason=each.reason)
            for name, each in card.ratings.items()
        },
    )
