from notion_fleet.extras.consultancy.workers.audit_time_log import audit_time_log
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(audit_time_log)
