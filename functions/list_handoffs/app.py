from notion_fleet.teamwork.handoffs.workers.list_handoffs import list_handoffs
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(list_handoffs)
