"""Acknowledging, pausing and resuming. An old page must not overwrite a newer choice."""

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


def _acknowledge(press: Press) -> Done:
    agent = _status(press)
    if problems_mark(agent) != press.form["seen"]:
        until = agent.acknowledged_until
        raise _out_of_date(
            agent, f"is acknowledged {_until(press, until)}" if until else "has other problems now"
        )
    request = acknowledge_problem.Request(
        agent_name=agent.agent_name,
        hours=press.form["hours"],
        is_normal=bool(press.form["is_normal"]),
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
    until = _day_in(press)
    request = pause_agent.Request(agent_name=_as_drawn(press).agent_name, until=until)
    reply = press.ask(pause_agent.pause_agent, request)
    said = f"{reply.agent_name} is paused {_until(press, reply.paused_until)}."
    return Done(" ".join([said, *reply.warnings]))


def _resume(press: Press) -> Done:
    request = resume_agent.Request(agent_name=_as_drawn(press).agent_name)
    reply = press.ask(resume_agent.resume_agent, request)
    return Done(" ".join(reply.warnings) or f"{reply.agent_name} is resumed.")


def _status(press: Press) -> get_fleet_status.AgentStatus:
    request = get_fleet_status.Request(agent_names=[press.form["agent"]])
    return press.ask(get_fleet_status.get_fleet_status, request).agents[0]


def _as_drawn(press: Press) -> get_fleet_status.AgentStatus:
    """The agent, if its pause is still the one that the page showed."""
    agent = _status(press)
    if pause_mark(agent) != press.form["seen"]:
        pause = agent.pause
        raise _out_of_date(
            agent, f"is paused {_until(press, pause.until)}" if pause else "is not paused"
        )
    return agent


def _out_of_date(agent: get_fleet_status.AgentStatus, state: str) -> OutOfDate:
    return OutOfDate(f"This page was out of date, so nothing was done. {agent.agent_name} {state}.")


def _day_in(press: Press) -> str | None:
    if not (typed := press.form["until"].strip()):
        return None
    try:
        day = date.fromisoformat(typed)
    except ValueError:
        raise BadField("until", "Until is no date. Pick a day, or leave it empty.") from None
    if day <= press.invocation.today:
        raise BadField("until", "Until has passed. Pick a day after today, or leave it empty.")
    return day.isoformat()


def _until(press: Press, end: datetime | None) -> str:
    return f"until {show_clock(end, press.invocation.fleet.tz) if end else 'you resume it'}"


ACTIONS: dict[str, Action] = {"acknowledge": _acknowledge, "pause": _pause, "resume": _resume}
