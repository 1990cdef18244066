from notion_fleet.extras.mail.workers.record_replies import record_replies
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(record_replies)
