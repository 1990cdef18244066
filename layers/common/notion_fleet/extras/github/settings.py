"""The `[github]` table of fleet.toml, and the keys of `[audits]` that are about GitHub."""

from fnmatch import fnmatchcase
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from notion_fleet.base.settings import Count, Settings
from notion_fleet.fleet.model import Names

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def _login(text: str) -> str:
    login = text.rstrip("/").rpartition("/")[2].removeprefix("@")
    is_login = login.isascii() and login.replace("-", "").replace("_", "").isalnum()
    if not is_login or text.rstrip("/").count("/") not in (0, 3):  # a name, or its page's link
        raise ValueError('must be one organisation or user, such as "birchworks"')
    return login


def _api_url(text: str) -> str:
    url = urlsplit(text)
    is_private = url.scheme == "https" or (url.scheme == "http" and url.hostname in _LOOPBACK)
    if not (is_private and url.hostname) or url.username or url.query or url.fragment:
        raise ValueError('must be an https address, such as "https://git.example.com/api/v3"')
    return text.rstrip("/")


class GitHubSettings(Settings):
    table = "github"
    owner: Annotated[str, AfterValidator(_login)] | None = None
    include: Names = ()
    exclude: Names = ()
    api_url: Annotated[str, AfterValidator(_api_url)] = "https://api.github.com"

    @classmethod
    def readable_part(cls, values: object) -> Self:
        """A table with a mistake is dropped whole, or the token could go to the wrong host."""
        try:
            return cls.model_validate(values)
        except ValueError:
            return cls()

    def owns(self, full_name: str) -> bool:
        return full_name.partition("/")[0].lower() == (self.owner or "").lower()

    def wants(self, full_name: str) -> bool:
        names = (full_name.lower(), full_name.lower().partition("/")[2])

        def matches(patterns: tuple[str, ...]) -> bool:
            return any(fnmatchcase(name, each.lower()) for name in names for each in patterns)

        is_included = not self.include or matches(self.include)
        return self.owns(full_name) and is_included and not matches(self.exclude)

    @model_validator(mode="after")
    def _has_an_owner(self) -> Self:
        if self.model_fields_set and not self.owner:
            raise ValueError('has no owner; add one, such as owner = "birchworks"')
        return self


class StalenessSettings(Settings):
    table = "audits"
    stale_days: Count = 7
    stale_branch_days: Count = 30
    archivable_days: Count = 90
    spot_check_newly_stale: Count = 5
    spot_check_stale: Count = 10
