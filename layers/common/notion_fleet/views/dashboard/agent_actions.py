"""The buttons beside an agent."""

from notion_fleet.contract.panel import Action, Ask, Form


def _acknowledge(ask: Ask, form: Form) -> str:
    reply = ask("acknowledge-problem", agent_name=form.get("agent"), hours=form.get("hours"))
    if not reply["problems"]:
        return " ".join(reply["warnings"])
    said = "acknowledged" if reply["acknowledged"] else "no longer acknowledged"
    return f"{reply['agent_name']} is {said}."


def _pause(ask: Ask, form: Form) -> str:
    reply = ask("pause-agent", agent_name=form.get("agent"), until=form.get("until"))
    return " ".join([f"{reply['agent_name']} is paused.", *reply["warnings"]])


def _resume(ask: Ask, form: Form) -> str:
    reply = ask("resume-agent", agent_name=form.get("agent"))
    return " ".join(reply["warnings"]) or f"{reply['agent_name']} is resumed."


ACTIONS: dict[str, Action] = {"acknowledge": _acknowledge, "pause": _pause, "resume": _resume}
