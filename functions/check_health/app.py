from notion_fleet.monitor.check import check_health
from notion_fleet.transports.schedule import ScheduledFunction

handler = ScheduledFunction(check_health.run)
