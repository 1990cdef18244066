from notion_fleet.extras.mail.workers.route_emails import route_emails
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(route_emails)
