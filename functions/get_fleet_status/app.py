from notion_fleet.monitor.runs.workers.get_fleet_status import get_fleet_status
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(get_fleet_status)
