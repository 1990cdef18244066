"""What `serve` sets up, and what it asks for with --guided. A step that is done is skipped."""

import os
import sys

import typer
from pydantic import ValidationError

from notion_fleet.base.errors import NotSetUp
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.fleet.schedule import Recurrence
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.runtime import Runtime
from notion_fleet.upkeep.fleet_changes.checking import check_fleet
from notion_fleet_local.cli.options import FLEET_FILE
from notion_fleet_local.cli.output import say
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.init import (
    new_fleet_text,
    provide_databases,
    read_fleet_file,
    write_fleet,
)
from notion_fleet_local.setup.keys import create_key, list_keys

_SECONDS = 600


def begin_empty_if_new(runtime: Runtime) -> None:
    """A folder that has been served or has keys, or that is given databases, keeps the default."""
    store = runtime.store(_SECONDS)
    is_used = store.get(AppliedFleet.at()) or store.get(HealthCheckState.at()) or list_keys(runtime)
    if not (is_used or any(each.variable in runtime.variables for each in LAYOUTS.values())):
        apply_fleet(runtime, new_fleet_text([], None, briefing=False))
        if FLEET_FILE.exists():
            say(
                f"This fleet is empty. `notion-fleet apply` puts {FLEET_FILE} in force.",
                stderr=True,
            )


def set_up(runtime: Runtime) -> None:
    if runtime.store(_SECONDS).get(AppliedFleet.at()) is None:
        if not runtime.secret("NOTION_TOKEN"):
            say("Notion keeps agents' reports. Jobs that only ping need none: just press Enter.")
            ask_for_the_token(runtime)
        has_notion = bool(runtime.secret("NOTION_TOKEN"))
        if not FLEET_FILE.exists():
            write_fleet(FLEET_FILE, _ask_for_agents(), None, briefing=has_notion)
        if has_notion:
            _provide_databases(runtime)
        apply_fleet(runtime, read_fleet_file(FLEET_FILE))
        say(f"Applied {FLEET_FILE}. After you edit it, run `notion-fleet apply`.")
    if lacks_its_token(runtime):
        ask_for_the_token(runtime)
    if not list_keys(runtime):
        say(f"Your operator's key, shown only now: {create_key(runtime, None, 'first start')[1]}")
        say("It signs you in to the dashboard. Next, in another terminal:")
        say("  notion-fleet keys create <job> --ping    # an address for a job to call")
        say("  notion-fleet keys create <agent>         # a key for an agent that writes reports")
        say("  notion-fleet channels add <kind> <url>   # where alerts go")


def lacks_its_token(runtime: Runtime) -> bool:
    return runtime.begin(_SECONDS).uses_notion and not runtime.secret("NOTION_TOKEN")


def ask_for_the_token(runtime: Runtime) -> None:
    say("Create an internal integration at https://www.notion.so/profile/integrations.")
    say("Its secret is not saved. With NOTION_TOKEN set, you are not asked for it.")
    os.environ["NOTION_TOKEN"] = typer.prompt(
        "The integration's secret", default="", show_default=False, hide_input=sys.stdin.isatty()
    )
    if os.environ["NOTION_TOKEN"].strip() and not runtime.secret("NOTION_TOKEN"):
        raise NotSetUp("That is more than a secret. Copy it again.")


def _ask_for_agents() -> list[dict[str, object]]:
    typed = typer.prompt("Your jobs' and agents' names, with commas between", default="My Agent")
    names = [name.strip() for name in typed.split(",") if name.strip()] or ["My Agent"]
    say("Give each a cron line, such as 0 3 * * *. With none, it is never reported missing.")
    return [{"name": name, **_ask_for_a_schedule(name)} for name in names]


def _ask_for_a_schedule(name: str) -> dict[str, list[str]]:
    while line := typer.prompt(f"When {name} runs", default="", show_default=False).strip(" \"'"):
        try:
            return {"schedule": [Recurrence(cron=line).cron or line]}
        except ValidationError as error:
            say(f"That {error.errors()[0]['ctx']['error']}.")
    return {}


def _provide_databases(runtime: Runtime) -> None:
    fleet, variables = check_fleet(read_fleet_file(FLEET_FILE)), runtime.variables
    if all(
        n in fleet.databases or LAYOUTS[n].variable in variables for n in fleet.digest_databases
    ):
        return
    say("The databases go under a page. Share one: ••• → Connections → your integration.")
    page = typer.prompt("That page's link")
    invocation = runtime.begin(_SECONDS)
    api, now = invocation.notion.api, invocation.now
    for each in provide_databases(FLEET_FILE, page, api, variables, (), now):
        say(f"{LAYOUTS[each.database].title}: {each.how}")
