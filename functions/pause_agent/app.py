from notion_fleet.monitor.runs.workers.pause_agent import pause_agent
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(pause_agent)
