from notion_fleet.monitor.metrics.workers.add_note import add_note
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(add_note)
