"""Acknowledging, pausing and resuming. An old page must not overwrite a newer choice."""

from datetime import date, datetime

from notion_fleet.contract.panel import Action, BadField, Done, OutOfDate, Press
from notion_fleet.monitor.runs.workers import (
    acknowledge_problem,
    get_fleet_status,
    pause_agent,
    resume_agent,
)
from notion_fleet.views.dashboard.presenting import choices_mark, problems_mark
from notion_fleet.views.dashboard.rendering import show_clock


def _acknowledge(press: Press) -> Done:
    agent = _as_drawn(press)
    if problems_mark(agent) != press.form["problems"]:
        raise OutOfDate(
            f"The problems of {agent.agent_name} have changed since this page was drawn, "
            "so nothing was done."
        )
    request = acknowledge_problem.Request(agent_name=agent.agent_name, hours=press.form["hours"])
    reply = press.ask(acknowledge_problem.acknowledge_problem, request)
    if not reply.problems:
        return Done(" ".join(reply.warnings))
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


def _as_drawn(press: Press) -> get_fleet_status.AgentStatus:
    request = get_fleet_status.Request(agent_names=[press.form["agent"]])
    (agent,) = press.ask(get_fleet_status.get_fleet_status, request).agents
    if choices_mark(agent) == press.form["seen"]:
        return agent
    if agent.pause:
        state = f"paused {_until(press, agent.pause.until)}"
    elif agent.acknowledged_until:
        state = f"acknowledged {_until(press, agent.acknowledged_until)}"
    else:
        state = "neither paused nor acknowledged"
    raise OutOfDate(
        f"This page was out of date, so nothing was done. {agent.agent_name} is {state}."
    )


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
