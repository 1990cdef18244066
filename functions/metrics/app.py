from notion_fleet.transports.metrics import MetricsFunction

handler = MetricsFunction()
