"""Commands for setting a fleet up and changing it."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from notion_fleet.base.checks import DoctorOptions
from notion_fleet.base.clock import Clock, Deadline
from notion_fleet.base.errors import NotSetUp
from notion_fleet.base.proxy import EnvironmentTransport
from notion_fleet.base.text import counted, quoted
from notion_fleet.base.times import HISTORY
from notion_fleet.intake.notion_agents.api import TOKEN as AGENTS_TOKEN
from notion_fleet.intake.notion_agents.api import AgentsApi
from notion_fleet.intake.notion_agents.rules.models import NotionAgent
from notion_fleet.notion.api import NotionApi
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.runtime import NOTION_URL, fleet_of
from notion_fleet.upkeep.fleet_changes.applying import commit_plan, plan_fleet
from notion_fleet.upkeep.fleet_changes.checking import check_fleet
from notion_fleet_local.cli.options import FLEET_FILE, AsJson, FleetFile, on_a_fleet
from notion_fleet_local.cli.output import console, print_json, say
from notion_fleet_local.setup import doctor as examination
from notion_fleet_local.setup.crontab import add_jobs, read_crontab
from notion_fleet_local.setup.importing import Import
from notion_fleet_local.setup.init import provide_databases, read_fleet_file, write_fleet
from notion_fleet_local.setup.instructions import instructions as instructions_for
from notion_fleet_local.setup.linking import link_agents
from notion_fleet_local.setup.pulling import pull_fleet
from notion_fleet_local.target import Target

app = typer.Typer()

_SECONDS_FOR_INIT = 600
_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failure": ("✗", "bold red")}


@app.command()
@on_a_fleet
def init(
    target: Target,
    page: Annotated[str | None, typer.Option(help="The Notion page to create them under.")] = None,
    agent: Annotated[
        list[str] | None, typer.Option(help="Start a small fleet with this agent. Repeat for more.")
    ] = None,
    from_notion: Annotated[
        bool,
        typer.Option("--from-notion", help="Add the workspace's Custom Agents, with schedules."),
    ] = False,
    from_crontab: Annotated[
        Path | None,
        typer.Option(dir_okay=False, allow_dash=True, help="Add this crontab's jobs; - is stdin."),
    ] = None,
    zone: Annotated[str | None, typer.Option(help="Its time zone, such as Europe/Berlin.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(help=f"Create only these, of {', '.join(LAYOUTS)}.")
    ] = None,
    file: FleetFile = FLEET_FILE,
    as_json: AsJson = False,
) -> None:
    """Write a fleet.toml, and with --page create the databases that it lacks.

    The tokens are NOTION_TOKEN and NOTION_AGENTS_TOKEN, or else the stack's.
    Running it again changes nothing.
    """
    listed = _agents_in_notion(target) if from_notion else []
    crontab = read_crontab(from_crontab) if from_crontab else None
    is_cron_alone = crontab is not None and not (agent or listed or page)
    entries = [{"name": name} for name in agent or ()] if agent or listed or crontab else None
    wrote = write_fleet(file, entries, zone, briefing=not is_cron_alone)
    check_fleet(read_fleet_file(file))
    say(f"Wrote {file}." if wrote else f"Kept {file}.", stderr=as_json)
    if agent and not wrote:
        say(f"Add agents to {file} by hand: [[agents]], and then its name.", stderr=True)
    linked = []
    for name, how in link_agents(file, listed):
        linked.append({"agent_name": name, "how": how})
        say(f"{name}: {how}", stderr=as_json)
    for name, how in add_jobs(file, crontab.jobs) if crontab else ():
        linked.append({"agent_name": name, "how": how})
        say(f"{name}: {how}", stderr=as_json)
    left_out = crontab.left_out if crontab else {}
    for number, why in left_out.items():
        say(f"Line {number} was left out: {why}.", "yellow", stderr=as_json)
    databases = []
    if page:
        api, variables = _notion_for_init(target)
        for each in provide_databases(file, page, api, variables, only or (), Clock().now()):
            databases.append(asdict(each))
            say(f"{LAYOUTS[each.database].title}: {each.how} ({each.id})", stderr=as_json)
        if only:
            say("Relations to databases that are not set were left out.", stderr=as_json)
    if as_json:
        return print_json(
            {
                "file": str(file),
                "written": wrote,
                "databases": databases,
                "agents": linked,
                "lines_left_out": list(left_out),
            }
        )
    then = "`notion-fleet apply`" if page or is_cron_alone else "`notion-fleet init --page <link>`"
    return say(f"Next: edit {file} to match your agents and workspace, then run {then}.")


def _notion_for_init(target: Target) -> tuple[NotionApi, Mapping[str, str]]:
    if api := _with_token_from("NOTION_TOKEN", target):
        return api, os.environ
    runtime = target.stack.runtime
    return runtime.begin(_SECONDS_FOR_INIT).notion.api, runtime.variables


def _agents_in_notion(target: Target) -> list[NotionAgent]:
    if own := _with_token_from(AGENTS_TOKEN, target):
        api = AgentsApi(own)
    else:
        api = AgentsApi.of(target.stack.runtime.begin(_SECONDS_FOR_INIT), _SECONDS_FOR_INIT)
    if listed := api.all_agents():
        return listed
    raise NotSetUp(f"Notion lists no Custom Agent for the user of {AGENTS_TOKEN}.")


def _with_token_from(variable: str, target: Target) -> NotionApi | None:
    token = os.environ.get(variable, "").strip()
    if not token or target.is_named:
        return None
    if not (token.isascii() and token.isprintable()):
        raise NotSetUp(f"{variable} holds more than a token. Copy it again.")
    url = os.environ.get("NOTION_BASE_URL", NOTION_URL)
    deadline = Deadline.after(_SECONDS_FOR_INIT, Clock())
    return NotionApi(url, lambda: token, cache(EnvironmentTransport), deadline)


@app.command()
@on_a_fleet
def apply(
    target: Target,
    file: FleetFile = FLEET_FILE,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove agents unasked.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let the file win a conflict with the dashboard.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check fleet.toml, show what it changes, and put it in force within a minute."""
    text = read_fleet_file(file)
    # This comes before AWS is asked, so that a mistake shows with no stack at hand.
    check_fleet(text)
    plan = plan_fleet(target.stack.runtime, text, overwrite=overwrite)
    for change in plan.changes or ["No changes."]:
        say(change, stderr=as_json)
    for line in plan.kept:
        say(line, stderr=as_json)
    if plan.kept:
        say(f"`notion-fleet pull` writes these to {file}.", stderr=as_json)
    for warning in plan.warnings:
        say(f"Warning: {warning}", "yellow", stderr=as_json)
    # The default fleet is in force until the first apply, and nobody needs asking about that.
    if plan.removed and plan.record.revision and not (yes or dry_run):
        say("To rename an agent and keep its history, put its old name in aliases.", stderr=True)
        typer.confirm("Stop watching these agents, and refuse their keys?", abort=True, err=True)
    if not dry_run:
        commit_plan(target.stack.runtime, plan)
        when = "now" if target.data else "within a minute"
        say(f"Applied to {target.stack.name}. It is in force {when}.", stderr=as_json)
    if as_json:
        print_json(
            {
                "applied": not dry_run,
                "changes": plan.changes,
                "kept": plan.kept,
                "warnings": plan.warnings,
            }
        )


