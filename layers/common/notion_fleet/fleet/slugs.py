"""The name by which a job calls the fleet's ping address."""

import re
import unicodedata
from functools import lru_cache

from notion_fleet.fleet.model import Agent, Fleet


@lru_cache(maxsize=4096)
def slug_of(name: str) -> str:
    """Makes a slug as Healthchecks does, so that "Nightly Backup!" is nightly-backup."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[\s-]+", "-", re.sub(r"[^\w\s-]", "", plain)).strip("-_")


def agents_with_slug(fleet: Fleet, slug: str) -> list[Agent]:
    """If an agent has the slug itself as its name or an alias, only that agent is given."""
    if agent := fleet.find(slug):
        return [agent]
    return [a for a in fleet.agents if any(slug_of(name) == slug for name in (a.name, *a.aliases))]
