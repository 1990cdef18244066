from collections.abc import Iterator

from notion_fleet.base.checks import CheckResult, DoctorOptions
from notion_fleet.extras.consultancy.advice import warnings
from notion_fleet.runtime import Invocation


def _audits(invocation: Invocation, _: DoctorOptions) -> Iterator[CheckResult]:
    for warning in warnings(invocation.fleet, invocation.runtime.variables):
        detail, _stop, fix = warning.rpartition(". ")
        yield CheckResult("warning", f"{detail}.", fix)


CHECKS = {"Audits": _audits}
