from collections.abc import Iterator

from notion_fleet.base.checks import CheckResult, DoctorOptions
from notion_fleet.base.text import counted
from notion_fleet.monitor.runs.overview import overview, stalled_check
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.runtime import Invocation


def _own_health(invocation: Invocation, _: DoctorOptions) -> Iterator[CheckResult]:
    seen = overview(invocation, invocation.store.get(HealthCheckState.at()))
    stalled = stalled_check(invocation, seen.last_check)
    if stalled and seen.last_check:
        yield CheckResult(
            "failure", stalled, "Read check-health's entries in FunctionLogs, or the server's log."
        )
    elif stalled:
        yield CheckResult("warning", stalled, "It runs every five minutes; look again then.")
    if seen.stuck:
        yield CheckResult(
            "failure",
            f"{counted(len(seen.stuck), 'delivery is', 'deliveries are')} stuck. "
            f"{seen.stuck[0].cause or ''}",
            "Mend the cause, then run `notion-fleet deliveries retry --all`.",
        )
    if not stalled and not seen.stuck:
        yield CheckResult("ok", f"Running, with {len(seen.waiting)} waiting and none stuck")


CHECKS = {"Deliveries and health check": _own_health}
