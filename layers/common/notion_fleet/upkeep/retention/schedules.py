from notion_fleet.runtime import Invocation
from notion_fleet.upkeep.retention.settings import RetentionSettings


def cron_lines(invocation: Invocation) -> dict[str, tuple[str, ...]]:
    return {"archive-old-digests": invocation.fleet.settings(RetentionSettings).schedule}
