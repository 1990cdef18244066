from notion_fleet.extras.mail.workers.tidy_label_registry import tidy_label_registry
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(tidy_label_registry)
