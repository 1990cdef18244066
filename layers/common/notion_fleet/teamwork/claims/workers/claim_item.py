from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Annotated, Self

from pydantic import Field, model_validator

from notion_fleet.base.text import fingerprint, fold
from notion_fleet.base.times import minute_of, show_time
from notion_fleet.contract.fields import Listing, OwnName, Text
from notion_fleet.contract.request import Input
from notion_fleet.contract.time_input import required_time
from notion_fleet.contract.trail import Item, Step, StepKind
from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.monitor.runs.summaries import read_summary
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.claims.records import Claim
from notion_fleet.teamwork.claims.rules import ClaimingRun
from notion_fleet.teamwork.claims.settings import ClaimSettings
from notion_fleet.teamwork.trail.records import NotedSteps


class Event(Input):
    time_fields = ("starts_at",)
    uid: Text = Field(description="The event's or its series' id.")
    starts_at: str = Field(description="Of this occurrence. A bare date if all-day.")


class Request(Input):
    agent_name: OwnName = ""
    key: Text | None = Field(None, description="Such as a message id. Or send event.")
    event: Event | None = None
    release: bool = Field(False, description="Give up your claim.")
    hours: Annotated[float | None, Listing.SELDOM_NEEDED] = Field(
        None, gt=0, le=24 * 400, description="Default: a week."
    )

    @model_validator(mode="after")
    def _names_one_item(self) -> Self:
        if (self.key is None) == (self.event is None):
            raise ValueError("needs either key or event, and not both")
        return self


class Reply(Answer):
    granted: bool = Field(
        description="It is yours: go ahead, unless is_repeat and not interrupted."
    )
    owner: str | None
    is_repeat: bool = Field(False, description="You had claimed it before.")
    interrupted: bool = Field(
        False, description="The run that claimed it did not finish. Check what is done, and finish."
    )
    released: bool = False
    expires_at: Instant | None = None


@dataclass(frozen=True)
class _Asked:
    item: str
    wanted: Claim | None  # None gives the claim up.
    traced: Item  # All occurrences of an event share this.
    what: str


@worker(
    instruction="Before you work on a calendar event, message or trip, call claim-item. If "
    "granted is false, leave it to the owner. If interrupted is true, check what was done and "
    "finish it; otherwise skip a repeat."
)
def claim_item(request: Request, invocation: Invocation) -> Reply:
    """Claim an event, message or trip before you work on it. If granted is false, leave it. If
    interrupted, check what was done and finish it.
    """
    agent = invocation.acting_as(request.agent_name)
    item, starts_at = _item(request, invocation)
    # A claim made weeks ahead must still hold when the event comes.
    matters_from = max(starts_at or invocation.now, invocation.now)
    held_until = matters_from + timedelta(
        hours=request.hours or invocation.fleet.settings(ClaimSettings).claim_hours
    )
    wanted = None if request.release else Claim(item=item, owner_id=agent.id, held_until=held_until)
    traced = Item(request.event.uid if request.event else request.key or "")
    what = f"the event of {show_time(starts_at, invocation.fleet.tz)}" if starts_at else "it"
    asked = _Asked(item, wanted, traced, what)
    return invocation.store.until_committed(lambda: _settle(invocation, agent, asked))


def _item(request: Request, invocation: Invocation) -> tuple[str, datetime | None]:
    if request.event is None:
        # A key in words is matched loosely. An id is matched exactly, since ids can differ in case.
        key = request.key or ""
        return fingerprint("key", fold(key) if " " in key else key), None
    # A wrong guess would grant one event to two agents.
    starts_at = required_time(
        "event.starts_at",
        request.event.starts_at,
        invocation.fleet.tz,
        invocation.warnings,
        may_guess=False,
    )
    return fingerprint("event", request.event.uid, minute_of(starts_at)), starts_at


def _settle(invocation: Invocation, agent: Agent, asked: _Asked) -> Reply:
    found = invocation.store.get_many([Claim.at(asked.item), NotedSteps.key_of(asked.traced)])
    claim, wanted = found[Claim.at(asked.item)], asked.wanted

    def noted(kind: StepKind) -> NotedSteps:
        step = Step(kind, invocation.now, agent.id, f"{kind.title()} {asked.what}.")
        return NotedSteps.adding(found, asked.traced, step)

    owner = (
        invocation.fleet.by_id(claim.owner_id)
        if claim and invocation.now < claim.held_until
        else None
    )
    if claim and owner and owner.id != agent.id:
        return Reply(granted=False, owner=owner.name, expires_at=claim.held_until)
    if wanted is None:
        if claim and owner:
            invocation.store.commit(noted("released"), delete=[claim])
        return Reply(granted=False, owner=None, released=owner is not None)
    if claim and owner:
        return Reply(
            granted=True,
            owner=agent.name,
            is_repeat=True,
            interrupted=_take_over_if_interrupted(invocation, agent, claim),
            expires_at=claim.held_until,
        )
    wanted.run = _current_run(invocation, agent)
    wanted.revision = claim.revision if claim else None
    invocation.store.commit(wanted, noted("claimed"))
    return Reply(granted=True, owner=agent.name, expires_at=wanted.held_until)


def _take_over_if_interrupted(invocation: Invocation, agent: Agent, claim: Claim) -> bool:
    if claim.run is None:
        return False
    since_claim = StoredRun.of(agent.id, since=claim.run.claimed_at)
    runs = [each.run for each in islice(invocation.store.query(since_claim, page_size=3), 3)]
    outcome = claim.run.outcome(runs, invocation.fleet.timeout_of(agent), invocation.now)
    if outcome == "interrupted":
        claim.run = _current_run(invocation, agent).but(takes_over=True)
        invocation.store.commit(claim)
    # The run that took over gets the same answer again, in case the first was lost.
    return outcome != "finished" and claim.run.takes_over


def _current_run(invocation: Invocation, agent: Agent) -> ClaimingRun:
    running = read_summary(invocation, agent).running
    return ClaimingRun.current(running, invocation.fleet.timeout_of(agent), invocation.now)
