from notion_fleet.extras.consultancy.workers.audit_tasks import audit_tasks
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(audit_tasks)
