from notion_fleet.base.settings import Settings
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName


class SetupSettings(Settings):
    table = "setup"
    databases: tuple[DatabaseName, ...] = tuple(LAYOUTS)  # `init --page` creates these.
