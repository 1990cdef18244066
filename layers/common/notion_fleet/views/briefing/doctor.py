from collections.abc import Iterator

from notion_fleet.base.checks import CheckResult, DoctorOptions
from notion_fleet.runtime import Invocation
from notion_fleet.views.briefing.advice import WORKER, warnings


def _briefing(invocation: Invocation, _: DoctorOptions) -> Iterator[CheckResult]:
    for warning in warnings(invocation.fleet, invocation.runtime.variables):
        detail, _stop, fix = warning.partition(". ")
        yield CheckResult("warning", f"{detail}.", fix)
    for agent in invocation.fleet.agents_with(WORKER)[:1]:
        yield CheckResult("ok", f"{agent.name} writes it")


CHECKS = {"Briefing": _briefing}
