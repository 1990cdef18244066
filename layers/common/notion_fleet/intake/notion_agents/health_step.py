"""Reads the linked agents and their runs from Notion: two calls, when nothing has happened."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import clip, quoted
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.notion_agents import disabling
from notion_fleet.intake.notion_agents.api import AgentsApi, Unknown
from notion_fleet.intake.notion_agents.metering import record_session
from notion_fleet.intake.notion_agents.records import NotionAgentsState, Seen
from notion_fleet.intake.notion_agents.rules.models import NotionAgent, Session
from notion_fleet.intake.notion_agents.rules.stops import (
    DISABLED_BY_API,
    GOING,
    OVER,
    pause_of,
)
from notion_fleet.intake.notion_agents.unknowns import Unknowns
from notion_fleet.monitor.costs.rules.months import month_bounds
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.problems import PAUSED_IN_NOTION, bounded
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.steps import HealthCheck, Phase, Step

_SECONDS = 25
_PAGES_IN_A_CHECK = 10
_OVERLAP = timedelta(minutes=5)  # A query may show a session late.
_PASSING_FOR = timedelta(hours=1)
_API = "api"


def run(check: HealthCheck) -> None:
    invocation, now = check.invocation, check.invocation.now
    linked = {i: h for h in check.seen.healths if (i := h.agent.notion_agent_id) and not h.fault}
    if not linked:
        return
    state = invocation.store.get(NotionAgentsState.at()) or NotionAgentsState()
    if not linked.keys() <= set(state.ids) or (state.read_from or now) > now:
        state.read_from = None
    state.ids, unknowns = sorted(linked), Unknowns(check, state)
    try:
        api = AgentsApi.of(invocation, _SECONDS)
        listed = api.agents(state.ids)
        _read_agents(unknowns, linked, listed)
        _read_sessions(unknowns, linked, api)
        _note_hidden_sessions(unknowns, linked, listed, api)
    except Unknown as why:
        state.failing_since = state.failing_since or now
        if not why.may_pass or now - state.failing_since >= _PASSING_FOR:
            advice = "Agents are still judged by their digests."
            unknowns.note(_API, "what Notion's agents are doing", f"{why} {advice}")
    else:
        state.failing_since = None
        unknowns.known(_API)
    with suppress(Conflict):  # The schedule fired twice.
        unknowns.commit_with_state()


def _read_agents(
    unknowns: Unknowns, linked: Mapping[str, Health], listed: Mapping[str, NotionAgent]
) -> None:
    check, state, now = unknowns.check, unknowns.state, unknowns.check.invocation.now
    state.read_at, state.statuses, has_changed = now, {}, False
    for id_, health in linked.items():
        agent, subject, its = health.agent, f"agent {id_}", listed.get(id_)
        if its is None or its.status not in ("active", "disabled", "deleted"):
            why = f"Notion calls it {quoted(its.status)}." if its else "Notion does not list it."
            unknowns.note(subject, f"the state of {agent.name} in Notion", why)
            continue
        unknowns.known(subject)
        state.statuses[id_] = clip(its.pause_reason or its.status, 50)
        has_changed |= _note_edit(check, state, agent, its)
        is_ours = id_ in state.disabled and its.pause_reason == DISABLED_BY_API
        is_open = any(each.topic == PAUSED_IN_NOTION for each in health.summary.open_incidents)
        stop = pause_of(its, now)
        if stop and not (is_ours or is_open or health.state == "suspended"):
            with suppress(Conflict):  # The next check will find it still paused.
                log = RunLog.as_of_now(check.invocation, agent)
                log.summary = log.summary.but(incidents=bounded([*log.summary.incidents, stop]))
                log.commit()
                has_changed = True
    if has_changed:
        check.refresh_overview()


def _note_edit(
    check: HealthCheck, state: NotionAgentsState, agent: Agent, its: NotionAgent
) -> bool:
    """Pausing or resuming an agent moves its time of editing too, and is no edit."""
    was, seen = state.edits.get(its.id), Seen(clip(str(its.last_edited_time), 50), its.status)
    is_edited = was is not None and was.edited != seen.edited and was.status == seen.status
    if is_edited:
        log, last_check = RunLog.read(check.invocation, agent), check.last_check.checked_at
        log.note_change("notion_edit", "it was edited in Notion", _time_of(seen.edited, last_check))
        try:
            log.commit()
        except Conflict:  # The next check finds the edit still.
            return False
    state.edits[its.id] = seen
    return is_edited


def _time_of(text: str, otherwise: datetime) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except ValueError:
        return otherwise


def _read_sessions(unknowns: Unknowns, linked: Mapping[str, Health], api: AgentsApi) -> None:
    check, state, invocation = unknowns.check, unknowns.state, unknowns.check.invocation
    since = state.read_from or month_bounds(invocation.today, invocation.fleet)[0] - _OVERLAP
    for number, page in enumerate(api.sessions(state.ids, since), 1):
        by_agent = defaultdict(list)
        for session in (each for each in page if each.agent_id in linked):
            by_agent[session.agent_id].append(session)
        if sum(_record(unknowns, linked[id_].agent, its) for id_, its in by_agent.items()):
            check.refresh_overview()
        state.read_from = page[-1].updated_at if page else since
        if number == _PAGES_IN_A_CHECK:
            return
    state.read_from = invocation.now - _OVERLAP


def _note_hidden_sessions(
    unknowns: Unknowns,
    linked: Mapping[str, Health],
    listed: Mapping[str, NotionAgent],
    api: AgentsApi,
) -> None:
    """Notion is asked only when it says that an agent has run again."""
    state, now = unknowns.state, unknowns.check.invocation.now
    for id_, its in ((id_, listed[id_]) for id_ in linked if id_ in listed):
        ran_at, subject = its.last_run_at, f"sessions {id_}"
        is_too_new = isinstance(ran_at, datetime) and now - ran_at < _OVERLAP
        if is_too_new or str(ran_at or "") == state.last_runs.get(id_, ""):
            continue
        if api.hides_sessions(its):
            why = "Notion leaves out the runs of an agent that the token's user may only read."
            unknowns.note(subject, f"how the runs of {linked[id_].agent.name} went", why)
        else:
            unknowns.known(subject)
        state.last_runs[id_] = clip(str(ran_at), 50)


def _record(unknowns: Unknowns, agent: Agent, sessions: Sequence[Session]) -> bool:
    """Says whether any was news."""
    for session in sessions:
        if session.status not in (*GOING, *OVER):
            why = f"Notion calls it {quoted(session.status)}."
            subject = f"status {agent.id} {clip(session.status, 50)}"
            unknowns.note(subject, f"how a run of {agent.name} went", why)
        elif session.status == "completed" and session.credits is None:
            why = "Notion shows them only to a user who may edit the agent."
            unknowns.note(f"credits {agent.id}", f"the credits that {agent.name} uses", why)
    check = unknowns.check
    attempts = [partial(record_session, check, agent, session) for session in sessions]
    return sum(map(check.invocation.store.until_committed, attempts)) > 0


STEPS = [Step(Phase.GATHER, "notion agents", run), Step(Phase.ENFORCE, "disabling", disabling.run)]
