"""The check of `doctor` on an agent's way in: the URL, the authorizer, and a worker's rights."""

from collections.abc import Iterator
from datetime import timedelta

from notion_fleet.base.checks import CheckResult
from notion_fleet.base.errors import Unauthorized
from notion_fleet.runtime import Runtime
from notion_fleet_local.setup.keys import temporary_key
from notion_fleet_local.target import Target

_KEY_LIFE = timedelta(minutes=5)


def check_api(runtime: Runtime, url: str, read_the_logs: str) -> Iterator[CheckResult]:
    with temporary_key(runtime, "doctor", _KEY_LIFE) as key:
        try:
            status, reply = Target(url=url, key=key).post("check-access", b"{}")
        except Unauthorized:
            yield CheckResult("failure", "The API refused a key that is valid.", read_the_logs)
            return
    if status == 200:
        reached = " and reached Notion" if reply["notion_connection"] else ""
        yield CheckResult("ok", f"A call through the URL committed a transaction{reached}")
    elif status == 404:
        fix = "It is older than this command. Run `make deploy`."
        yield CheckResult("failure", "The stack has no check-access route.", fix)
    else:
        said = reply.get("error") or "The authorizer or the function crashed or was throttled."
        yield CheckResult("failure", f"The API answered {status}. {said}", read_the_logs)
