from collections.abc import Iterator

from notion_fleet.base.checks import CheckResult, DoctorOptions
from notion_fleet.base.text import counted
from notion_fleet.extras.github.advice import warnings
from notion_fleet.extras.github.api import GitHubError
from notion_fleet.extras.github.client import GitHub
from notion_fleet.runtime import Invocation

_FIX = "Check [github] in fleet.toml, and that the token may read those repos; see docs/github.md."
_ONLY_PUBLIC = (
    "If there are private repos, check that the token's resource owner is theirs, and that the "
    "organisation has approved the token."
)


def _github(invocation: Invocation, _: DoctorOptions) -> Iterator[CheckResult]:
    for warning in warnings(invocation.fleet, invocation.runtime.variables):
        detail, _stop, fix = warning.partition(". ")
        yield CheckResult("warning", f"{detail}.", fix)
    github = GitHub.of(invocation, invocation.deadline)
    if not github.settings.owner:
        return
    try:
        repos = [repo for repo in github.repos() if github.settings.wants(repo.name)]
        for repo in repos[:1]:
            next(github.all_items(repo))
    except GitHubError as error:
        yield CheckResult("failure", f"GitHub cannot be read: {error}.", _FIX)
        return
    seen = f"The token sees {counted(len(repos), 'included repo')} of {github.settings.owner}"
    private = sum(repo.is_private for repo in repos)
    if not repos:
        yield CheckResult("failure", f"{seen}.", _FIX)
    elif not private:
        yield CheckResult("warning", f"{seen}, and no private one.", _ONLY_PUBLIC)
    else:
        yield CheckResult("ok", f"{seen}, {private:,} of them private")


CHECKS = {"GitHub": _github}
