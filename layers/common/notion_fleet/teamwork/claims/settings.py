from notion_fleet.base.settings import Amount, Settings


class ClaimSettings(Settings):
    table = "limits"
    claim_hours: Amount = 7 * 24
