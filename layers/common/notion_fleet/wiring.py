"""The capabilities that make up the product, and the parts that each can offer.

A part is a module of that name in the capability's folder. It is imported only by the function
that asks for it, so no cold start pays for another's.

    workers/         a module a worker, named as its @worker function
    settings         its Settings classes, for fleet.toml
    briefing_lines   lines(invocation), for the top of the morning briefing
    briefing_news    news(invocation, since), of what has happened since the last briefing
    health_step      STEPS, each with the phase of the health check in which it runs
    escalation_check warnings(invocation, source, targets), about a digest's escalations, and
                     records(invocation, source, report, targets), to commit with that digest
    trail            steps(invocation, item), of what it knows to have happened to one item
    run_start        Fields, which start-agent-run's reply gains, and fields(invocation, agent)
    computed_snapshots  SNAPSHOTS, by name: each gives an owner and data, if nobody publishes it
    schedules        cron_lines(invocation), by the worker to start at those times
    advice           warnings(fleet, variables), about a valid fleet.toml that lacks something
    dashboard_panel  PANELS, drawn by the templates beside it
    doctor           CHECKS, by what `notion-fleet doctor` calls them
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

_CORE = (
    "fleet",
    "outbox",
    "monitor.runs",
    "monitor.metrics",
    "monitor.costs",
    "monitor.check",
    "monitor.alerts",
    "reviews",
    "intake.digests",
    "intake.pages",
    "intake.pings",
    "intake.traces",
    "intake.notion_agents",
    "teamwork.run_start",
    "teamwork.upstream",
    "teamwork.handoffs",
    "teamwork.claims",
    "teamwork.snapshots",
    "teamwork.trail",
    "upkeep.jobs",
    "upkeep.retention",
    "upkeep.access_check",
    "views.briefing",
    "views.agent_registry",
)

# An extra's folder can be deleted. An extra is on if its folder and those that it needs are there.
_EXTRA_NEEDS = {
    "mail": (),
    "filing": (),
    "audits": (),
    "consultancy": ("audits",),
    "github": ("audits",),
}


def _modules_in(*packages: str) -> set[str]:
    """Lists their modules without importing anything."""
    folders = [str(Path(__file__).parent.joinpath(*each.split("."))) for each in packages]
    return {module.name for module in iter_modules(folders)}


_PRESENT = _modules_in("extras")
CAPABILITIES = (
    *_CORE,
    *(f"extras.{name}" for name, needs in _EXTRA_NEEDS.items() if {name, *needs} <= _PRESENT),
)


def worker_names() -> set[str]:
    modules = _modules_in(*(f"{capability}.workers" for capability in CAPABILITIES))
    return {name.replace("_", "-") for name in modules}


@cache
def parts(name: str) -> tuple[ModuleType, ...]:
    """That part of each capability that has one, in the order above."""
    modules = (f"notion_fleet.{capability}.{name}" for capability in CAPABILITIES)
    return tuple(import_module(module) for module in modules if find_spec(module))