@app.command()
@on_a_fleet
def pull(target: Target, file: FleetFile = FLEET_FILE, as_json: AsJson = False) -> None:
    """Write the fleet that is in force to fleet.toml, keeping the file's comments."""
    pulled = pull_fleet(target.stack.runtime, file)
    saved_as = pulled.saved_as and str(pulled.saved_as)
    if as_json:
        return print_json({"file": str(file), "written": pulled.is_changed, "saved_as": saved_as})
    if saved_as:
        say(f"{file} had changes that were never applied. It is saved as {saved_as}.", "yellow")
    return say(f"Wrote {file}." if pulled.is_changed else f"{file} is up to date.")


@app.command()
@on_a_fleet
def doctor(
    target: Target,
    file: FleetFile = FLEET_FILE,
    alert: Annotated[bool, typer.Option(help="Send a test alert.")] = True,
    write: Annotated[
        bool, typer.Option("--write", help="Also create, append to and trash a page in Notion.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the whole set-up. Exits with 1 if something fails."""
    if file != FLEET_FILE:
        read_fleet_file(file)  # A file that is asked for by name must be there.
    checks = []
    for subject, finding in examination.examine(
        target.stack, file, DoctorOptions(send_alert=alert, write=write)
    ):
        checks.append({"check": subject, **asdict(finding)})
        if not as_json:
            mark, style = _MARKS[finding.level]
            say(f"{mark} {subject}: {finding.detail}", style)
            if finding.fix:
                say(f"    Fix: {finding.fix}")
    passed = all(check["level"] != "failure" for check in checks)
    if as_json:
        print_json({"passed": passed, "checks": checks})
    raise typer.Exit(0 if passed else 1)


@app.command("import")
@on_a_fleet
def import_(
    target: Target,
    days: Annotated[
        int, typer.Option(min=1, max=HISTORY.days, help="How far back.")
    ] = HISTORY.days,
    as_json: AsJson = False,
) -> None:
    """Fill the history from the digests already in Notion. Run it again to resume."""
    with console(stderr=True).status("Listing digests"):
        work = Import.plan(target.stack.runtime, days)
    for agent, row in track(work.unread, "Importing", console=console(stderr=True)):
        work.ingest(agent, row)
    if as_json:
        return print_json({"imported": len(work.unread), "already_known": work.already_known})
    return say(
        f"Imported {counted(len(work.unread), 'digest')}; {work.already_known:,} known before."
    )


@app.command()
@on_a_fleet
def instructions(
    target: Target, agent: str, file: FleetFile = FLEET_FILE, as_json: AsJson = False
) -> None:
    """Print the lines to paste into an agent's prompt.

    The fleet is the one named by --stack or --url, else fleet.toml, else the default.
    """
    if target.is_named:
        fleet = target.stack.runtime.begin(seconds=30).fleet
    else:
        is_default = file == FLEET_FILE and not file.exists()
        fleet = fleet_of(None) if is_default else check_fleet(read_fleet_file(file))
    found = fleet.find(agent)
    if found is None:
        closest = fleet.closest_names(agent)
        raise NotSetUp(f"No agent is called {quoted(agent)}. The closest are {closest}.")
    text = instructions_for(fleet, found)
    return print_json({"agent_name": found.name, "instructions": text}) if as_json else say(text)
