from notion_fleet.transports.healthz import HealthzFunction

handler = HealthzFunction()
