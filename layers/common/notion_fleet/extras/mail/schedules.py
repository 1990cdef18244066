from notion_fleet.extras.mail.settings import LabelSettings
from notion_fleet.runtime import Invocation


def cron_lines(invocation: Invocation) -> dict[str, tuple[str, ...]]:
    lines = invocation.fleet.settings(LabelSettings).tidy_schedule
    return {"tidy-label-registry": lines} if invocation.notion.has("label_registry") else {}
