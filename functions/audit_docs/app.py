from notion_fleet.extras.consultancy.workers.audit_docs import audit_docs
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(audit_docs)
