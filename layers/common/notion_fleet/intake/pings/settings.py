from notion_fleet.base.settings import Count, Settings


class PingSettings(Settings):
    table = "pings"
    per_minute: Count = 60  # This is for one address, once its burst is used up.
    burst: Count = 120
    # This counts the agents that ?create=1 has made, and that nobody has edited yet.
    max_created: Count = 100
