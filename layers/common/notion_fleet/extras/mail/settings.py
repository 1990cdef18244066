from notion_fleet.base.settings import Amount, Count, CronLine, Settings


class LabelSettings(Settings):
    table = "labels"
    pending_days: Count = 30
    unused_days: Count = 90
    tidy_schedule: tuple[CronLine, ...] = ("0 4 * * SUN",)


class MailSettings(Settings):
    table = "mail"
    reply_hours: Amount = 48
    at_risk_reply_hours: Amount = 24
    reply_alert_hours: Amount = 4
    document_score: Amount = 70
    document_words: tuple[str, ...] = ("contract", "invoice", "proposal")
