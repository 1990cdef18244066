from notion_fleet.base.settings import Amount, Count, Settings


class HandoffLimits(Settings):
    table = "handoffs"
    window_hours: Amount = 7 * 24
    per_direction: Count = 2
    per_source_per_day: Count = 3
    hops_per_item: Count = 2
