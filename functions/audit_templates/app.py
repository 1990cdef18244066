from notion_fleet.extras.consultancy.workers.audit_templates import audit_templates
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(audit_templates)
