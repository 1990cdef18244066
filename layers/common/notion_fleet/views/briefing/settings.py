from notion_fleet.base.settings import Settings


class BriefingSettings(Settings):
    table = "briefing"
    to_channels: bool = False
