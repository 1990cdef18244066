"""Commands for the review queue and the waiting deliveries."""

from typing import Annotated

import typer

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import counted, fold, one_line
from notion_fleet_local.cli.options import AsJson, on_a_fleet
from notion_fleet_local.cli.output import print_json, print_table, say
from notion_fleet_local.target import Json, Target

reviews = typer.Typer(help="What waits for your decision.", no_args_is_help=True)
deliveries = typer.Typer(help="Writes that Notion does not have yet.", no_args_is_help=True)

_NONE_WAITS = "No delivery is waiting."

Ids = Annotated[list[str], typer.Argument(help="From the list.")]


@reviews.command("list")
@on_a_fleet
def list_reviews(
    target: Target,
    agent: Annotated[str | None, typer.Option(help="Only this agent's.")] = None,
    resolved: Annotated[bool, typer.Option("--resolved", help="The last 100 resolved.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open items, oldest first."""
    if resolved:
        return _list_resolved(target, agent, as_json)
    reply = target.ask("list-review-items", agent_name=agent)
    items = reply["items"]
    while len(items) < reply["total"] and (
        more := target.ask("list-review-items", agent_name=agent, offset=len(items))["items"]
    ):
        items += more
    if as_json:
        return print_json(reply)
    return print_table(
        ("Id", "Agent", "Days", "Manual", "Item"),
        (
            (
                item["id"],
                item["agent_name"],
                item["age_days"],
                "yes" if item["needs_manual_review"] else "",
                one_line(item["description"] or "(personal)"),
            )
            for item in items
        ),
        empty="Nothing waits for review.",
    )


def _list_resolved(target: Target, agent: str | None, as_json: bool) -> None:
    reply = target.ask("list-resolved-reviews", limit=100)
    items = [i for i in reply["items"] if agent is None or fold(agent) == fold(i["agent_name"])]
    if as_json:
        return print_json(reply | {"items": items})
    return print_table(
        ("Id", "Agent", "Item", "Answer", "Agent has it"),
        (
            (
                item["id"],
                item["agent_name"],
                one_line(item["description"]),
                one_line(item["answer"] or ""),
                item["answer"] and ("yes" if item["answer_given"] else "not yet"),
            )
            for item in items
        ),
        empty="Nothing has been resolved.",
    )


@reviews.command("reopen")
@on_a_fleet
def reopen_reviews(target: Target, ids: Ids, as_json: AsJson = False) -> None:
    """Put resolved items back in the queue, and take back their answers."""
    replies = {id_: target.ask("reopen-review-item", id=id_) for id_ in ids}
    if as_json:
        print_json({"reopened": {id_: reply["reopened"] for id_, reply in replies.items()}})
    for id_, reply in {} if as_json else replies.items():
        say(" ".join([f"{id_}:", *["reopened."] * reply["reopened"], *reply["warnings"]]))
    raise typer.Exit(0 if all(reply["reopened"] for reply in replies.values()) else 1)


@reviews.command("resolve")
@on_a_fleet
def resolve_reviews(
    target: Target,
    ids: Ids,
    answer: Annotated[str | None, typer.Option(help="For the agent's next run.")] = None,
    as_json: AsJson = False,
) -> None:
    """Take items out of the queue."""
    resolved = {i: target.ask("resolve-review-item", id=i, answer=answer)["resolved"] for i in ids}
    if as_json:
        print_json({"resolved": resolved})
    for id_, was_open in {} if as_json else resolved.items():
        say(f"{id_}: {'resolved' if was_open else 'no such open item'}")
    raise typer.Exit(0 if all(resolved.values()) else 1)


@deliveries.command("list")
@on_a_fleet
def list_deliveries(target: Target, as_json: AsJson = False) -> None:
    """List them, each with its cause."""
    reply = target.ask("list-deliveries")
    if as_json:
        return print_json(reply)
    return print_table(
        ("Id", "What", "Attempts", "Cause"),
        ((d["id"], d["title"], d["attempts"], d["cause"]) for d in reply["deliveries"]),
        empty=_NONE_WAITS,
    )


@deliveries.command()
@on_a_fleet
def retry(
    target: Target,
    ids: Annotated[list[str] | None, typer.Argument(help="From the list.")] = None,
    every: Annotated[bool, typer.Option("--all", help="All that wait.")] = False,
    as_json: AsJson = False,
) -> None:
    """Try deliveries now. Exits with 1 if one still waits."""
    if every:
        ids = [each["id"] for each in target.ask("list-deliveries")["deliveries"]]
    elif not ids:
        raise InvalidRequest("Name a delivery, or pass --all.")
    _resolve(target, ids, "retry", "delivered", as_json)


@deliveries.command()
@on_a_fleet
def discard(
    target: Target,
    ids: Ids,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Drop deliveries for good. Their content is lost."""
    if not yes:
        many = counted(len(ids), "delivery", "deliveries")
        typer.confirm(f"Discard {many}? The content is lost.", abort=True, err=True)
    _resolve(target, ids, "discard", "discarded", as_json)


def _resolve(target: Target, ids: list[str], action: str, hoped: str, as_json: bool) -> None:
    replies: dict[str, Json] = {}
    for id_ in ids:
        reply = replies[id_] = target.ask("resolve-delivery", id=id_, action=action)
        if not as_json:
            say(f"{id_}: {reply['state']} {reply['page_url'] or reply['cause'] or ''}".strip())
    if as_json:
        print_json({"deliveries": replies})
    elif not ids:
        say(_NONE_WAITS)
    raise typer.Exit(0 if all(reply["state"] == hoped for reply in replies.values()) else 1)
