"""Acknowledging, pausing and resuming. An old page must not overwrite a newer choice.

Each worker checks that again in its commit. The check here can also say what has changed.
"""

from datetime import date, datetime

from notion_fleet.contract.panel import Action, BadField, Done, OutOfDate, Press
from notion_fleet.monitor.runs.workers import (
    acknowledge_problem,
    get_fleet_status,
    pause_agent,
    resume_agent,
)
from notion_fleet.views.dashboard.presenting import pause_mark, problems_mark
from notion_fleet.views.dashboard.rendering import show_clock

_FLEET = "The fleet"


def _acknowledge(press: Press) -> Done:
    agent = _status(press).agents[0]
    if problems_mark(agent) != press.form["seen"]:
        until = agent.acknowledged_until
        state = f"is acknowledged {_until(press, until)}" if until else "has other problems now"
        raise _out_of_date(agent.agent_name, state)
    request = acknowledge_problem.Request(
        agent_name=agent.agent_name,
        hours=press.form["hours"],
        is_normal=bool(press.form["is_normal"]),
        if_unchanged=press.form["seen"],
    )
    reply = press.ask(acknowledge_problem.acknowledge_problem, request)
    if not reply.problems:
        return Done(" ".join(reply.warnings))
    if request.is_normal:
        return Done(" ".join([f"That is now normal for {reply.agent_name}.", *reply.warnings]))
    if reply.acknowledged_until is None:
        return Done(f"{reply.agent_name} is no longer acknowledged.")
    return Done(f"{reply.agent_name} is acknowledged {_until(press, reply.acknowledged_until)}.")


def _pause(press: Press) -> Done:
    since, until = _day_in(press, "from"), _day_in(press, "until")
    if until and until <= press.invocation.today:
        raise BadField("until", "Until has passed. Pick a day after today, or leave it empty.")
    if since and until and until <= since:
        raise BadField("until", "Until is the day on which it runs again. Pick one after From.")
    days = {name: day.isoformat() for name, day in (("from", since), ("until", until)) if day}
    request = pause_agent.Request.model_validate(_as_drawn(press) | days)
    reply = press.ask(pause_agent.pause_agent, request)
    state = _paused(press, reply.paused_from, reply.paused_until)
    return Done(" ".join([f"{reply.agent_name or _FLEET} {state}.", *reply.warnings]))


def _resume(press: Press) -> Done:
    request = resume_agent.Request.model_validate(_as_drawn(press))
    reply = press.ask(resume_agent.resume_agent, request)
    done = [f"{reply.agent_name or _FLEET} is resumed."] if reply.resumed else []
    return Done(" ".join([*done, *reply.warnings]))


def _status(press: Press) -> get_fleet_status.Reply:
    names = [] if press.form["all"] else [press.form["agent"]]
    return press.ask(get_fleet_status.get_fleet_status, get_fleet_status.Request(agent_names=names))


def _as_drawn(press: Press) -> dict[str, object]:
    """Says whom the form is about. It refuses if their pause is not what the page showed."""
    status, seen = _status(press), press.form["seen"]
    agent = None if press.form["all"] else status.agents[0]
    pause = (agent.pause or agent.planned_pause) if agent else status.away
    if pause_mark(pause) != seen:
        state = _paused(press, pause.since, pause.until) if pause else "is not paused"
        raise _out_of_date(agent.agent_name if agent else _FLEET, state)
    return {"agent_name": agent and agent.agent_name, "all": not agent, "if_unchanged": seen}


def _out_of_date(subject: str, state: str) -> OutOfDate:
    return OutOfDate(f"This page was out of date, so nothing was done. {subject} {state}.")


def _day_in(press: Press, field: str) -> date | None:
    typed = press.form[field].strip()
    try:
        return date.fromisoformat(typed) if typed else None
    except ValueError:
        problem = f"{field.title()} is no date. Pick a day, or leave it empty."
        raise BadField(field, problem) from None


def _paused(press: Press, since: datetime, until: datetime | None) -> str:
    is_planned = since > press.invocation.clock.now()
    start = f" from {show_clock(since, press.invocation.fleet.tz)}" if is_planned else ""
    return f"is paused{start} {_until(press, until)}"


def _until(press: Press, end: datetime | None) -> str:
    return f"until {show_clock(end, press.invocation.fleet.tz) if end else 'you resume it'}"


ACTIONS: dict[str, Action] = {"acknowledge": _acknowledge, "pause": _pause, "resume": _resume}
