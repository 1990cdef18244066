from notion_fleet.monitor.metrics.workers.get_fleet_report import get_fleet_report
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(get_fleet_report)
