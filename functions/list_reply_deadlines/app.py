from notion_fleet.extras.mail.workers.list_reply_deadlines import list_reply_deadlines
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(list_reply_deadlines)
