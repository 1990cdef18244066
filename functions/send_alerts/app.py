from notion_fleet.monitor.alerts import at_once
from notion_fleet.transports.schedule import StartedFunction

handler = StartedFunction(at_once.run)
