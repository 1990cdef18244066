from notion_fleet.monitor.runs.workers.get_run_history import get_run_history
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(get_run_history)
