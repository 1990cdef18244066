from notion_fleet.teamwork.handoffs.workers.create_handoff_marker import create_handoff_marker
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(create_handoff_marker)
