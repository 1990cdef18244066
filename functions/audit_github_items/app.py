from notion_fleet.extras.github.workers.audit_github_items import audit_github_items
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(audit_github_items)
