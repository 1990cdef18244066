from notion_fleet.base.settings import Count, CronLine, Settings

""""""


class RetentionSettings(Settings):
    table = "retention"
    days: Count = 90
    use_trash: bool = False
    schedule: tuple[CronLine, ...] = ("30 3 * * *",)
