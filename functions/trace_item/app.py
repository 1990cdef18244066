from notion_fleet.teamwork.trail.workers.trace_item import trace_item
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(trace_item)
